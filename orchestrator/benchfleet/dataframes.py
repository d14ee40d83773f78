"""Lists of rows that give a pandas DataFrame. pandas is not a dependency."""

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, TypeVar, get_args

from pydantic import BaseModel

from benchfleet.cells import METRIC_COLUMN, SPREAD, spread
from benchfleet_contract.errors import BenchfleetError

if TYPE_CHECKING:
    from pandas import DataFrame

Row = TypeVar("Row", bound=BaseModel)


class Rows(list[Row]):
    def __init__(self, kind: type[Row], rows: Iterable[Row] = ()) -> None:
        super().__init__(rows)
        self._kind = kind

    def to_dataframe(self) -> "DataFrame":
        """A column for each field, but `param.KEY`, `label.KEY`, `device.KEY` and `metric.NAME` for four."""
        try:
            import pandas
        except ModuleNotFoundError:
            raise BenchfleetError("A DataFrame needs pandas: pip install pandas") from None
        fields = {name: each for name, each in self._kind.model_fields.items() if name not in SPREAD}
        frame = pandas.DataFrame([row.model_dump(include=set(fields)) for row in self], columns=list(fields))
        # A column keeps its type when it is empty.
        for name, field in fields.items():
            if _holds(field.annotation, float):
                frame[name] = frame[name].astype("float64")
            elif _holds(field.annotation, datetime):
                frame[name] = pandas.to_datetime(frame[name], utc=True)
        keyed = pandas.DataFrame([spread(row) for row in self], index=frame.index)
        names = [name for prefix in SPREAD.values() for name in keyed if str(name).startswith(prefix)]
        floats = {name: "float64" for name in names if str(name).startswith(METRIC_COLUMN)}
        return pandas.concat([frame, keyed[names].astype(floats)], axis="columns")


def _holds(annotation: object, kind: type) -> bool:
    """Whether it is that type, perhaps optional and constrained."""
    parts = get_args(annotation) if type(None) in get_args(annotation) else (annotation,)
    return {getattr(part, "__origin__", part) for part in parts} - {type(None)} == {kind}
