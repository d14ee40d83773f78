"""The options that narrow results, shared by `results`, `history` and `compare`, and some by alerts."""

import functools
import inspect
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Annotated, Any

import typer

from benchfleet.cli.options import label_pairs
from benchfleet.notation.moments import parse_since, parse_until

_ONE, _MANY = str | None, list[str] | None
_Option = tuple[Any, str, str | None, str]
_OPTIONS: dict[str, _Option] = {
    "name": (_ONE, "--name", "GLOB", "Only these benchmarks."),
    "project": (_ONE, "--project", "NAME", "Only this project's."),
    "device": (_MANY, "--device", "SELECTOR", "Only matching devices. Repeatable."),
    "runtime": (_ONE, "--runtime", "NAME", "Only this runtime."),
    "runtime_version": (_ONE, "--runtime-version", "VERSION", "Only this version of the runtime."),
    "backend": (_ONE, "--backend", "NAME", "Only this backend."),
    "params": (_MANY, "--param", "K=V", "Only with this parameter. Repeatable."),
    "labels": (_MANY, "--label", "K=V", "Only with this label. Repeatable."),
    "since": (_ONE, "--since", "WHEN", "An age such as 7d, or an ISO date or time (UTC)."),
    "until": (_ONE, "--until", "WHEN", "Before this time; a date includes its whole day."),
    "metric": (_ONE, "--metric", "NAME", "Only with this metric, which is shown in place of time."),
    "sweep": (_ONE, "--sweep", "SWEEP", "Only this sweep's."),
    "import_id": (_ONE, "--import", "IMPORT", "Only this import's."),
    "latest": (bool, "--latest", None, "Only the newest of each series."),
    "excluded": (bool, "--excluded", None, "Also excluded results."),
    "every_try": (bool, "--every-try", None, "Also replaced tries, health checks and confirmations."),
}
_OF_STEPS = {name: _OPTIONS[name] for name in ("name", "project", "device", "since")} | {
    "metric": (_ONE, "--metric", "NAME", "Only the steps in this metric.")
}


def with_step_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Those that alerts and incidents take."""
    return with_filters(command, _OF_STEPS)


def with_filters(
    command: Callable[..., None], options: Mapping[str, _Option] = _OPTIONS
) -> Callable[..., None]:
    """Give a command every filter that it has no parameter for. They arrive in its `filters` argument."""
    own = {name: each for name, each in inspect.signature(command).parameters.items() if name != "filters"}
    added = [_parameter(name, option) for name, option in options.items() if name not in own]

    @functools.wraps(command)
    def collect(**arguments: Any) -> None:
        given = {each.name: arguments.pop(each.name) for each in added}
        now = datetime.now(UTC)
        for key in given.keys() & {"labels", "params"}:
            given[key] = label_pairs(given[key] or (), "label" if key == "labels" else "parameter")
        for key, parse in (("since", parse_since), ("until", parse_until)):
            if given.get(key) is not None:
                given[key] = parse(given[key], now)
        command(filters=given, **arguments)

    parameters = [*own.values(), *added]
    vars(collect)["__signature__"] = inspect.Signature(parameters)
    collect.__annotations__ = {each.name: each.annotation for each in parameters}
    return collect


def _parameter(name: str, described: _Option) -> inspect.Parameter:
    kind, flag, metavar, explanation = described
    option = typer.Option(flag, metavar=metavar, help=explanation, rich_help_panel="Filters")
    default = False if kind is bool else None
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )
