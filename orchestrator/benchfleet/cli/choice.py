"""A table's columns, and `--columns`, which chooses them. Importing this is quick, so that --help is."""

import functools
import inspect
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from benchfleet.cells import METRIC_COLUMN, SPREAD, amount, spread
from benchfleet.cli.terminal import say
from benchfleet_contract.errors import InputError

if TYPE_CHECKING:
    from pydantic import BaseModel

Row = TypeVar("Row", bound="BaseModel")
_OPTION = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME,...", help="Only these: fields, headings, metrics, params or labels."),
]


@dataclass(frozen=True)
class Column:
    header: str
    value: Callable[[Any], object] | str = ""
    """Or the name of a field, which by default is the header."""
    numeric: bool = False
    optional: bool = False
    """Dropped, last first, when the terminal is too narrow."""
    names_row: bool = False
    """When it doesn't fit in its row, it goes above it."""

    def of(self, row: object) -> object:
        return self.value(row) if callable(self.value) else getattr(row, self.value or self.header)


class Examples(list[Row]):
    """Of a stream of rows, those that showed something new which a column may be made for."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[Hashable] = set()

    def note(self, row: Row) -> None:
        if not self._seen.issuperset(traits := list(self._traits(vars(row)))):
            self._seen.update(traits)
            self.append(row)

    def _traits(self, fields: Mapping[str, Any]) -> Iterator[Hashable]:
        yield fields.get("runtime"), tuple(fields.get("metrics") or ())
        for name in (*SPREAD, "metric_samples"):
            yield from ((name, key) for key in fields.get(name) or ())
        yield from (("budgets", getattr(each, "metric", None)) for each in fields.get("budgets") or ())


@dataclass
class Choice:
    names: list[str]
    expected: set[str] = field(default_factory=set)
    """Keyed columns that are right even if no row turns out to have them."""

    def columns(
        self, kind: type[Row], examples: Sequence[Row], usual: Sequence[Column], *, as_shown: bool
    ) -> list[Column]:
        """Each under the name that was given. JSON and CSV get a value itself, and not `as_shown`."""
        keyed = {name: value for row in examples for name, value in spread(row).items()}
        prefixes = tuple(prefix for name, prefix in SPREAD.items() if name in kind.model_fields)
        # With no rows, nothing says that a key is wrong.
        unseen = {
            *self.expected,
            *(name for name in self.names if name.startswith(prefixes) and not examples),
        }
        seen, keyed = set(keyed), dict.fromkeys(sorted(unseen)) | keyed
        own = {
            name: Column(name, numeric=_is_number(each.annotation))
            for name, each in kind.model_fields.items()
        }
        of_keys = {name: _keyed(name, value, as_shown) for name, value in keyed.items()}
        headed = {_plain(each.header): each for each in usual}
        bare = {
            name.removeprefix(prefix): each
            for prefix in ("device.", "label.", "param.", METRIC_COLUMN)  # The later one wins.
            for name, each in of_keys.items()
            if name.startswith(prefix)
        }
        known = bare | own | headed | of_keys if as_shown else headed | bare | own | of_keys
        picked = []
        for name in sorted(unseen.intersection(self.names) - seen) if examples else ():
            say(f"--columns: no row has {name}, only {', '.join(sorted(seen)) or 'its fields'}.")
        for name in self.names:
            if not (found := known.get(name) or known.get(_plain(name))):
                offered = ", ".join(dict.fromkeys([*headed, *own, *sorted(of_keys)]))
                keys = (
                    f"; or {', '.join(f'{each}NAME' for each in prefixes)}" if prefixes and not keyed else ""
                )
                raise InputError(
                    f"--columns: there is no column {name[:100]!r}. Choose from: {offered}{keys}."
                )
            picked.append(replace(found, header=name, value=found.value or found.header, optional=False))
        return picked


_chosen: ContextVar[Choice | None] = ContextVar("columns", default=None)


def is_made() -> bool:
    return _chosen.get() is not None


def taken() -> Choice | None:
    """Only the first table that asks gets it."""
    chosen = _chosen.get()
    _chosen.set(None)
    return chosen


def check(kind: type[Row], usual: Sequence[Column] = (), expected: Iterable[str] = ()) -> None:
    """Refuse a wrong name before work that is long or can't be undone."""
    if chosen := _chosen.get():
        chosen.expected = set(expected)
        chosen.columns(kind, [], usual, as_shown=True)
        chosen.expected |= {name for name in chosen.names if name.startswith(tuple(SPREAD.values()))}


def offer_columns(app: typer.Typer) -> None:
    """Give the option to every command that takes `output_format`."""
    for info in (*app.registered_commands, app.registered_callback):
        if info and info.callback and "output_format" in info.callback.__annotations__:
            info.callback = _with_columns(info.callback)
    for group in app.registered_groups:
        if group.typer_instance:
            offer_columns(group.typer_instance)


def _with_columns(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def choose(*, columns: list[str] | None, **arguments: Any) -> None:
        names = [name.strip() for given in columns or () for name in given.split(",") if name.strip()]
        if columns and not names:
            raise InputError("--columns takes names, such as name,device,median_ms")
        _chosen.set(Choice(list(dict.fromkeys(names))) if names else None)
        try:
            command(**arguments)
        finally:
            _chosen.set(None)

    added = inspect.Parameter("columns", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_OPTION)
    vars(choose)["__signature__"] = inspect.Signature(
        [*inspect.signature(command).parameters.values(), added]
    )
    choose.__annotations__ = command.__annotations__ | {"columns": _OPTION}
    return choose


def _keyed(name: str, example: object, as_shown: bool) -> Column:
    def value(row: Any) -> object:
        found = spread(row).get(name)
        if as_shown and found is not None and name.startswith(METRIC_COLUMN):
            metric = row.metrics[name.removeprefix(METRIC_COLUMN)]
            return amount(metric.value, metric.unit)
        return str(found) if as_shown and isinstance(found, float) else found

    return Column(name, value, numeric=name.startswith(METRIC_COLUMN) or type(example) in (int, float))


def _is_number(annotation: object) -> bool:
    return bool(re.search(r"\b(int|float)\b", text := str(annotation))) and not re.search(r"list|dict", text)


def _plain(heading: str) -> str:
    """Such as `measured` for "measured (UTC)", and `median_ms` for "median ms"."""
    return re.sub(r"[\s-]+", "_", re.sub(r"\s*\(.*\)$", "", heading).strip().lower())
