"""Code runs only while the token that submitted it works."""

from datetime import datetime

from benchfleet.store import confirmations, jobs, lanes, sweeps, tokens
from benchfleet.store.database import Transaction
from benchfleet.store.tables.fleet import TokenRow
from benchfleet.store.tables.queue import STOPPING, SweepRow
from benchfleet.store.transitions import IS
from benchfleet_contract.cases import Case

CONFIRMING_SHARE_PREFIX = "\tconfirming "


def cancel_unfinished(tx: Transaction, now: datetime) -> None:
    for sweep in sweeps.with_unfinished_code(tx):
        if not (reason := bar(tx, sweep)):
            continue
        code = lanes.jobs_of_sweep(sweep.id, only_code=True)
        is_large = jobs.last_number(tx, sweep.id) > jobs.PER_SLICE
        jobs.cancel(tx, code & IS["running"] if is_large else code, now, reason)
        # Its queued jobs are cancelled in slices, and the scheduler holds them back meanwhile.
        if is_large and sweep.change not in STOPPING:
            sweeps.note_change(tx, sweep.id, "revoking", 0, now)


def bar_to_retry(tx: Transaction, sweep: SweepRow) -> str | None:
    reason = bar(tx, sweep)
    return reason if reason and jobs.has_unsuccessful_code(tx, sweep.id) else None


def bar_to_rerun(tx: Transaction, *origins: confirmations.Origin | None) -> str | None:
    """Why the code that measured these results may not run again."""
    for origin in filter(None, origins):
        token = tokens.that_submitted(tx, origin)
        stopped = token and (token.revoked_at or token.disabled_at)
        if token and stopped and Case.model_validate(origin.spec).runs_submitted_code:
            return _reason(token)
    return None


def bar(tx: Transaction, sweep: SweepRow) -> str | None:
    if sweep.share.startswith(CONFIRMING_SHARE_PREFIX):
        # Its two sides may be two people's.
        sides = confirmations.sides(tx, sweep.share.removeprefix(CONFIRMING_SHARE_PREFIX))
        if not sides:
            return "the alert that it was to confirm is gone"
        return bar_to_rerun(tx, *(confirmations.origin(tx, uid) for uid in sides))
    # The scheduler holds back the code of a token that is only off.
    token = tokens.that_submitted(tx, sweep)
    return _reason(token) if token and token.revoked_at else None


def _reason(token: TokenRow) -> str:
    state = "was revoked" if token.revoked_at else "is off since a restore"
    return f"the token of {token.name}, which submitted its code, {state}"
