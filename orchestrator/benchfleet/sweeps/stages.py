"""Reads a pipeline's stages. Each combination of their axes is one choice of the benchmark's model."""

from collections.abc import Callable
from itertools import product
from math import prod
from typing import Any

from pydantic import ValidationError

from benchfleet.notation import values
from benchfleet.notation.written import Entries, Word, Written, as_list, as_word, refuse, suggestion
from benchfleet.sweeps.axes import Axes, Choice
from benchfleet.sweeps.names import distinct_names
from benchfleet.sweeps.settings import settings
from benchfleet.sweeps.size import check_case_count
from benchfleet_contract.cases import Stage
from benchfleet_contract.runtimes import runtime_of_file

STAGES = "stages"
OWN_KEYS = ("repeat", "feeds")


def read_stages(
    written: Written,
    keys_of: Callable[[Written], dict[str, Written]],
    read: Callable[[dict[str, Written]], Axes],
) -> Axes:
    """`keys_of` and `read` take a mapping as they do a benchmark's."""
    if not as_list(written) or (isinstance(written, Word) and written.is_null):
        refuse(written, "stages is empty. List each as {name: NAME, model: MODEL}")
    choices = []
    for item in as_list(written):
        choices.append(_choices(item, {"model": item} if isinstance(item, Word) else keys_of(item), read))
        check_case_count(prod(map(len, choices)), so_far=True)
    pipelines = list(product(*choices))
    for stages in pipelines:
        if len(runtimes := {runtime_of_file(stage.model.entry) for stage in stages} - {None}) > 1:
            found = " and ".join(sorted(map(str, runtimes)))
            refuse(written, f"stages run in one process, so they need one runtime, and these are for {found}")
    return {("model", None): [Choice(stages[0].model, written, stages=stages) for stages in pipelines]}


def _choices(
    item: Written, keys: dict[str, Written], read: Callable[[dict[str, Written]], Axes]
) -> list[Stage]:
    known = [*OWN_KEYS, *(key for key, each in settings().items() if each.target in Stage.model_fields)]
    if foreign := [key for key in keys if key not in known]:
        hint = (
            "Set it beside stages, for them all."
            if foreign[0] in settings()
            else suggestion(foreign[0], known)
        )
        refuse(keys[foreign[0]], f"a stage has no {foreign[0]} of its own. {hint}")
    repeats = _repeats(keys.pop("repeat", None))
    feeds = _feeds(keys.pop("feeds", None))
    axes = read(keys)
    models = axes.get(("model", None), [])
    if not models or not all(choice.value and not choice.function for choice in models):
        refuse(item, "a stage needs a model")
    check_case_count(len(repeats) * prod(map(len, axes.values())), so_far=True)
    name = distinct_names([models[0].value.source]).popitem()[1].rpartition("/")[2]
    stages = []
    for repeat, *point in product(repeats, *axes.values()):
        fields: dict[str, Any] = {"name": name, "repeat": repeat, "feeds": feeds}
        for (key, entry), choice in sorted(zip(axes, point, strict=True), key=lambda each: each[0][1] or ""):
            if choice.value is not None and entry is None:
                fields[settings()[key].target] = choice.value
            elif choice.value is not None:
                fields.setdefault(settings()[key].target, {})[entry] = choice.value
        try:
            stages.append(Stage(**fields))
        except ValidationError as error:
            problem = error.errors()[0]
            message = (
                "must be printable, without quotes or commas"
                if "pattern" in problem["type"]
                else problem["msg"]
            )
            refuse(
                item,
                f"a stage's {problem['loc'][0]} {message.removeprefix('Input ').removeprefix('String ')}",
            )
    return stages


def _repeats(written: Written | None) -> list[int]:
    counts = []
    for word in (as_word(each, "repeat") for each in (as_list(written) if written else [])):
        try:
            counts.append(1 if word.is_null else values.whole_number(word))
        except ValueError as error:
            refuse(word, f"repeat: {error}, not {word.text[:100]!r}")
    return list(dict.fromkeys(counts)) or [1]


def _feeds(written: Written | None) -> dict[str, str]:
    if written is None:
        return {}
    if not isinstance(written, Entries):
        refuse(written, "feeds is a mapping from an input to the output that feeds it")
    return dict(
        sorted((key.text, as_word(value, f"feeds.{key.text}").text) for key, value in written.entries)
    )
