"""Says once the params that every row has, so that each row shows only what sets it apart."""

from collections.abc import Sequence
from typing import TypeVar

from benchfleet.analysis.params import shared_params
from benchfleet.cli.columns import telling_params
from benchfleet_contract.results import Result
from benchfleet_contract.sweeps import Job

Row = TypeVar("Row", Result, Job)


def split_shared(rows: Sequence[Row]) -> tuple[dict[str, object], list[Row]]:
    """The shared params, and copies of the rows without them. One or two stay in their rows."""
    shared = shared_params([telling_params(row) for row in rows])
    if not shared:
        return {}, list(rows)
    return shared, [
        row.model_copy(
            update={"params": {key: value for key, value in row.params.items() if key not in shared}}
        )
        for row in rows
    ]
