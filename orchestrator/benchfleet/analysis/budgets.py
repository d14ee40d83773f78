"""Holds results to budgets (docs/reference/budgets.md)."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from benchfleet.analysis.levels import STATISTICS
from benchfleet.cells import amount
from benchfleet_contract.analysis.verdict import codes_that_spoil
from benchfleet_contract.budgets import Breach, Budget, BudgetCheck
from benchfleet_contract.gates import worst
from benchfleet_contract.metrics import ACCURACY_METRICS, BUILT_IN, COLD_START, ENERGY_METRICS, Metric
from benchfleet_contract.results import Result
from benchfleet_contract.sweeps import Job
from benchfleet_contract.transfer import Entry

Run = TypeVar("Run", bound=Result | Entry)

_OPTIONS = {
    **dict.fromkeys(ACCURACY_METRICS, "--reference"),
    **dict.fromkeys(ENERGY_METRICS, "--energy"),
    COLD_START: "--cold-starts",
}


def doubts(run: Result | Entry, name: str, metric: Metric) -> list[str]:
    """The reasons that it is suspect for, of those that bear on the metric."""
    if run.validity != "suspect":
        return []
    codes = sorted(codes_that_spoil(name, metric).intersection(caveat.code for caveat in run.caveats))
    return codes or ["no reason given"] * metric.follows_speed(name)


def check(run: Result | Entry, text: str) -> BudgetCheck:
    budget = Budget.read(text)
    name, value = budget.metric, run.value(budget.metric)
    if value is None:
        hint = f" (it takes {_OPTIONS[name]})" if name in _OPTIONS else ""
        reason = f"{name} wasn't measured{hint}"
        return BudgetCheck(budget=text, metric=name, value=None, gate="unsure", reason=reason)
    metric = BUILT_IN.get(name) or run.metrics[name].metric
    try:
        budget = budget.converted(metric)
    except ValueError as error:
        return BudgetCheck(
            budget=text, metric=name, value=value, gate="unsure", reason=str(error).rstrip(".")
        )
    found = BudgetCheck(budget=text, metric=name, value=value, gate="pass")
    codes, shown = doubts(run, name, metric), amount(value, metric.unit)
    if float(shown) == budget.limit:
        shown = f"{value:.12g}"
    if not budget.allows(value) and not (codes and budget.allows(_at_best(run, name, metric, value))):
        return found.model_copy(update={"gate": "fail", "reason": f"{name} is {shown}, past {text}"})
    if codes:
        reason = f"{name} is {shown} against {text}, but the run is suspect ({', '.join(codes)})"
        return found.model_copy(update={"gate": "unsure", "reason": reason})
    return found


def _at_best(run: Result | Entry, name: str, metric: Metric, value: float) -> float:
    """What a disturbed run would have given at the pace of its fastest sample."""
    usual_ms = value if name in STATISTICS else run.median_ms
    pace = run.min_ms / usual_ms if run.min_ms and usual_ms else 1
    return value * pace if metric.better == "lower" else value / pace


def held_to(run: Run, budgets: Sequence[str]) -> Run:
    if not budgets:
        return run
    checks = [check(run, text) for text in budgets]
    update = {"budgets": checks, "gate": worst([each.gate for each in checks])}
    return run.model_copy(update=update)  # type: ignore[return-value]


def middle_check(runs: Sequence[Result | Entry], text: str) -> BudgetCheck:
    """For repeats of one case: that of the middle run among those that settle it, the worse of two."""
    checks = [check(run, text) for run in runs]
    settled = [each for each in checks if each.gate != "unsure"] or checks
    sign = -1 if Budget.read(text).sign.startswith(">") else 1
    return sorted(settled, key=lambda each: sign * (each.value or 0))[len(settled) // 2]


def reasons(checks: Iterable[BudgetCheck]) -> str:
    return "; ".join(dict.fromkeys(each.reason for each in checks if each.reason))


def breaches(results: Iterable[Result], jobs: Callable[[], Iterable[Job]]) -> Iterator[Breach]:
    """Of one sweep's results, and its jobs that have budgets."""
    answered = set()
    for each in results:
        answered.add(each.job)
        if each.gate in ("fail", "unsure"):
            yield _breach(each, each.job, each.id, each.gate, reasons(each.budgets or ()))
    # A backend that one device lacks is routine, so long as another device ran it.
    ran = {(job.name, backend) for job in jobs() if job.state != "skipped" for backend in (job.backend, None)}
    for job in jobs():
        if job.id not in answered and not (job.state == "skipped" and (job.name, job.backend) in ran):
            gate = "fail" if job.state == "failed" else "unsure"
            yield _breach(job, job.id, None, gate, _WITHOUT_RESULT[job.state])


_WITHOUT_RESULT: Mapping[str, str] = {
    **dict.fromkeys(("queued", "running"), "its job has not ended"),
    **{state: f"its job was {state}" for state in ("skipped", "cancelled")},
    "failed": "its job failed",
    "succeeded": "its result is excluded or deleted",
}


def _breach(case: Result | Job, job: str | None, result: str | None, gate: str | None, reason: str) -> Breach:
    fields = case.model_dump(include={"name", "params", "device", "backend"})
    return Breach.model_validate({**fields, "job": job, "result": result, "gate": gate, "reason": reason})
