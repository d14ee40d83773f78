"""The verdict on a result that another tool timed, and the reasons for any result's."""

from collections.abc import Iterator

from benchfleet_contract.analysis.verdict import (
    SUSPECT_CODES,
    judge,
    timer_resolution_of,
    validity_of,
    with_faults,
)
from benchfleet_contract.entries import Entries
from benchfleet_contract.results import Caveat, Result
from benchfleet_contract.transfer import Entry


def judged(entry: Entry, threads: int | None = None) -> Entry:
    [(validity, caveats)] = verdicts_on(Entries.of([entry]), threads)
    return entry.model_copy(update={"validity": validity, "caveats": caveats})


def verdicts_on(entries: Entries, threads: int | None = None) -> Iterator[tuple[str, list[Caveat]]]:
    """Each one's validity and caveats. One that has a verdict keeps it, since the rules may have changed."""
    evidence = entries.each("validity", "caveats", "samples_ms", "conditions", "environment")
    for validity, caveats, samples_ms, conditions, environment in evidence:
        if validity == "unknown" and (samples_ms or conditions or caveats):
            resolution_ms = timer_resolution_of(environment) if environment else None
            if faults := judge(samples_ms, conditions, resolution_ms, threads=threads):
                caveats = with_faults(caveats, faults)
            validity = validity_of(caveats, samples_ms)
        yield validity, caveats


def reasons_to_suspect(result: Result) -> list[Caveat]:
    """Each has the reason and the remedy, in words."""
    return [caveat for caveat in result.caveats if caveat.code in SUSPECT_CODES]
