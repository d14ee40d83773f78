"""The verdict on a result that another tool timed, and the reasons for any result's."""

from typing import TypeVar

from benchfleet_contract.analysis.verdict import (
    SUSPECT_CODES,
    judge,
    timer_resolution_of,
    validity_of,
    with_faults,
)
from benchfleet_contract.results import Caveat, Result
from benchfleet_contract.transfer import Entry

AnyEntry = TypeVar("AnyEntry", bound=Entry)


def judged(entry: AnyEntry, threads: int | None = None) -> AnyEntry:
    return entry.model_copy(update=verdict_on(entry, threads))


def verdict_on(entry: Entry, threads: int | None = None) -> dict[str, object]:
    """The fields to change. One that has a verdict keeps it, since the rules may have changed since."""
    if entry.validity != "unknown" or not (entry.samples_ms or entry.conditions or entry.caveats):
        return {}
    resolution_ms = timer_resolution_of(entry.environment)
    faults = judge(entry.samples_ms, entry.conditions, resolution_ms, threads=threads)
    caveats = with_faults(entry.caveats, faults)
    validity = validity_of(caveats, entry.samples_ms)
    return {"caveats": caveats, "validity": validity}


def reasons_to_suspect(result: Result) -> list[Caveat]:
    """Each has the reason and the remedy, in words."""
    return [caveat for caveat in result.caveats if caveat.code in SUSPECT_CODES]
