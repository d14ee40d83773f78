"""What NVML and nvidia-smi say of a GPU."""

import re
from collections.abc import Mapping

from benchfleet_contract.conditions import Conditions
from benchfleet_worker.sensors.numbers import is_clock
from benchfleet_worker.sensors.zones import HOTTEST_C

# Being idle (0x1), application clocks (0x2), sync boost (0x10) and display clocks (0x100) are not throttling.
_REASONS = {
    0x4: "power cap",
    0x8: "hardware slowdown",
    0x20: "thermal slowdown",
    0x40: "hardware thermal slowdown",
    0x80: "power brake",
}
# Newer drivers call the last `clocks_event_reasons`, and still know this name.
SMI_FIELDS = "temperature.gpu,clocks.sm,clocks.mem,power.draw,clocks_throttle_reasons.active"


def gpu_conditions(
    celsius: float | None, clocks: Mapping[str, float | None], watts: float | None, reasons: int | None
) -> Conditions:
    named = tuple(reason for bit, reason in _REASONS.items() if (reasons or 0) & bit)
    return Conditions(
        temperature_c=celsius if celsius and 1 < celsius < HOTTEST_C else None,
        clocks_mhz={name: mhz for name, mhz in clocks.items() if mhz and is_clock(mhz)},
        power_w=watts,
        throttled=None if reasons is None else bool(named),
        throttle_reasons=named,
    )


def parse_smi(line: str) -> Conditions:
    """A field that the GPU lacks reads `[N/A]`, and a complaint comes in place of the line."""
    *fields, mask = [field.strip() for field in line.split(",")]
    if len(fields) != SMI_FIELDS.count(","):
        return gpu_conditions(None, {}, None, None)
    celsius, sm, memory, watts = (float(f) if re.fullmatch(r"\d{1,9}(\.\d+)?", f) else None for f in fields)
    reasons = int(mask, 16) if re.fullmatch(r"0x[0-9a-fA-F]+", mask) else None
    return gpu_conditions(celsius, {"sm": sm, "memory": memory}, watts, reasons)


def other_processes(on_gpu: list[int], own: list[int]) -> int:
    """In a container the driver gives the host's ids, so an agent that isn't found is one of those listed."""
    others = len(set(on_gpu) - set(own))
    return max(others - 1, 0) if own and others == len(set(on_gpu)) else others
