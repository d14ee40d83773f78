"""Metrics: the numbers that a result has, each with a unit and a direction."""

import re
from collections.abc import Container, Mapping
from typing import Annotated, Literal, TypeAlias

from pydantic import Field, StringConstraints

from benchfleet_contract.accuracy import ACCURACY_BASIS
from benchfleet_contract.base import PRINTABLE, Message, Request
from benchfleet_contract.errors import InputError

MAX_METRICS = 100
"""For one result."""

Better: TypeAlias = Literal["lower", "higher"]
# A name is a label in a JSON path, which can't hold a quote or a backslash.
MetricName = Annotated[
    str, StringConstraints(min_length=1, max_length=100, pattern=r'^[^\x00-\x1f\x7f"\\]*$')
]
Unit = Annotated[str, StringConstraints(max_length=30, pattern=PRINTABLE)]
OF_ONE = "of 1"
"""The unit of a score whose best value is 1, and whose last digits are those that matter."""
LARGEST_VALUE = 1e30
Value = Annotated[float, Field(ge=-LARGEST_VALUE, le=LARGEST_VALUE)]
"""Sums and squares of these are finite."""

_OF_SPEED = re.compile(
    r"(?<![a-z])([nuµμm]?s|(nano|micro|milli)?sec(ond)?s?|min(ute)?s$|min$|hours?|[fqtirs]ps|[kmg]?hz|rtfx?|ttft"
    r"|[kmgt]flops|[kmg]bps|[uµμmk]?[jw]h?$|joules?|watts?|cycles|duration|elapsed)(?![a-z])"
    r"|time(?![a-z])|latency|throughput|speed|bandwidth|energy|power|frame_?rate|per_?sec",
    re.IGNORECASE,
)


class Metric(Request):
    """What a name means, throughout a lab."""

    unit: Unit = ""
    """Empty for none, which agrees with any."""
    better: Better = "lower"

    def __str__(self) -> str:
        return f"{f'in {self.unit}, ' if self.unit else ''}{self.better} is better"

    def agrees_with(self, other: "Metric") -> bool:
        return self.better == other.better and (self.unit == other.unit or not (self.unit and other.unit))

    def of(self, value: float) -> "MetricValue":
        return MetricValue(value=value, unit=self.unit, better=self.better)

    def is_worse(self, before: float, after: float) -> bool:
        return after > before if self.better == "lower" else after < before

    @property
    def has_no_ratios(self) -> bool:
        """Its changes are differences even where all its values are positive."""
        return self.unit.lower().startswith("db") or self.unit == OF_ONE

    @property
    def is_time(self) -> bool:
        """Its changes are `slower` and `faster`."""
        return (self.unit, self.better) == ("ms", "lower")

    def follows_speed(self, name: str) -> bool:
        """Whether what spoils a timing spoils it too. A time, a rate or an energy does; a score doesn't."""
        return bool(_OF_SPEED.search(name) or _OF_SPEED.search(self.unit))


class MetricValue(Message):
    value: Value
    unit: Unit
    better: Better

    @property
    def metric(self) -> Metric:
        return Metric(unit=self.unit, better=self.better)


class KnownMetric(Metric):
    name: MetricName


MetricValues = Annotated[dict[MetricName, MetricValue], Field(max_length=2 * MAX_METRICS)]

_MS, _MB = Metric(unit="ms"), Metric(unit="MB")
FIELD_METRICS: Mapping[str, Metric] = {
    **dict.fromkeys(("median_ms", "p90_ms", "p99_ms", "load_ms", "first_run_ms"), _MS),
    **dict.fromkeys(("peak_memory_mb", "peak_gpu_memory_mb"), _MB),
    "items_per_s": Metric(unit="items/s", better="higher"),
}
"""Those that are also fields of a result."""
FIELDS: Mapping[str, Metric] = {**FIELD_METRICS, **dict.fromkeys(("mean_ms", "min_ms", "max_ms"), _MS)}
"""The fields that a query takes as a metric. Another tool's report may have no median."""
MODEL_SIZE, COLD_START = "model_size_mb", "cold_start_ms"
TTFT, PREFILL_RATE, DECODE_RATE = "ttft_ms", "prefill_tokens_per_s", "decode_tokens_per_s"
COMBINED_RATE = "combined_tokens_per_s"
"""A prompt's tokens and the new ones over the time of both, which is all that some reports give."""
RATES = (DECODE_RATE, PREFILL_RATE, COMBINED_RATE)
LANGUAGE_METRICS: Mapping[str, Metric] = {
    **dict.fromkeys(RATES, Metric(unit="tokens/s", better="higher")),
    TTFT: _MS,
}
ENERGY, POWER, IDLE_POWER, TOKEN_ENERGY = "energy_mj", "power_w", "idle_power_w", "energy_per_token_mj"
_MJ, _W = Metric(unit="mJ"), Metric(unit="W")
ENERGY_METRICS: Mapping[str, Metric] = {ENERGY: _MJ, TOKEN_ENERGY: _MJ, POWER: _W, IDLE_POWER: _W}
ENERGY_SOURCE, ENERGY_COVERS = "energy_source", "energy_covers"
"""The keys of a result's environment that name its meter, and what that reads."""
COSINE, SNR, TOP1 = "cosine", "snr_db", "top1_agreement"
MOST_DB = 200.0
"""The `snr_db` of an exact match, since JSON has no infinity. No score is further from 0."""
_SCORE = Metric(unit=OF_ONE, better="higher")
ACCURACY_METRICS: Mapping[str, Metric] = {
    COSINE: _SCORE,
    SNR: Metric(unit="dB", better="higher"),
    TOP1: _SCORE,
}
BUILT_IN: Mapping[str, Metric] = {
    **FIELDS,
    MODEL_SIZE: _MB,
    COLD_START: _MS,
    **LANGUAGE_METRICS,
    **ENERGY_METRICS,
    **ACCURACY_METRICS,
}
NOISY = frozenset({*FIELDS, COLD_START, *LANGUAGE_METRICS, *ENERGY_METRICS})
"""Runs that agree on one of these do so by chance."""


def leading(names: Container[str]) -> list[str]:
    """Those of a result's metrics that stand for it in place of its time. The first alone, where one must."""
    return [name for name in RATES if name in names]


def meter_of(environment: Mapping[str, object]) -> str | None:
    """Energy and power are comparable only where this agrees."""
    source, covers = environment.get(ENERGY_SOURCE), environment.get(ENERGY_COVERS)
    return f"{source}{f' ({covers})' if covers else ''}" if source else None


def yardstick(metric: str) -> str | None:
    """What a metric depends on beside the run, if anything. Its values compare only where that agrees."""
    return "meter" if metric in ENERGY_METRICS else "reference" if metric in ACCURACY_METRICS else None


def yardstick_of(metric: str, environment: Mapping[str, object]) -> str | None:
    if metric in ACCURACY_METRICS:
        return str(environment.get(ACCURACY_BASIS) or "") or None
    return meter_of(environment) if metric in ENERGY_METRICS else None


def read_declaration(text: str) -> tuple[str, dict[str, str]]:
    """The name in NAME[:lower|higher[:UNIT]], and the fields of `Metric` that are given with it."""
    found = re.fullmatch(r"(.+?): *(lower|higher) *(?::(.*))?|([^:]+)", text.strip(), re.IGNORECASE)
    if found is None:
        raise InputError(f"A metric is written NAME[:lower|higher[:UNIT]], not {text[:100]!r}")
    fields = {"better": (found[2] or "").lower(), "unit": (found[3] or "").strip()}
    return (found[1] or found[4]).strip(), {key: value for key, value in fields.items() if value}
