"""Which of OpenVINO's devices runs a model, and how it is set up."""

from __future__ import annotations

import re
import sys
from typing import Any

import openvino as ov

from benchfleet_agents.cores import default_threads
from benchfleet_agents.runtimes.base import AgentError

PRECISION = "INFERENCE_PRECISION_HINT"
THREADS = "INFERENCE_NUM_THREADS"
_GROUP_SIZE = "DYNAMIC_QUANTIZATION_GROUP_SIZE"
_PROPERTIES = {
    "streams": "NUM_STREAMS",
    "dynamic_quantization": _GROUP_SIZE,
    "cpu_pinning": "ENABLE_CPU_PINNING",
    "hyper_threading": "ENABLE_HYPER_THREADING",
    "flush_denormal": "CPU_DENORMALS_OPTIMIZATION",
}
_SOURCE_PLACE = re.compile(
    r"Exception from \S+:\d+:|Check '.*?' failed at \S+:\d+:|FrontEnd API failed with \w+:"
)
_MAX_REASON_CHARS = 600


def reason(error: Exception) -> str:
    """The runtime's own words, without the trail through its source."""
    said = _SOURCE_PLACE.sub("", str(error).rpartition("Summary:")[2])
    words = " ".join(re.sub(r"(?m)^-- (.*)", r"\1.", said).split())
    return (words or " ".join(str(error).split()) or type(error).__name__)[:_MAX_REASON_CHARS]


def survey() -> str:
    """For `doctor`."""
    core = ov.Core()
    found = [f"{each} ({full_name(core, each)})" for each in core.available_devices]
    return f"openvino {ov.get_version().partition('-')[0]} finds {', '.join(found) or 'no device'}"


def full_name(core: ov.Core, device: str) -> str:
    return str(core.get_property(device, "FULL_DEVICE_NAME")).strip()


def choose(core: ov.Core, backend: str, number: int | None) -> str:
    """Without the device, the NPU's plug-in would go on to compile for one that is elsewhere."""
    kind = backend.upper()
    if kind == "CPU" and not number:
        return kind
    available = core.available_devices
    # The only one of its kind is listed with no number.
    found = [each for each in available if each.partition(".")[0] == kind]
    if len(found) <= (number or 0):
        wanted = f"{kind}.{number}" if number else kind
        raise AgentError(f"OpenVINO finds no {wanted} here, or no driver for it: only {', '.join(available)}")
    return str(found[number or 0])


def configure(core: ov.Core, device: str, request: dict[str, Any]) -> None:
    options = request.get("options") or {}
    precision = options.get("precision")
    supported = core.get_property(device, "SUPPORTED_PROPERTIES")
    config = {"PERFORMANCE_HINT": options.get("performance_hint", "latency").upper()}
    if precision != "auto":
        # Left to themselves, devices compute in 16 bits, and quantise activations and attention's caches.
        exact = {"EXECUTION_MODE_HINT": "ACCURACY", _GROUP_SIZE: "0"}
        config |= {name: value for name, value in exact.items() if name in supported}
        if precision:
            config[PRECISION] = precision
    if request.get("profile"):
        config["PERF_COUNT"] = "YES"
    # These ask OpenVINO to share out the cores in its own way.
    is_its_choice = config["PERFORMANCE_HINT"] == "THROUGHPUT" or {"streams", "hyper_threading"} & {*options}
    if device == "CPU" and (threads := request.get("threads") or (not is_its_choice and default_threads())):
        config[THREADS] = str(threads)
        # Under the latency hint, it stops at one thread for each physical core.
        if sys.platform == "linux" and threads > default_threads():
            config[_PROPERTIES["hyper_threading"]] = "YES"
    if device == "CPU" and request.get("streams", 1) > 1 and "ENABLE_CPU_PINNING" in supported:
        config["ENABLE_CPU_PINNING"] = "NO"  # Or every stream would take the same first cores.
    for option, name in _PROPERTIES.items():
        if (value := options.get(option)) is not None:
            config[name] = ("YES" if value else "NO") if isinstance(value, bool) else str(value)
    core.set_property(device, config)
