"""The verdicts of a paired comparison, worked out from the runs that its worker reports."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from benchfleet.analysis.budgets import middle_check
from benchfleet.coordinator.attempts.measured_results import as_printed_by, case_of, result_of
from benchfleet.coordinator.attempts.program_results import PARTIAL_OUTPUT, read_results
from benchfleet.store.attempts import Attempt
from benchfleet_contract.analysis.paired import Pairs, paired_metric, run_value
from benchfleet_contract.analysis.paired_benchmarks import matches, paired
from benchfleet_contract.analysis.verdict import codes_that_spoil
from benchfleet_contract.attempts import Outcome
from benchfleet_contract.cases import Case
from benchfleet_contract.commands import COMMAND, ProgramOutput
from benchfleet_contract.errors import InputError
from benchfleet_contract.metrics import BUILT_IN, ENERGY_METRICS, Metric, yardstick, yardstick_of
from benchfleet_contract.pairs import PAIRED_PURPOSE, PairedVerdict
from benchfleet_contract.results import NO_ENERGY, Caveat, Measurement, Result
from benchfleet_contract.sides import side_titles, sides_of, sides_that_run
from benchfleet_contract.transfer import Entry

_ALLOWED_FOR = {"drift", "noisy"}
"""These widen the interval, which says all there is to say of them."""
_SHARED = {"busy", "hot", "throttled", "low_battery", "no_overlap"}
"""The state of the device, which the toss lays on both sides alike."""

Runs = Sequence[Result | Entry]


def conclude(attempt: Attempt, outcome: Outcome, now: datetime) -> tuple[Runs, list[PairedVerdict]]:
    """The runs to store, and a verdict for each benchmark. Raises InputError if the runs can't be used."""
    case = case_of(attempt)
    reported = outcome.outputs if case.runtime == COMMAND else outcome.measurements
    counts = Counter(each.side for each in reported)
    if counts.keys() != sides_that_run(case).keys() or len({*counts.values()}) > 1:
        raise InputError("the worker reported no whole pairs")
    runs: Runs
    if case.runtime == COMMAND:
        runs, verdicts = _of_commands(attempt, case, outcome.outputs, now)
    elif fault := fault_in(case, outcome.measurements):
        raise InputError(fault)
    else:
        results = [result_of(attempt, each, now) for each in outcome.measurements]
        runs, verdicts = results, [_of_agents(case, outcome.measurements, results)]
    purpose = PAIRED_PURPOSE if attempt.purpose == "user" else attempt.purpose
    return [run.model_copy(update={"purpose": purpose}) for run in runs], verdicts


def printed_by(attempt: Attempt, output: ProgramOutput) -> list[Entry]:
    side = case_of(attempt, output.side)
    return read_results(side, side.series_params(), output)


def fault_in(case: Case, measurements: Sequence[Measurement]) -> str | None:
    """Why these runs of the case's sides give no verdict, if they don't."""
    sides, metric = sides_of(case), case.pairing.metric
    for each in measurements:
        side = sides[str(each.side)]
        if each.backend != side.backend:
            return f"Side {each.side}: {side.backend} was asked for, but {each.backend} ran"
        if not any(each.samples_ms):
            return f"Side {each.side}: it is too quick for the timer"
        # A suite may hold cases that the metric doesn't concern.
        if not case.pairing.cases and run_value(side, each, metric) is None:
            return _why_no_value(str(each.side), side, each.caveats, metric)
    if len(used := {str(yardstick_of(metric, each.environment)) for each in measurements}) > 1:
        return f"its runs had different {yardstick(metric)}s: {' and '.join(sorted(used))}"
    return None


def _why_no_value(letter: str, side: Case, caveats: Sequence[Caveat], metric: str) -> str:
    causes = []
    if metric in side.metrics:
        causes = [caveat.message for caveat in caveats if caveat.code == "metric_missing"]
    elif metric in ENERGY_METRICS:
        causes = [caveat.message for caveat in caveats if caveat.code in (NO_ENERGY, "metric_missing")]
    elif side.function and metric not in BUILT_IN:
        causes = [f"If its function returns it, declare it: --metrics {metric}[:lower|higher]"]
    return ". ".join([f"a run of side {letter} has no {metric}", *dict.fromkeys(causes)])


