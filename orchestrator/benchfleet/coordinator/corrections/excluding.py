"""Leaving results out, and taking them back."""

from functools import partial

from benchfleet.coordinator import alerts
from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.corrections.shared import in_turns, parts, record, subject_of
from benchfleet.coordinator.permissions import own_results
from benchfleet.store import exclusions
from benchfleet_contract.errors import NotFoundError
from benchfleet_contract.transfer import Exclusion, ExclusionCount


def set_excluded(coordinator: Coordinator, caller: Caller, exclusion: Exclusion) -> ExclusionCount:
    action, by_admin = "exclude" if exclusion.excluded else "include", caller.role == "admin"
    with coordinator.database.read() as tx:
        row_ids = exclusions.row_ids(tx, own_results(tx, caller, exclusion, action))
    if exclusion.sweeps and not row_ids:
        raise NotFoundError(f"There are no results of the sweep {exclusion.sweeps[0]!r}.")
    record(coordinator, caller, action, subject_of(exclusion, len(row_ids)), exclusion.reason)
    mark = partial(exclusions.mark, excluded=exclusion.excluded, by_admin=by_admin)
    changed = sum(in_turns(coordinator, parts(row_ids), mark))
    alerts.refresh_before_reply(coordinator)
    return ExclusionCount(matched=len(row_ids), changed=changed)
