"""Options that several commands share. Importing this is quick, so that --help is."""

import functools
import inspect
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Annotated, Any

import typer

from benchfleet.sweeps.settings import OPTIONS, OPTIONS_BY_TOPIC, Setting
from benchfleet_contract.errors import InputError


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"


DEFAULT_LIMIT = 100

FormatOption = Annotated[
    Format,
    typer.Option("--format", case_sensitive=False, metavar="FORMAT", help="table, json, csv or markdown."),
]
LimitOption = Annotated[int, typer.Option("--limit", min=1, metavar="N", help="The most rows to list.")]
AllOption = Annotated[bool, typer.Option("--all", help="Lift the row limit.")]
SweepArgument = Annotated[str, typer.Argument(metavar="SWEEP", help="A sweep's id.")]
SweepFilter = Annotated[str | None, typer.Option("--sweep", metavar="SWEEP", help="Only this sweep's.")]
DeviceFilter = Annotated[
    list[str] | None, typer.Option("--device", metavar="SELECTOR", help="Only matching devices. Repeatable.")
]


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for every setting. What was typed arrives in its `options` argument."""

    @functools.wraps(command)
    def collect(**arguments: Any) -> None:
        given = {setting.key: arguments.pop(setting.key) for setting in OPTIONS}
        options = {
            key: [str(value)] if isinstance(value, bool) else value
            for key, value in given.items()
            if value is not None
        }
        command(options=options, **arguments)

    own = [each for each in inspect.signature(command).parameters.values() if each.name != "options"]
    added = [_parameter(setting, topic) for topic, listed in OPTIONS_BY_TOPIC.items() for setting in listed]
    vars(collect)["__signature__"] = inspect.Signature([*own, *added])
    collect.__annotations__ = {each.name: each.annotation for each in [*own, *added]}
    return collect


def _parameter(setting: Setting, topic: str) -> inspect.Parameter:
    is_flag = setting.form == "flag"
    option = typer.Option(
        f"{setting.option}/--no-{setting.option[2:]}" if is_flag else setting.option,
        *setting.aliases,
        metavar=setting.metavar or None,
        help=setting.help,
        rich_help_panel=topic,
        show_default=False,
    )
    annotation = Annotated[bool | None, option] if is_flag else Annotated[list[str] | None, option]
    return inspect.Parameter(setting.key, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def label_pairs(texts: Sequence[str], noun: str = "label") -> dict[str, str]:
    labels: dict[str, str] = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not key.strip() or not equals:
            raise InputError(f"A {noun} is written KEY=VALUE, not {text!r}")
        if labels.setdefault(key.strip(), value) != value:
            raise InputError(f"The {noun} {key} is given twice; it has only one value")
    return labels
