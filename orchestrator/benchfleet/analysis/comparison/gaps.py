"""What a comparison's results can't show: cases whose newest job failed, hasn't ended, or was never run."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from heapq import merge
from typing import NamedTuple

from benchfleet.analysis.comparison.outlines import Outline, Read, newest_first, results_of
from benchfleet.analysis.comparison.pairs import PLACE
from benchfleet.analysis.comparison.runs import FIELDS, Axes, axes_of
from benchfleet.analysis.grouping import grouped
from benchfleet_contract.base import Scalar
from benchfleet_contract.cases import FOUND_PARAMS
from benchfleet_contract.commands import COMMAND
from benchfleet_contract.comparisons import Comparison
from benchfleet_contract.results import Result

_LONGEST_ERROR = 200
_OF_HEAD = ["head_value", "head_ms", "interval_from", "ratio", "least_ratio", "low", "high"]
_OF_HEAD += ["difference", "least_difference", "difference_low", "difference_high"]


class OpenJob(NamedTuple):
    """A case's newest job, which left no result."""

    id: str
    sweep: str
    name: str
    state: str
    device: str | None
    error: str | None
    runtime: str
    backend: str | None
    params: dict[str, Scalar]
    labels: dict[str, str]
    finished_at: datetime | None


class Jobs:
    """Finds the jobs of a series without going through them all."""

    def __init__(self, jobs: Sequence[OpenJob], set_aside: Collection[str]) -> None:
        self._jobs, self._set_aside = jobs, set_aside
        self._unhashed = {"name", "project", "backend", *set_aside}
        self._places = grouped(range(len(jobs)), lambda place: self._job_hash(jobs[place]))

    def of(self, series: Outline) -> Iterator[OpenJob]:
        """In their own order."""
        if not self._jobs:
            return iter(())
        axes = series.axes
        # A command's results are named by what it printed, and may have any params.
        name = axes.get("command") if axes.get("runtime") == COMMAND else axes["name"]
        ran = {axis: value for axis, value in axes.items() if axis not in FOUND_PARAMS}
        hashes = {self._hash(name, own) for own in (ran, {k: v for k, v in ran.items() if k != "device"}, {})}
        jobs = (self._jobs[place] for place in merge(*(self._places.get(each, ()) for each in hashes)))
        return (job for job in jobs if job.name == name and _is_for(job, axes, self._set_aside))

    def _job_hash(self, job: OpenJob) -> int:
        return self._hash(job.name, {} if job.runtime == COMMAND else _asked(job))

    def _hash(self, name: object, axes: Axes) -> int:
        return hash((name, frozenset(item for item in axes.items() if item[0] not in self._unhashed)))


@dataclass
class _Push:
    """HEAD's newest sweep or import on one device."""

    origin: str | None
    sweep: str | None
    labels: Mapping[str, str]
    measured_at: datetime | None
    shared: Counter[str | None] = field(default_factory=Counter)
    """How many of its series each sweep or import has, itself included."""
    params: set[Hashable] = field(default_factory=set)
    """Those of its series, where the device has run a command."""

    def replaces(self, older: str | None, labels: Mapping[str, str], is_whole: bool = False) -> bool:
        """Whether it is the whole suite again, and not more of the same push or a rerun of some cases."""
        if "commit" in labels and "commit" in self.labels:
            return self.labels["commit"] != labels["commit"]
        has_more = self.shared[older] < self.shared[self.origin]
        return is_whole or bool(self.shared[older] and (has_more or self.labels != labels))


