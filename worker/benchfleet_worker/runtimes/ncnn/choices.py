"""What a case's settings mean on one device."""

from collections.abc import Mapping
from uuid import UUID

from pydantic import JsonValue

from benchfleet_contract.cases import Case
from benchfleet_contract.devices import DeviceReport
from benchfleet_contract.results import Caveat
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.devices.cores import affinity_for, pick_cores
from benchfleet_worker.faults import JobFault

_OPTIONS_BY_SWITCH = {
    "fp16": ("use_fp16_packed", "use_fp16_storage", "use_fp16_arithmetic"),
    # With use_int8_packed off as well, a quantised network crashes on Vulkan.
    "int8": ("use_int8_storage", "use_int8_arithmetic"),
    "winograd": ("use_winograd_convolution",),
    "sgemm": ("use_sgemm_convolution",),
    "packing": ("use_packing_layout",),
}


def options_for(case: Case, quantised: bool) -> dict[str, bool]:
    """Every switch is on unless the case turns it off, as in benchncnn."""
    # With use_int8_inference off, ncnn reads a quantised layer's bytes as floats, far past their end.
    if quantised and case.options.get("int8") is False and case.backend == "cpu":
        raise JobFault(
            "This network is quantised, and ncnn's CPU backend can't run it with int8 off. "
            "Compare it with its unquantised .param instead."
        )
    return {
        option: case.options.get(switch) is not False
        for switch, options in _OPTIONS_BY_SWITCH.items()
        for option in options
    }


def cores_for(case: Case, device: LabDevice) -> tuple[list[int] | None, list[Caveat]]:
    if affinity := affinity_for(case, device):
        return affinity, []
    if not (powersave := case.options.get("powersave")):
        return None, []
    frequencies_khz = device.cpu_frequencies_khz()
    try:
        return pick_cores("little" if powersave == 1 else "big", frequencies_khz), []
    except JobFault:
        if powersave == 1:
            raise JobFault(
                "powersave 1 asks for the little cores, and this device's can't be told into big and little. "
                "Use --powersave 0 for all of them."
            ) from None
        # Cores that are all alike are all big ones, to ncnn too, and one sweep should suit every phone.
        message = (
            f"This device's cores can't be told into big and little, so powersave {powersave} "
            "ran on all of them."
        )
        return None, [Caveat(code="all_cores", message=message)]


def gpu_uuid(device: DeviceReport) -> str | None:
    """As Vulkan gives it. A Jetson's GPU may have none."""
    try:
        return str(UUID(device.key.removeprefix("gpu:").removeprefix("GPU-")))
    except ValueError:
        return None


def check_same_gpu(device: DeviceReport, environment: Mapping[str, JsonValue]) -> None:
    """A result on a device of kind gpu must come from that very GPU."""
    adapter, uuid = str(environment.get("adapter")), gpu_uuid(device)
    is_same = environment.get("gpu_uuid") == uuid if uuid else "tegra" in adapter.lower()
    if not is_same or environment.get("software_gpu"):
        raise JobFault(
            f"Vulkan chose {adapter}, which can't be shown to be this device's {device.model}. "
            "Leave out `gpu` and use the Python agent, or run on the host's cpu device with backend vulkan."
        )
