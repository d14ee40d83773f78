"""The jobs that a query on results would match, had they given any."""

from collections.abc import Callable, Collection
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, any_, exists, func, select

from benchfleet.analysis.comparison.gaps import OpenJob
from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import content_key, job_id
from benchfleet.store.rows import Row, fetch, select_as
from benchfleet.store.series_identity import canonical
from benchfleet.store.series_queries import among, has_params, is_named, pairs
from benchfleet.store.tables import devices, jobs, lanes, sweeps
from benchfleet_contract.base import Scalar
from benchfleet_contract.results import ResultQuery
from benchfleet_contract.sweeps import JobQuery

PROJECT = func.coalesce(jobs.c.project, sweeps.c.project)


class _Matched(Row):
    sweep_id: int
    sweep: str
    number: int
    project: str
    name: str
    state: str
    device_id: int | None
    device: str | None
    pinned: bool
    target: dict[str, Any] | None
    error: str | None
    runtime: str
    backend: str | None
    params: dict[str, Scalar]
    labels: dict[str, str]
    finished_at: datetime | None


def newest_unsuccessful(
    tx: Transaction,
    query: ResultQuery,
    device_ids: Collection[int] | None,
    is_open_to_them: Callable[[dict[str, Any] | None], bool],
) -> list[OpenJob]:
    """Newest first, without those whose case a later sweep has taken up again.

    `is_open_to_them` judges the target of a job that no device has taken.
    """
    if query.import_id is not None:
        return []
    wanted = pairs(query.param, "parameter")
    shared: dict[str, Any] = {}
    unsuccessful = _unsuccessful(tx) if query.sweep is None else jobs.c.state != "succeeded"
    matches = [
        (job.sweep_id, _cases(job), _as_open(job, shared))
        for job in fetch(tx, _matching(query).where(unsuccessful))
        if _has_name(job, query.name)
        and has_params(job.params, wanted)
        and _has_version(job, query.runtime_version)
        and (
            device_ids is None
            or (job.device_id in device_ids if job.device_id else is_open_to_them(job.target))
        )
    ]
    if not matches:
        return []
    later = _matching(query).where(
        jobs.c.sweep_id > min(sweep_id for sweep_id, _, _ in matches),
        jobs.c.state != "skipped",
        among(tx, jobs.c.name, {job.name for _, _, job in matches}),
    )
    newest_sweep = {case: 0 for _, cases, _ in matches for case in cases}
    for row in fetch(tx, later):
        for case in filter(newest_sweep.__contains__, _cases(row)):
            newest_sweep[case] = max(newest_sweep[case], row.sweep_id)
    return [job for sweep_id, cases, job in matches if all(newest_sweep[each] <= sweep_id for each in cases)]


def _as_open(job: _Matched, shared: dict[str, Any]) -> OpenJob:
    """A sweep's jobs have most of their values in common, so each is kept once."""
    own = (getattr(job, name) for name in OpenJob._fields[1:-1])
    kept = (shared.setdefault(repr(value), value) for value in own)
    return OpenJob._make([job_id(job.sweep, job.number), *kept, job.finished_at])


def conditions_of(
    tx: Transaction, query: JobQuery, device_ids: Collection[int] | None
) -> list[ColumnElement[bool]]:
    """For `jobs.listing`."""
    conditions = [] if device_ids is None else [among(tx, jobs.c.device_id, device_ids)]
    if query.name is not None:
        names = tx.scalars(select(jobs.c.name).distinct())
        conditions.append(among(tx, jobs.c.name, [name for name in names if is_named(name, query.name)]))
    if query.project is not None:
        conditions.append(canonical(query.project) == PROJECT)
    if query.submitter is not None:
        conditions.append(sweeps.c.submitter == query.submitter)
    return conditions


def label_is_used(tx: Transaction, key: str, value: str) -> bool:
    unsuccessful = exists().where(_unsuccessful(tx), jobs.c.labels[key].as_string() == value)
    return bool(tx.scalar(select(unsuccessful)))


def _unsuccessful(tx: Transaction) -> ColumnElement[bool]:
    """An index holds every job's state, and is far quicker to read through than the jobs."""
    ids = select(jobs.c.id).where(jobs.c.state != "succeeded").correlate(None)
    if tx.dialect.name == "sqlite":
        return jobs.c.id.in_(ids)
    # Given IN, PostgreSQL would parse every job's JSON first.
    return jobs.c.id == any_(func.array(ids.scalar_subquery()))


def _matching(query: ResultQuery) -> Select[_Matched]:
    conditions = [jobs.c.purpose == "user", jobs.c.spec["against"].as_string().is_(None)]
    conditions += [jobs.c.labels[key].as_string() == value for key, value in pairs(query.label, "label")]
    if query.sweep is not None:
        conditions.append(sweeps.c.uid == query.sweep)
    if query.project is not None:
        conditions.append(query.project == PROJECT)
    if query.runtime is not None:
        conditions.append(jobs.c.runtime == query.runtime)
    if query.backend is not None:
        conditions.append(jobs.c.backend == query.backend)
    since, until = (at and at.replace(tzinfo=at.tzinfo or UTC) for at in (query.since, query.until))
    if since:
        conditions.append(jobs.c.finished_at.is_(None) | (jobs.c.finished_at >= since))
    if until:
        conditions.append(jobs.c.created_at < until)
    listed = select_as(_Matched, jobs, lanes, sweep=sweeps.c.uid, project=PROJECT, device=devices.c.name)
    joined = listed.join_from(jobs, sweeps).outerjoin(devices, devices.c.id == jobs.c.device_id)
    found = joined.outerjoin(lanes, lanes.c.id == jobs.c.lane_id).where(*conditions)
    return found.order_by(jobs.c.id.desc()).execution_options(yield_per=1000)


def _has_name(job: _Matched, glob: str | None) -> bool:
    return glob is None or is_named(job.name, glob)


def _has_version(job: _Matched, version: str | None) -> bool:
    """Only a pinned job says which version it would have run."""
    pinned = job.params.get("runtime_version")
    return version is None or version in (pinned, f"{pinned}.0")


def _cases(job: _Matched) -> tuple[str, ...]:
    """A job repeats another if it ran on the same device, or was open to the same devices."""
    work = job.project, job.name, job.runtime, canonical(job.params), job.labels.get("branch")
    cases = [content_key(work, job.backend, job.device_id)] if job.device_id else []
    if not job.pinned and job.target:
        cases.append(content_key(work, job.target.get("backend"), job.target.get("selectors", ())))
    return tuple(cases)
