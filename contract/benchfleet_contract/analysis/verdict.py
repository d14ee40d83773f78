"""Whether a run's numbers can be trusted (docs/reference/verdicts.md)."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from pydantic import JsonValue

from benchfleet_contract.analysis.disturbances import condition_faults, cores_of, crowding, has_rivals
from benchfleet_contract.analysis.shared_core import levelled
from benchfleet_contract.analysis.steadiness import can_show_steadiness, sample_faults
from benchfleet_contract.conditions import RunConditions
from benchfleet_contract.metrics import Metric
from benchfleet_contract.results import Caveat, Measurement, ReferenceReading
from benchfleet_contract.runtimes.onnxruntime import CPU_BACKENDS

Validity = Literal["valid", "suspect", "unknown"]

SUSPECT_CODES = (
    "drift",
    "throttled",
    "hot",
    "busy",
    "noisy",
    "coarse_timer",
    "low_battery",
    "spent_input",
    "no_overlap",
)
_UNCHECKED_CODES = ("temperature_unknown", "placement_unknown")
_LASTING_CODES = ("coarse_timer", "low_battery", "spent_input")


def judge(
    samples_ms: Sequence[float] | None,
    conditions: RunConditions | None = None,
    timer_resolution_ms: float | None = None,
    *,
    threads: int | None = None,
    cores: int | None = None,
    sustained: bool = False,
    parts_ms: Mapping[str, Sequence[float]] | None = None,
    references: Sequence[ReferenceReading] = (),
    unsteadiness: Sequence[Caveat] | None = None,
) -> list[Caveat]:
    """The reasons to suspect a run. `cores` is how many it was confined to, if it was.

    `unsteadiness` spares a second look: it is what the levelled samples showed, with nothing else known.
    """
    faults = []
    if conditions or threads:
        faults += condition_faults(conditions or RunConditions(), threads, cores, may_heat=sustained)
    if conditions and has_rivals(conditions):
        references, unsteadiness = (), None  # The core may have been shared with work that can be stopped.
    if unsteadiness is not None and not (timer_resolution_ms or sustained):
        faults += unsteadiness
    elif samples_ms:
        faults += sample_faults(levelled(samples_ms, references), timer_resolution_ms, may_slow=sustained)
    # A short part can be unsteady in a run whose whole is not.
    for part, times in (parts_ms or {}).items():
        found = sample_faults(levelled(times, references), timer_resolution_ms, may_slow=sustained)
        faults = with_faults(faults, (Caveat(code=f.code, message=f"In {part}: {f.message}") for f in found))
    return sorted(faults, key=lambda caveat: SUSPECT_CODES.index(caveat.code))


def judge_measurement(
    measurement: Measurement, threads: int | None, unsteadiness: Sequence[Caveat] | None = None
) -> list[Caveat]:
    return judge(
        measurement.samples_ms,
        measurement.conditions,
        timer_resolution_of(measurement.environment),
        threads=_threads_that_ran(measurement, threads),
        cores=_confined_to(measurement),
        sustained=measurement.sustained_phase is not None,
        parts_ms=measurement.parts_ms,
        references=measurement.references,
        unsteadiness=unsteadiness,
    )


def timer_resolution_of(environment: Mapping[str, JsonValue]) -> float | None:
    stated = environment.get("timer_resolution_ms")
    return stated if isinstance(stated, int | float) and 0 < stated < 1e9 else None


def with_faults(caveats: Sequence[Caveat], faults: Iterable[Caveat]) -> list[Caveat]:
    """A fault that a caveat tells of already is not told twice."""
    told = {caveat.code for caveat in caveats}
    return [*caveats, *(fault for fault in faults if fault.code not in told)]


def codes_that_spoil(name: str, metric: Metric) -> set[str]:
    """A hot or busy device changes no size or score. A call that had nothing to do may change any."""
    return {*SUSPECT_CODES} if metric.follows_speed(name) else {"spent_input"}


def validity_of(caveats: Iterable[Caveat], samples_ms: Sequence[float] | None) -> Validity:
    codes = {caveat.code for caveat in caveats}
    if codes.intersection(SUSPECT_CODES):
        return "suspect"
    is_checked = codes.isdisjoint(_UNCHECKED_CODES) and can_show_steadiness(samples_ms or ())
    return "valid" if is_checked else "unknown"


def repeat_may_mend(measurement: Measurement, threads: int | None, faults: Sequence[Caveat]) -> bool:
    """Not if any of the faults would be there again, or has outlasted a whole wait."""
    conditions = measurement.conditions or RunConditions()
    crowded = crowding(
        _threads_that_ran(measurement, threads), _confined_to(measurement) or cores_of(conditions)
    )
    lasting = any(fault.code in _LASTING_CODES for fault in faults)
    return bool(faults) and not (lasting or crowded or conditions.gave_up)


def _threads_that_ran(measurement: Measurement, asked: int | None) -> int | None:
    """A runtime may cap those asked for. A pool that nobody asked for may idle, as beside a GPU."""
    ran = measurement.environment.get("threads")
    return ran if isinstance(ran, int) and (asked or measurement.backend in CPU_BACKENDS) else asked


def _confined_to(measurement: Measurement) -> int | None:
    affinity = measurement.environment.get("affinity")
    return len(affinity) if isinstance(affinity, list) else None
