"""Tells a list from one value that holds commas: a path, a text, a number or a shape."""

import os
import re
from dataclasses import replace
from pathlib import Path

from benchfleet.notation import values
from benchfleet.notation.written import Items, Word, Written, as_word, refuse
from benchfleet.sweeps.settings import Setting
from benchfleet.sweeps.uploaded import Folder

_QUOTED = r'\s*+"(?P<quoted>(?:[^"]|"")*+)"\s*+(?=,|\Z)'
_BARE = r"(?P<bare>(?:\\,|[^,])*+)"
_PART = re.compile(f",{_BARE}")
_PARAM_PART = re.compile(f",(?:{_QUOTED}|{_BARE})")


def list_items(setting: Setting, word: Word, folder: Folder) -> list[Word]:
    """A comma list's parts. In a file, where lists have brackets, free text keeps its commas."""
    if setting.key == "env":
        return [word]
    if word.style != "option" and setting.read in (values.text, values.scalar):
        return [word]
    if setting.read is values.scalar:
        return comma_parts(word, _PARAM_PART)
    if "," not in word.text:
        return [word]
    parts = comma_parts(word)
    if setting.form == "file" and (
        (folder.admits(word.text) and os.path.exists(folder.path / word.text))  # noqa: PTH110
        or not all(Path(part.text).suffix for part in parts)
    ):
        return [word]
    if setting.read in (values.whole_number, values.seconds):
        is_decimal = setting.read is values.seconds and word.style != "option"
        if re.search(r"\d,0\d", word.text) or (is_decimal and re.fullmatch(r"\d+,\d+\D*", word.text)):
            refuse(
                word,
                f"{setting.key}: {word.text!r} could be one number or a list. "
                "Write a number as 1000 or 0.5, and a list with a space after each comma.",
            )
    return parts


def comma_parts(word: Word, pattern: re.Pattern[str] = _PART) -> list[Word]:
    """Spaces around a list's items are dropped. A lone value keeps its own."""
    found = {match[0]: match for match in pattern.finditer(f",{word.text}")}
    is_list = f",{word.text}" not in found
    return [_part(word, match, is_listed=is_list) for match in found.values()]


def _part(word: Word, match: re.Match[str], *, is_listed: bool) -> Word:
    if (bare := match["bare"]) is None:
        return replace(word, text=match["quoted"].replace('""', '"'), style="quoted")
    return replace(word, text=(bare.strip() if is_listed else bare).replace("\\,", ","), style="option")


def shape_words(written: Written) -> list[Word]:
    """One word for each shape. A list of bare sizes is one shape, not an axis."""
    if isinstance(written, Word):
        parts = re.findall(r"\[[^\[\]]*\]|\([^()]*\)|[^,\s][^,]*", written.text) or [written.text]
        words = [replace(written, text=part) for part in parts]
    elif isinstance(written, Items):
        words = [word for item in written.items for word in shape_words(item)]
        if written.where.startswith("--") or not all(isinstance(item, Word) for item in written.items):
            return words
    else:
        return [as_word(written, "shape")]
    if len(words) > 1 and all(
        re.fullmatch(r"-?\w+", word.text.strip()) and "x" not in word.text.lower() for word in words
    ):
        return [replace(words[0], text="x".join(word.text for word in words))]
    return words


def input_lists(written: Written, what: str) -> list[list[Word]]:
    """The values for each case. As with a shape, bare values are one list, and several lists are an axis."""
    if isinstance(written, Items) and written.items:
        lists = [each for item in written.items for each in input_lists(item, what)]
        is_bare = all(isinstance(item, Word) for item in written.items) and all(
            len(each) == 1 for each in lists
        )
        return [[word for (word,) in lists]] if is_bare and not written.where.startswith("--") else lists
    if isinstance(written, Items):
        return [[]]
    word = as_word(written, what)
    if word.style == "quoted":
        return [[word]]
    text = word.text.strip()
    if re.fullmatch(r"\d+(x\d+)+", text):
        text = text.replace("x", ",")
    is_bracketed = text.startswith("[") and text.endswith("]")
    texts = re.split(r"\]\s*,\s*\[", text.strip("[] ")) if is_bracketed else [text]
    return [
        [_part(word, match, is_listed=True) for match in _PARAM_PART.finditer(f",{each}")] if each else []
        for each in texts
    ]