def _of_agents(case: Case, measurements: Sequence[Measurement], results: Sequence[Result]) -> PairedVerdict:
    sides, name, metric = sides_of(case), case.pairing.metric, paired_metric(case)
    runs: dict[str, list[Result]] = {side: [] for side in sides}
    values: dict[str, list[float]] = {side: [] for side in sides}
    for measurement, result in zip(measurements, results, strict=True):
        side = str(measurement.side)
        runs[side].append(result)
        if (value := run_value(sides[side], measurement, name)) is not None:
            values[side].append(value)
    count = len(runs["B"])
    if len(values["A"]) == len(values["B"]) == count:
        found = Pairs(values["A"], values["B"], case.pairing, metric).weigh()
    else:
        found = _gap(case, name, metric, values, runs, count)
    profiles = {f"profile_{side.lower()}": own[-1].profile for side, own in runs.items() if own}
    return found.model_copy(update=_circumstances(case, name, metric, runs) | profiles)


def _of_commands(
    attempt: Attempt, case: Case, outputs: Sequence[ProgramOutput], now: datetime
) -> tuple[list[Entry], list[PairedVerdict]]:
    printed: dict[str, list[list[Entry]]] = {side: [] for side in sides_that_run(case)}
    stored, verdicts = [], []
    for output in outputs:
        printed[str(output.side)].append(entries := printed_by(attempt, output))
        stored += as_printed_by(attempt, entries, output.age_s, now)
    found, count = matches(case, printed), len(printed["B"])
    lost = _unread(printed["B"]) - _unread(printed.get("A", ()))
    for match, pairs in zip(found, paired(case, found, count), strict=True):
        values = {side: match.values(side) for side in "AB"}
        verdict = (
            pairs.weigh() if pairs else _gap(case, match.metric, match.meaning, values, match.entries, count)
        )
        update = _circumstances(case, match.metric, match.meaning, match.entries)
        update |= {"name": match.name, "params": match.params, "backend": match.backend}
        if lost and len(match.entries.get("B", ())) < count:
            update |= {"verdict": "failed", "missing": False, "note": f"Side B: {min(lost)}"}
        verdicts.append(verdict.model_copy(update=update))
    return stored, verdicts


def _unread(runs: Sequence[Runs]) -> set[str]:
    """What a side's output says of its benchmarks that failed."""
    return {caveat.message for run in runs for caveat in run[0].caveats if caveat.code == PARTIAL_OUTPUT}


def _gap(
    case: Case,
    name: str,
    metric: Metric,
    values: Mapping[str, Sequence[float]],
    runs: Mapping[str, Runs],
    count: int,
) -> PairedVerdict:
    """Where not each of the `count` runs of both sides has a value."""
    fields: dict[str, Any] = {**dict(metric), "metric": name}
    fields |= {f"{side.lower()}_value": own[0] for side, own in values.items() if own}
    for letter, side in sides_that_run(case).items():
        is_due = values[letter] or name in side.metrics or name in ENERGY_METRICS
        if is_due and len(values[letter]) < count and not case.pairing.unmatched:
            caveats = [caveat for run in runs.get(letter, ()) for caveat in run.caveats]
            return PairedVerdict(
                **fields, verdict="incomparable", note=_why_no_value(letter, side, caveats, name)
            )
    if values["A"]:
        return PairedVerdict(
            **fields, verdict="base only", missing=True, note=f"side B gave no {name} for it"
        )
    if values["B"] or case.pairing.unmatched:
        return PairedVerdict(**fields, verdict="head only")
    return PairedVerdict(**fields, verdict="skipped", note=f"neither side has {name}")


def _circumstances(case: Case, name: str, metric: Metric, runs: Mapping[str, Runs]) -> dict[str, Any]:
    titles = side_titles(case)
    return {
        "a": titles["A"],
        "b": titles["B"],
        "budgets": [middle_check(runs["B"], text) for text in sides_of(case)["B"].budgets if "B" in runs],
        "caveats": [caveat for side, own in runs.items() for caveat in _usual_caveats(side, own)],
        "only_suspect": _is_spoilt(runs, codes_that_spoil(name, metric) - _ALLOWED_FOR),
    }


def _is_spoilt(runs: Mapping[str, Runs], spoiling: set[str]) -> bool:
    """Whether every run of a side has a fault that pairing doesn't cancel."""
    faults = [[spoiling & {each.code for each in run.caveats} for run in own] for own in runs.values() if own]
    shared = _SHARED.intersection(*(set().union(*side) for side in faults))
    return any(all(run - shared for run in side) for side in faults)


def _usual_caveats(side: str, runs: Runs) -> list[Caveat]:
    """Those of most runs, since a few odd ones can't move the verdict."""
    counts = Counter(code for run in runs for code in {caveat.code for caveat in run.caveats} - _ALLOWED_FOR)
    latest = {caveat.code: caveat.message for run in runs for caveat in run.caveats}
    return [
        Caveat(code=code, message=f"Side {side}: {message}")
        for code, message in latest.items()
        if counts[code] > len(runs) / 2
    ]
