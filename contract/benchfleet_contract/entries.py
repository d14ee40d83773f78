"""Many results, held a field at a time. Most fields are empty throughout, and so cost nothing."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, repeat
from typing import Any, Self

from pydantic import BaseModel

from benchfleet_contract.transfer import Entry

DEFAULTS: Mapping[str, Any] = {
    **{
        name: None if field.is_required() else field.get_default(call_default_factory=True)
        for name, field in Entry.model_fields.items()
    },
    "rank": 0,
}


class Entries:
    """A column has a value for each result. Results may share one, so none is ever changed in place."""

    def __init__(self, count: int, columns: Mapping[str, Sequence[Any]]) -> None:
        self._count = count
        self.columns: dict[str, Sequence[Any]] = {}
        """Those in which some result has more than the default."""
        for name, values in columns.items():
            self[name] = values

    @classmethod
    def of(cls, results: Sequence[BaseModel]) -> Self:
        rows = list(map(vars, results))
        return cls(len(rows), columns_of(rows, DEFAULTS))

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, name: str) -> Sequence[Any]:
        return self.columns.get(name) or [DEFAULTS[name]] * self._count

    def __setitem__(self, name: str, values: Sequence[Any]) -> None:
        default = DEFAULTS[name]
        if values and (values[0] != default or values.count(default) < len(values)):
            self.columns[name] = values
        else:
            self.columns.pop(name, None)

    def fill(self, **shared: object) -> None:
        for name, value in shared.items():
            self[name] = [value] * self._count

    def each(self, *names: str) -> Iterator[tuple[Any, ...]]:
        """These fields of each result."""
        return zip(*map(self.__getitem__, names), strict=True)

    def where(self, chosen: Iterable[object]) -> Self:
        kept = list(map(bool, chosen))
        if all(kept):
            return self
        return type(self)(sum(kept), {name: [*compress(own, kept)] for name, own in self.columns.items()})

    def rows(self) -> Iterator[dict[str, Any]]:
        """Without their defaults."""
        for values in self.each(*self.columns):
            yield {name: own for name, own in zip(self.columns, values, strict=True) if own != DEFAULTS[name]}


def columns_of(rows: Sequence[dict[str, Any]], names: Iterable[str]) -> dict[str, list[Any]]:
    """Those of the fields that any row has."""
    given = set().union(*rows)
    return {
        name: list(map(dict.get, rows, repeat(name), repeat(DEFAULTS[name])))
        for name in names
        if name in given
    }
