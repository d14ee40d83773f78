"""Says once the params that every row has, so that each row shows only what sets it apart."""

from collections.abc import Sequence
from typing import TypeVar

from benchfleet.cli.columns import telling_params
from benchfleet_contract.results import Result
from benchfleet_contract.sweeps import Job

Row = TypeVar("Row", Result, Job)
_WORTH_A_LINE = 3


def split_shared(rows: Sequence[Row]) -> tuple[dict[str, object], list[Row]]:
    """The shared params, and copies of the rows without them. One or two stay in their rows."""
    first, *others = [telling_params(row) for row in rows] or [{}]
    shared = {
        key: value for key, value in first.items() if all((key, value) in each.items() for each in others)
    }
    if not others or len(shared) < _WORTH_A_LINE:
        return {}, list(rows)
    return shared, [
        row.model_copy(
            update={"params": {key: value for key, value in row.params.items() if key not in shared}}
        )
        for row in rows
    ]
