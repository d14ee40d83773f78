"""The bound on what one attempt adds to its job's story."""

from benchfleet.store.database import Record
from benchfleet_contract.attempts import PhaseReport
from benchfleet_contract.limits import MAX_PHASE_LINES

_CUT = f"the rest is left out: an attempt's limit is {MAX_PHASE_LINES:,} lines"


def within_limit(attempt: Record, reports: list[PhaseReport]) -> list[PhaseReport]:
    """The reports to keep. A run is not worth losing over its chatter, so the rest are dropped."""
    room = MAX_PHASE_LINES - attempt.lines_logged
    if len(reports) < room:
        return reports
    if room <= 0:
        return []
    return [*reports[: room - 1], PhaseReport(phase=reports[room - 1].phase, detail=_CUT)]
