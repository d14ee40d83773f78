"""The state of a device around a run. None always means unknown, and unknown is never cool."""

from pydantic import Field

from benchfleet_contract.base import Message

# The kernel counts in ticks of 10 ms, so a shorter span would be wrong by a tenth of a core or more.
MIN_LOAD_SPAN_S = 0.2


class CpuCounters(Message):
    """Cumulative seconds, which mean something only as the difference of two readings."""

    at_s: float
    """By the device's own clock."""
    cores: int
    busy_s: float
    steal_s: float = 0.0
    """Taken by a hypervisor. It is no part of `busy_s`."""
    agent_s: float | None = None
    """The part of `busy_s` that the agent and its children used."""


class Conditions(Message):
    """One reading."""

    elapsed_s: float | None = None
    """In a sustained run: how long after the cool-down it was taken."""
    temperature_c: float | None = None
    """The hottest live processor sensor."""
    battery_pct: float | None = None
    battery_temperature_c: float | None = None
    charging: bool | None = None
    """Whether it is on external power, even with a full battery."""
    throttled: bool | None = None
    throttle_reasons: tuple[str, ...] = ()
    clocks_mhz: dict[str, float] = {}
    """By a group of cores' first (`cpu4`), or `sm` and `memory` on a GPU."""
    clock_caps_mhz: dict[str, float] = {}
    """Of the groups of a phone's cores that are held well below their top frequency."""
    screen_on: bool | None = None
    battery_saver: bool | None = None
    power_w: float | None = None
    other_processes: int | None = None
    """How many compute processes are on a GPU beside the agent."""
    others_computing: bool | None = None
    """Whether any of those is at work, and not just holding memory."""
    cpu: CpuCounters | None = None
    """As the reading ended."""
    cpu_on_arrival: CpuCounters | None = Field(None, exclude=True)
    """As it began, where reading is itself work that must not count as a competitor's. Never stored."""


class Stretch(Message):
    """The medians of some consecutive samples."""

    elapsed_s: float
    """At their middle, by the clock of the readings."""
    values: dict[str, float]
    """By metric."""


class RunConditions(Message):
    before: Conditions | None = None
    during: tuple[Conditions, ...] = ()
    after: Conditions | None = None
    limit_c: float | None = None
    waited_s: float = 0.0
    gave_up: tuple[str, ...] = ()
    """What the wait ran out on: `temperature`, `throttling` or `battery`."""
    competing_load: float | None = None
    """Cores that everything but the agent kept busy, on average."""
    stolen_load: float | None = None
    """Cores that a hypervisor took away, on average."""
    timeline: tuple[Stretch, ...] = ()
    """The whole of a sustained run, of which a result has only one phase's samples."""


def competing_load(before: Conditions, after: Conditions) -> float | None:
    """For `RunConditions`. Both readings must have been given the same, still living agent."""
    if not (span := _span(before, after)):
        return None
    first, last = span
    if first.agent_s is None or last.agent_s is None or last.agent_s < first.agent_s:
        return None
    return _in_cores(last.busy_s - first.busy_s - (last.agent_s - first.agent_s), first, last)


def stolen_load(before: Conditions, after: Conditions) -> float | None:
    if not (span := _span(before, after)):
        return None
    first, last = span
    return _in_cores(last.steal_s - first.steal_s, first, last)


def _span(before: Conditions, after: Conditions) -> tuple[CpuCounters, CpuCounters] | None:
    first, last = before.cpu, after.cpu_on_arrival or after.cpu
    if first and last and last.at_s - first.at_s >= MIN_LOAD_SPAN_S and last.busy_s >= first.busy_s:
        return first, last
    return None


def _in_cores(seconds: float, first: CpuCounters, last: CpuCounters) -> float:
    return round(min(max(seconds / (last.at_s - first.at_s), 0.0), max(first.cores, last.cores)), 3)