class Gaps:
    """Marks a comparison's rows. Jobs come newest first."""

    def __init__(
        self,
        bases: Sequence[Outline],
        heads: Sequence[Outline],
        base_jobs: Sequence[OpenJob],
        head_jobs: Sequence[OpenJob],
        named: Collection[str],
        read: Read,
    ) -> None:
        self._set_aside = {"branch", *named, *(PLACE if PLACE.intersection(named) else ())}
        self._newest_base = max(bases, key=lambda each: each.place).origins[0] if bases else None
        self._pushes = _newest_pushes(heads, read)
        self._heads, self._head_jobs = heads, head_jobs
        self._devices = {*self._pushes, *(job.device for job in head_jobs if job.state != "skipped")}
        self._for_head, self._for_base = Jobs(head_jobs, ()), Jobs(head_jobs, self._set_aside)
        self._base_jobs = Jobs(base_jobs, self._set_aside)
        self._shown: set[str | None] = set()

    @cached_property
    def _head_cases(self) -> set[Hashable]:
        return {each.apart_from({*self._set_aside, "project"}) for each in self._heads}

    def of_pair(self, row: Comparison, base: Outline, head: Outline, newest: Result) -> Comparison:
        if job := next(self._for_head.of(head), None):
            return self._with_job(row, job)
        if self._newest_base in base.origins and (later := self._later_push(head, newest.labels)):
            return _without_head(row, "base only", f"HEAD's newest sweep or import, {later}, lacks it", True)
        return row

    def of_base(self, row: Comparison, base: Outline) -> Comparison:
        if (job := next(self._for_base.of(base), None)) and job.state != "skipped":
            return self._with_job(row, job)
        in_another_project = base.apart_from({*self._set_aside, "project"}) in self._head_cases
        if (
            self._newest_base in base.origins
            and base.axes.get("device") in self._devices
            and not in_another_project
        ):
            return _without_head(row, "base only", "HEAD ran other cases on this device, but not this", True)
        return row

    def of_head(self, row: Comparison, head: Outline) -> Comparison:
        if (job := next(self._for_head.of(head), None)) and job.state != "skipped" and not self._dropped(job):
            return self._with_job(row, job)
        for job in self._base_jobs.of(head):
            if job.state in ("queued", "running"):
                note = f"BASE's job {job.id} is {job.state}"
                return row.model_copy(update={"verdict": "unfinished", "job": job.id, "note": note})
        return row

    def jobs_left(self) -> Iterator[Comparison]:
        """A row for each job whose case has no result on either side."""
        for job in reversed(self._head_jobs):
            if job.id not in self._shown and job.state != "skipped" and not self._dropped(job):
                case = {key: getattr(job, key) for key in ("name", "params", "device", "runtime", "backend")}
                row = Comparison(**case, branch=job.labels.get("branch"), statistic=None, verdict="failed")
                yield self._with_job(row, job)

    def _with_job(self, row: Comparison, job: OpenJob) -> Comparison:
        self._shown.add(job.id)
        why = f": {job.error.splitlines()[0][:_LONGEST_ERROR]}" if job.error else ""
        if job.state == "failed":
            row = _without_head(row, "failed", f"its newest job on HEAD, {job.id}, failed{why}")
        else:
            row = _without_head(row, "unfinished", f"its newest job on HEAD, {job.id}, is {job.state}{why}")
        return row.model_copy(update={"job": job.id, "branch": job.labels.get("branch")})

    def _later_push(self, head: Outline, labels: Mapping[str, str]) -> str | None:
        """HEAD's newest sweep or import on the device, if it has left this case behind."""
        push, own = self._pushes[head.axes.get("device")], head.origins[0]
        # A command gives all of its results at once, so a rerun that lacks one has dropped it.
        stopped_printing = head.axes.get("runtime") == COMMAND and head.apart_from(FIELDS) in push.params
        return push.origin if push.origin != own and push.replaces(own, labels, stopped_printing) else None

    def _dropped(self, job: OpenJob) -> bool:
        """Whether a later push has done away with a case that BASE doesn't have either."""
        if job.finished_at is None:
            return False
        for push in filter(None, [self._pushes.get(job.device)] if job.device else self._pushes.values()):
            if push.sweep != job.sweep and push.measured_at and push.measured_at > job.finished_at:
                return push.replaces(job.sweep, job.labels)
        return False


def _newest_pushes(heads: Sequence[Outline], read: Read) -> dict[Scalar | None, _Push]:
    """By device, the newest first."""
    by_device = grouped(newest_first(heads), lambda each: each.axes.get("device"))
    newest = results_of([own[0].keys[0] for own in by_device.values()], read)
    pushes = {}
    for (device, own), result in zip(by_device.items(), newest, strict=True):
        push = pushes[device] = _Push(own[0].origins[0], result.sweep, result.labels, result.measured_at)
        members = [each for each in own if push.origin in each.origins]
        push.shared.update(origin for each in members for origin in each.origins)
        if any(each.axes.get("runtime") == COMMAND for each in own):
            push.params.update(each.apart_from(FIELDS) for each in members)
    return pushes


def jobs_for(series: Iterable[Outline], jobs: Sequence[OpenJob]) -> set[str]:
    """The ids of the jobs whose case is that of one of the series, on any branch."""
    indexed = Jobs(jobs, ["branch"])
    return {job.id for each in series for job in indexed.of(each)}


def _asked(job: OpenJob) -> dict[str, Scalar]:
    fields = {"device": job.device, "runtime": job.runtime, "backend": job.backend}
    return axes_of(fields | {"branch": job.labels.get("branch")}, job.params)


def _is_for(job: OpenJob, axes: Axes, set_aside: Collection[str]) -> bool:
    """A job that any device may take has no device yet, and a result may have params that its job lacks."""
    asked = _asked(job)
    ran = {axis: value for axis, value in axes.items() if axis not in ("name", "project", *FOUND_PARAMS)}
    if job.runtime == COMMAND:
        ran |= {axis.removeprefix("asked."): value for axis, value in ran.items() if "asked." in axis}
        ran = {axis: value for axis, value in ran.items() if axis in {*asked, "branch"} - {"backend"}}
        asked.pop("backend", None)
    open_to_any = {"device", "backend"} - asked.keys()
    return all(asked.get(a) == ran.get(a) for a in {*asked, *ran} - open_to_any - {*set_aside})


def _without_head(row: Comparison, verdict: str, note: str, missing: bool = False) -> Comparison:
    """An older push's value must not stand in for one that was never measured."""
    cleared = dict.fromkeys(_OF_HEAD)
    return row.model_copy(
        update=cleared | {"head_runs": 0, "verdict": verdict, "note": note, "missing": missing}
    )
