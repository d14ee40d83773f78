"""The sleep and the wait between loading and measuring."""

import time
from collections.abc import Callable
from functools import partial

from benchfleet_contract.conditions import Conditions, RunConditions
from benchfleet_contract.results import Caveat
from benchfleet_worker.attempts.context import AttemptContext
from benchfleet_worker.cooling.idle import IdleTemperature
from benchfleet_worker.cooling.limits import Limits
from benchfleet_worker.cooling.watch import Watch, interval_for
from benchfleet_worker.faults import Stopped
from benchfleet_worker.transports.base import Process

POLL_S = 1.0
_NEWS_S = 5.0


def cool_down(context: AttemptContext, agent: Process | None = None) -> Watch:
    """Return once the device is fit to be measured, or the wait has run out."""
    case, held = context.case, context.held
    read = partial(held.device.conditions, agent)
    limits = Limits.of(case, held.settings, held.report.kind)
    cooldown = held.settings.cooldown if case.cooldown is None else case.cooldown
    sleep_s = cooldown if isinstance(cooldown, int | float) else held.cooldown_s

    idle = None
    if cooldown == "auto" and (reading := read()).temperature_c is not None:
        # Locked clocks idle warmer.
        idle = IdleTemperature(context.home, held.report.key + ("+locked" if case.lock_clocks else ""))
        sleep_s = 0.0
    else:
        if sleep_s > 0:
            context.announce("cooling", f"{sleep_s:g} s")
            _sleep(context, sleep_s)
        reading = read()

    start = _wait(context, read, reading, limits, idle)
    caveats = []
    if limits.is_asked_for and reading.temperature_c is None and not _has_temperature(start):
        message = (
            f"The limit of {limits.temperature_c:g} C was not checked, because the device has no usable "
            "temperature sensor. It may have been hot; a longer --cooldown is the only guard."
        )
        caveats.append(Caveat(code="temperature_unknown", message=message))
    interval_s = interval_for(held.device.reads_quietly, held.report.kind, case.sustained)
    return Watch(
        read, interval_s, start, sleep_s + start.waited_s, caveats, is_sustained=bool(case.sustained)
    )


def _wait(
    context: AttemptContext,
    read: Callable[[], Conditions],
    reading: Conditions,
    limits: Limits,
    idle: IdleTemperature | None,
) -> RunConditions:
    began, waited_s = time.monotonic(), 0.0
    unmet: dict[str, str] = {}
    told: dict[str, str] = {}
    told_at_s = 0.0
    while True:
        unmet, limit_c = limits.unmet(reading, unmet), limits.temperature_c
        if idle and (celsius := reading.temperature_c) is not None:
            idle.observe(waited_s, celsius, strained=bool(unmet.keys() - {"battery"}))
            if "temperature" not in unmet and idle.target_c is None:
                unmet["temperature"] = f"{celsius:g} C, until it stops falling"
            elif "temperature" not in unmet and idle.target_c is not None and celsius > idle.target_c:
                unmet["temperature"] = f"{celsius:g} C, near idle at {idle.target_c:.1f} C"
                limit_c = round(idle.target_c, 1)
        if not unmet or waited_s >= limits.bound_s(reading, unmet):
            return RunConditions(
                before=reading, limit_c=limit_c, waited_s=round(waited_s, 3), gave_up=tuple(unmet)
            )
        # Each announcement is a line of the job's log.
        if unmet.keys() != told.keys() or (unmet != told and waited_s - told_at_s >= _NEWS_S):
            context.announce("cooling", "; ".join(unmet.values()))
            told, told_at_s = unmet, waited_s
        _sleep(context, min(POLL_S, limits.wait_s - waited_s))
        reading = read()
        waited_s = time.monotonic() - began


def _has_temperature(start: RunConditions) -> bool:
    return start.before is not None and start.before.temperature_c is not None


def _sleep(context: AttemptContext, seconds: float) -> None:
    if context.stop.wait(seconds):
        raise Stopped
