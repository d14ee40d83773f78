"""What a run's conditions say against it."""

from benchfleet_contract.conditions import Conditions, RunConditions
from benchfleet_contract.results import Caveat

_LEAST_RIVAL_CORES = 0.35
_LEAST_SPARE_CORES = 0.1
_LEAST_STOLEN_CORES, _MOST_STOLEN_SHARE = 0.25, 0.1


def condition_faults(
    run: RunConditions, threads: int | None, cores: int | None, *, may_heat: bool = False
) -> list[Caveat]:
    readings = [each for each in (run.before, *run.during, run.after) if each]
    before = run.before or Conditions()
    messages = {
        "throttled": _throttling(run, [before] if may_heat else readings),
        "hot": _heat(run, before),
        "busy": crowding(threads, cores or cores_of(run)) or _rivals(run, readings, threads),
        "low_battery": _battery(run, before),
    }
    return [Caveat(code=code, message=message) for code, message in messages.items() if message]


def cores_of(run: RunConditions) -> int | None:
    """The most that were seen, since an idle phone takes cores offline."""
    readings = (run.before, *run.during, run.after)
    return max((each.cpu.cores for each in readings if each and each.cpu), default=None)


def has_rivals(run: RunConditions) -> bool:
    return (run.competing_load or 0) >= _LEAST_RIVAL_CORES


def crowding(threads: int | None, cores: int | None) -> str | None:
    if threads and cores and threads > cores:
        return f"{threads} threads took turns on {_cores(cores)}. Lower --threads to {cores}."
    return None


def _throttling(run: RunConditions, readings: list[Conditions]) -> str | None:
    throttled = [each for each in readings if each.throttled]
    if not throttled and "throttling" not in run.gave_up:
        return None
    reasons = ", ".join(dict.fromkeys(reason for each in throttled for reason in each.throttle_reasons))
    hottest = max((each.temperature_c for each in throttled if each.temperature_c is not None), default=None)
    when = "by the end of the run"
    if "throttling" in run.gave_up:
        when = f"at the start, after a wait of {run.waited_s:.0f} s"
    elif run.before and run.before.throttled:
        when = "at the start"
    elif any(each.throttled for each in run.during):
        when = "during the run"
    details = "; ".join(filter(None, [reasons, "" if hottest is None else f"{hottest:.1f} C"]))
    remedy = (
        "Improve its cooling or power supply, lower --max-temperature, "
        "or measure the throttled speed itself with --sustained."
    )
    if any(each.battery_saver for each in throttled):
        remedy = "Turn battery saver off."
    elif any(each.clock_caps_mhz for each in throttled):
        remedy = "Let it cool. If it is cool, turn off its power saving, or choose its performance mode."
    return f"The device was throttled {when}{f' ({details})' if details else ''}. {remedy}"


def _heat(run: RunConditions, before: Conditions) -> str | None:
    """The limit is for starting: every run warms its device."""
    degrees, limit = before.temperature_c, run.limit_c
    if degrees is not None and limit is not None and degrees > limit:
        figures = f"The run began at {degrees:.1f} C, over the limit of {limit:g} C,"
    elif "temperature" in run.gave_up:
        figures = "The device had not cooled" + ("" if degrees is None else f" below {degrees:.1f} C")
    else:
        return None
    return (
        f"{figures} after a wait of {run.waited_s:.0f} s. "
        "Give it more air, or raise --max-temperature if it idles this warm."
    )


def _battery(run: RunConditions, before: Conditions) -> str | None:
    if "battery" not in run.gave_up:
        return None
    charge = "low" if before.battery_pct is None else f"at {before.battery_pct:.0f}%"
    return (
        f"The battery was {charge} after a wait of {run.waited_s:.0f} s, and a device slows itself to save "
        "charge. Charge it, or use a stronger power supply."
    )


def _rivals(run: RunConditions, readings: list[Conditions], threads: int | None) -> str | None:
    # Another process is harmless only where some reading shows that it was idle, and none that it wasn't.
    computing = {each.others_computing for each in readings if each.other_processes}
    if True in computing or computing == {None}:
        others = max(each.other_processes or 0 for each in readings)
        return f"The GPU had {others} other compute process{'es' * (others > 1)}. Stop them, or use another."
    cores, wanted = cores_of(run), max(threads or 1, _cores_used(readings))
    rivals, stolen = run.competing_load or 0, run.stolen_load or 0
    # While a core is spare, the scheduler has no need to take one of the run's.
    if cores and has_rivals(run) and cores - rivals - stolen - wanted < _LEAST_SPARE_CORES:
        return (
            f"Other work kept {rivals:.1f} of {_cores(cores)} busy, which left none to spare. "
            "Stop it, or run when the device is idle."
        )
    if stolen >= max(_LEAST_STOLEN_CORES, _MOST_STOLEN_SHARE * (wanted + rivals)):
        return f"The hypervisor took {stolen:.1f} cores away. Use a machine with dedicated cores."
    return None


def _cores_used(readings: list[Conditions]) -> float:
    """By the agent, on average. It stands in for a number of threads that the runtime chose."""
    used = [
        (each.cpu.at_s, each.cpu.agent_s) for each in readings if each.cpu and each.cpu.agent_s is not None
    ]
    if not used or used[-1][0] <= used[0][0]:
        return 0.0
    return (used[-1][1] - used[0][1]) / (used[-1][0] - used[0][0])


def _cores(count: int) -> str:
    return f"{count} core{'s' * (count != 1)}"
