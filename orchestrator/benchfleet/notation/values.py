"""How one value is read from text. Each reader raises ValueError with what it expected."""

import math
import re

from benchfleet.notation.written import SWITCHES, Word
from benchfleet_contract.errors import InputError
from benchfleet_contract.times import DECIMAL, read_seconds


def text(word: Word) -> str:
    return word.text


def keyword(word: Word) -> str:
    return word.text.strip().lower()


def tool(word: Word) -> str:
    from benchfleet.importers.registry import IMPORTERS

    by_letters = {re.sub(r"[-_ ]", "", name): name for name in (*IMPORTERS.names(), "csv")}
    if (letters := re.sub(r"[-_ ]", "", keyword(word))) not in by_letters:
        raise ValueError(f"expected one of {', '.join(by_letters.values())}")
    return by_letters[letters]


def release(word: Word) -> str:
    from benchfleet_contract.cases import RELEASE_PATTERN

    version = keyword(word).removeprefix("v")
    if not re.fullmatch(RELEASE_PATTERN, version):
        raise ValueError("expected one release, such as 1.30.0")
    return version


def whole_number(word: Word) -> int:
    # `4.0` is four, but `1.000` may be a thousand.
    match = re.fullmatch(r"([-+]?\d[\d_]{0,30})(?:\.00?)?", word.text.strip())
    if not match:
        raise ValueError("expected a whole number")
    return int(match[1].replace("_", ""))


def tolerance(word: Word) -> float:
    if not re.fullmatch(DECIMAL, keyword(word)):
        raise ValueError("expected a number such as 0.01 or 1e-3")
    return float(word.text)


def seconds(word: Word) -> float:
    return read_seconds(keyword(word))


def cooldown(word: Word) -> float | str:
    try:
        return "auto" if keyword(word) == "auto" else seconds(word)
    except ValueError:
        raise ValueError("expected seconds, such as 0.5, 10s or 2m, or auto") from None


def celsius(word: Word) -> float:
    match = re.fullmatch(rf"([-+]?{DECIMAL})\s*\N{{DEGREE SIGN}}?\s*(?:c|celsius)?", keyword(word)[:100])
    if not match:
        raise ValueError("expected degrees Celsius, such as 45")
    return float(match[1])


def switch(word: Word) -> bool:
    if keyword(word) not in SWITCHES:
        raise ValueError("expected true or false")
    return SWITCHES[keyword(word)]


def shape(word: Word) -> tuple[int, ...]:
    sizes = [size.strip() for size in re.split(r"[x\N{MULTIPLICATION SIGN}*,]", keyword(word).strip("[]()"))]
    if not all(size.isdecimal() and len(size) < 20 for size in sizes):
        raise ValueError("expected a shape such as 1x3x224x224")
    return tuple(map(int, sizes))


def scalar(word: Word) -> bool | int | float | str:
    """A number or a truth value where it plainly is one, else the text."""
    if word.style == "quoted" or len(word.text) > 30 or re.match(r"-?0\d", word.text):
        return word.text
    if keyword(word) in ("true", "false"):
        return switch(word)
    if re.fullmatch(r"-?\d+", word.text):
        return int(word.text)
    return float(word.text) if re.fullmatch(f"-?{DECIMAL}", word.text) else word.text


def parse_percent(given: str | float, option: str = "--fail-above") -> float:
    """Raises InputError. A number is a percentage as it stands."""
    text = given if isinstance(given, str) else f"{given}%"
    try:
        percent = float(text.strip().removesuffix("%"))
    except ValueError:
        percent = math.nan
    if not 0 <= percent < math.inf:
        raise InputError(f"{option} takes a percentage such as 5%, not {given!r}")
    if 0 < percent < 1 and "%" not in text:
        raise InputError(f"{option} {text} is ambiguous: write {percent * 100:g}% or {percent:g}%")
    return percent
