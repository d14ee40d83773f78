"""An attempt's case, and the results that its measurements become."""

from datetime import datetime, timedelta
from statistics import median
from typing import Any

from benchfleet.store.attempts import Attempt
from benchfleet.store.identifiers import job_id, random_id
from benchfleet_contract.analysis.statistics import items_per_s, metric_samples, summarise
from benchfleet_contract.analysis.verdict import judge_measurement, validity_of, with_faults
from benchfleet_contract.cases import FOUND_FLAGS, Case
from benchfleet_contract.metrics import ACCURACY_METRICS, BUILT_IN, MODEL_SIZE, Metric, MetricValue
from benchfleet_contract.results import Measurement, Result
from benchfleet_contract.runtimes import default_backend
from benchfleet_contract.transfer import Entry


def case_of(attempt: Attempt, side: str | None = None) -> Case:
    case = Case.model_validate({**attempt.spec, "backend": attempt.backend})
    if case.against is None:
        return case
    backend = case.against.backend or default_backend(case.against.runtime, attempt.device_kind)
    against = case.against.model_copy(update={"backend": backend})
    return against if side == "B" else case.model_copy(update={"against": against})


def _dated(attempt: Attempt, age_s: float, now: datetime) -> datetime:
    return now - timedelta(seconds=max(0, min(age_s, (now - (attempt.started_at or now)).total_seconds())))


def _origin(attempt: Attempt) -> dict[str, Any]:
    return {
        "sweep": attempt.sweep,
        "job": job_id(attempt.sweep, attempt.number),
        "purpose": attempt.purpose,
        "project": attempt.project,
        "submitter": attempt.submitter,
        "device_labels": attempt.worker_labels | attempt.user_labels,
    }


def as_printed_by(attempt: Attempt, entries: list[Entry], age_s: float, now: datetime) -> list[Entry]:
    shared = _origin(attempt) | {"measured_at": _dated(attempt, age_s, now)}
    return [each.model_copy(update=shared | {"labels": each.labels | attempt.labels}) for each in entries]


def _hashes(case: Case) -> dict[str, str]:
    """Those that tell a change of the inputs or of `files` from one of the model."""
    parts = {"program_sha256": case.model if case.function else None}
    parts["op_library_sha256"] = case.op_library
    digests = {key: part and part.digest for key, part in parts.items()} | {
        "inputs_sha256": case.inputs_sha256
    }
    return {key: digest for key, digest in digests.items() if digest}


def _metrics(case: Case, measurement: Measurement, sampled: dict[str, list[float]]) -> dict[str, MetricValue]:
    values = measurement.metrics | {MODEL_SIZE: measurement.metrics.get(MODEL_SIZE, case.model_size_mb)}
    known = {MODEL_SIZE: BUILT_IN[MODEL_SIZE], **ACCURACY_METRICS, **case.metrics}
    own = {name: each.of(value) for name, each in known.items() if (value := values.get(name)) is not None}
    own |= {name: BUILT_IN.get(name, Metric(unit="ms")).of(median(each)) for name, each in sampled.items()}
    return {name: each for name, each in measurement.metered.items() if name not in known} | own


def result_of(attempt: Attempt, measurement: Measurement, now: datetime) -> Result:
    case, statistics = case_of(attempt, measurement.side), summarise(measurement.samples_ms)
    counts = case.operation or measurement
    median_ms, requests = statistics.median_ms, measurement.requests_per_run
    inputs = (counts.inputs_per_run or 0) * requests
    caveats = with_faults(measurement.caveats, judge_measurement(measurement, case.threads))
    flags = {key: measurement.environment.get(key) is True for key in FOUND_FLAGS}
    found = {"sustained_phase": measurement.sustained_phase, **flags}
    params = case.series_params() if measurement.side == "B" else attempt.params
    sampled = metric_samples(case, measurement)
    return Result(
        **dict(
            measurement,
            caveats=caveats,
            environment=measurement.environment | _hashes(case),
            metrics=_metrics(case, measurement, sampled),
            metric_samples=sampled or None,
        ),
        **statistics._asdict(),
        id=random_id(14),
        name=case.name,
        params=params | {key: value for key, value in found.items() if value},
        device=None,
        runtime=case.runtime,
        source="measured",
        measured_at=_dated(attempt, measurement.age_s, now),
        labels=attempt.labels,
        per_input_ms=median_ms / inputs if inputs else None,
        items_per_s=items_per_s(case, measurement, median_ms),
        validity=validity_of(caveats, measurement.samples_ms),
        warnings=[caveat.code for caveat in caveats],
        model_source=case.model.source,
        model_sha256=case.model_sha256,
        **_origin(attempt),
    )
