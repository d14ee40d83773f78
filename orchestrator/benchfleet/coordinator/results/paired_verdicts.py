"""The verdicts of paired jobs as users read them: named, gated, and with a row for a job that has none."""

from collections.abc import Sequence
from typing import Any

from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.placement.targets import is_inability
from benchfleet.coordinator.results import reports
from benchfleet.coordinator.results.large_reads import in_turn, size_of_sweep
from benchfleet.spool import Spool
from benchfleet.store import jobs, sweeps
from benchfleet.store.identifiers import job_id
from benchfleet.store.jobs import PairedJob
from benchfleet_contract.errors import NotFoundError
from benchfleet_contract.gates import worst
from benchfleet_contract.pairs import PairedVerdict, Pairing


def of_sweep(coordinator: Coordinator, sweep_uid: str) -> Spool[PairedVerdict]:
    with in_turn(coordinator, size_of_sweep(sweep_uid)) as tx:
        paired = jobs.paired(tx, sweeps.get(tx, sweep_uid).id)
        rows = Spool(row for each in paired for row in _rows(*each))
    if not rows:
        raise NotFoundError(f"Sweep {sweep_uid} is not a paired comparison.")
    return rows


def of_job(coordinator: Coordinator, public_id: str) -> list[PairedVerdict]:
    """Empty unless it is a comparison."""
    with coordinator.database.read() as tx:
        job = jobs.get(tx, public_id)
        return [row for each in jobs.paired(tx, job.sweep_id, job.id) for row in _rows(*each)]


def sole(coordinator: Coordinator, public_id: str) -> PairedVerdict:
    state = reports.one_job(coordinator, public_id).state
    if state != "succeeded":
        raise NotFoundError(f"Job {public_id} has no verdict: its state is {state}.")
    if not (rows := of_job(coordinator, public_id)):
        raise NotFoundError(f"Job {public_id} has no verdict: it is not a comparison.")
    if len(rows) > 1:
        raise NotFoundError(f"Job {public_id} has {len(rows)} verdicts, so ask for its sweep's.")
    return rows[0]


def _rows(job: PairedJob, found: Sequence[PairedVerdict]) -> list[PairedVerdict]:
    pairing = Pairing.model_validate(job.pairing or {})
    rows = []
    for row in found or [PairedVerdict(metric=pairing.metric, **_gap(job, pairing))]:
        update: dict[str, Any] = {"job": job_id(job.sweep, job.number), "device": job.device}
        update |= {"runtime": job.runtime, "backend": row.backend or job.backend}
        if row.name is None:
            update |= {"name": job.name, "params": job.params}
        gates = [each.gate for each in row.budgets]
        is_gated = pairing.gate_pct is not None or (job.budgets and row.has_failed)
        if is_gated and (gate := row.gate_at(pairing.gate_pct or 0, allow_missing=pairing.allow_missing)):
            gates.append(gate)
        update |= {"gate_pct": pairing.gate_pct, "gate": worst(gates) if gates else None}
        rows.append(row.model_copy(update=update))
    return rows


def _gap(job: PairedJob, pairing: Pairing) -> dict[str, Any]:
    error = job.error or ""
    if pairing.unmatched in ("missing", "base only"):
        return {"verdict": "base only", "missing": pairing.unmatched == "missing", "note": error}
    if job.state == "failed":
        return {"verdict": "failed" if error.startswith("Side B") else "incomparable", "note": error}
    if job.state == "skipped":
        return {"verdict": "skipped", "missing": not is_inability(error), "note": error}
    if job.state == "succeeded":
        return {"verdict": "incomparable", "note": "its runs were deleted"}
    return {"verdict": "unfinished", "note": f"its job is {job.state}" + f": {error}" * bool(error)}
