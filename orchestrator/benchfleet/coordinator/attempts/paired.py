"""The verdict of a paired comparison, worked out from the runs that its worker reports."""

from collections import Counter
from collections.abc import Sequence

from benchfleet.analysis.budgets import middle_check
from benchfleet.coordinator.context import Coordinator
from benchfleet.store import jobs
from benchfleet_contract.analysis.paired import Pairs, paired_metric, run_value
from benchfleet_contract.analysis.verdict import codes_that_spoil
from benchfleet_contract.cases import Case
from benchfleet_contract.errors import NotFoundError
from benchfleet_contract.metrics import BUILT_IN, ENERGY_METRICS, meter_of
from benchfleet_contract.pairs import PairedVerdict
from benchfleet_contract.results import NO_ENERGY, Caveat, Measurement, Result
from benchfleet_contract.sides import side_titles, sides_of

_ALLOWED_FOR = {"drift", "noisy"}
"""These widen the interval, which says all there is to say of them."""


def fault_in(case: Case, measurements: Sequence[Measurement]) -> str | None:
    """Why these are not whole pairs of the case's two sides, if they aren't."""
    counts, sides = Counter(each.side for each in measurements), sides_of(case)
    if None in counts or counts["A"] != counts["B"]:
        return "the worker reported no whole pairs"
    for each in measurements:
        if each.backend != (asked := sides[str(each.side)].backend):
            return f"{asked} was asked for on side {each.side}, but {each.backend} ran"
        if not any(each.samples_ms):
            return f"side {each.side} is too quick for the timer"
        if run_value(sides[str(each.side)], each, case.pairing.metric) is None:
            return _why_no_value(sides[str(each.side)], each, case.pairing.metric)
    meters = {meter_of(each.environment) for each in measurements}
    if case.pairing.metric in ENERGY_METRICS and len(meters) > 1:
        return f"its runs were read by different meters: {' and '.join(sorted(map(str, meters)))}"
    return None


def _why_no_value(side: Case, run: Measurement, metric: str) -> str:
    causes = []
    if metric in side.metrics:
        causes = [caveat.message for caveat in run.caveats if caveat.code == "metric_missing"]
    elif metric in ENERGY_METRICS:
        causes = [caveat.message for caveat in run.caveats if caveat.code in (NO_ENERGY, "metric_missing")]
    elif side.function and metric not in BUILT_IN:
        causes = [f"If its function returns it, declare it: --metrics {metric}[:lower|higher]"]
    return ". ".join([f"a run of side {run.side} has no {metric}", *causes])


def conclude(case: Case, measurements: Sequence[Measurement], results: Sequence[Result]) -> PairedVerdict:
    """`results` are the measurements as judged."""
    titles, name, metric = side_titles(case), case.pairing.metric, paired_metric(case)
    runs: dict[str, list[Result]] = {side: [] for side in titles}
    values: dict[str, list[float]] = {side: [] for side in titles}
    for measurement, result in zip(measurements, results, strict=True):
        side = str(measurement.side)
        runs[side].append(result)
        values[side].append(run_value(sides_of(case)[side], measurement, name) or 0)
    found = Pairs(values["A"], values["B"], case.pairing, metric).weigh()
    spoiling = codes_that_spoil(name, metric) - _ALLOWED_FOR
    return found.model_copy(
        update={
            "a": titles["A"],
            "b": titles["B"],
            "caveats": [caveat for side in titles for caveat in _usual_caveats(side, runs[side])],
            "only_suspect": any(all(spoiling & {*run.warnings} for run in own) for own in runs.values()),
            "budgets": [middle_check(runs["B"], text) for text in sides_of(case)["B"].budgets],
            "profile_a": runs["A"][-1].profile,
            "profile_b": runs["B"][-1].profile,
        }
    )


def verdict(coordinator: Coordinator, public_id: str) -> PairedVerdict:
    with coordinator.database.read() as tx:
        job = jobs.get(tx, public_id)
        found = jobs.verdict_of(tx, job.id)
    if found is None:
        why = "it is not a comparison" if job.state == "succeeded" else f"its state is {job.state}"
        raise NotFoundError(f"Job {public_id} has no verdict: {why}.")
    return found.model_copy(update={"job": public_id, "device": job.device})


def _usual_caveats(side: str, runs: Sequence[Result]) -> list[Caveat]:
    """Those of most runs, since a few odd ones can't move the verdict."""
    counts = Counter(code for run in runs for code in {caveat.code for caveat in run.caveats} - _ALLOWED_FOR)
    latest = {caveat.code: caveat.message for run in runs for caveat in run.caveats}
    return [
        Caveat(code=code, message=f"Side {side}: {message}")
        for code, message in latest.items()
        if counts[code] > len(runs) / 2
    ]
