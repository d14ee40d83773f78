"""What ran a test. llama-bench names only the backends that it was built with, and the layers asked for."""

import re
from typing import NamedTuple

from benchfleet_contract.base import Scalar
from benchfleet_contract.results import Caveat

_ON_CPU = ("cpu", "blas", "zendnn", "amx")
_SYNONYMS = {"mtl": "metal", "hip": "rocm", "gpuopencl": "opencl"}
_PORTABLE = ("vulkan", "opencl", "kompute", "rpc")
"""Packages bring these to machines without a GPU, where a vendor's backend is chosen for the one at hand."""
_OLD_FLAGS = ("cuda", "opencl", "vulkan", "kompute", "metal", "sycl")
_ABSENT = {
    "vulkan": r"ggml_vulkan: (?:Error: )?No devices found|Found 0 Vulkan devices",
    "cuda": r"failed to initialize CUDA|found 0 CUDA devices|no CUDA-capable device",
    "rocm": r"failed to initialize ROCm|found 0 ROCm devices|no ROCm-capable device",
    "opencl": r"ggml_opencl: (?:plat?form IDs not available|could (?:not )?find any OpenCL devices)",
}
_NONE_AT_ALL = r"no usable GPU found|Available devices:\s\(none\)"
_NUMBERED = r"Device (\d+): ([^,\n]{1,150}), (?:compute capability|gfx)"
_FOUND = {
    "vulkan": r"(?:ggml_vulkan: |Vulkan)(\d+)(?: =|:) (.{1,150}?)(?: \([^()]*\))?(?: \|)? uma:",
    "cuda": _NUMBERED,
    "rocm": _NUMBERED,
    "opencl": r"ggml_opencl: (?:selecting )?device: ()'([^'\n]{1,150}?)(?: \(OpenCL [^'\n]*)?'",
    "metal": r"GPU name: ()(.{1,150})",
}
_LIBRARY = re.compile(r"\b(?:MKL|OpenBLAS|BLAS|BLIS|NVPL|Accelerate|CPU)(?:, |$)(?<! CPU)(?<! CPU, )")
_EMULATED = re.compile(r"(?i)llvmpipe|lavapipe|swiftshader|Basic Render Driver")


class Hardware(NamedTuple):
    backend: str | None
    device: str | None
    gpu: str | None = None
    has_gpu: bool = True
    params: dict[str, Scalar] = {}
    caveats: tuple[Caveat, ...] = ()


def hardware_of(fields: dict[str, str], log: str, has_prompt: bool) -> Hardware:
    """`log` holds what the test's run printed beside its results."""
    cpu = _LIBRARY.sub("", fields.get("cpu_info", "")).strip(", ")[:200] or None
    claimed, listed = _claimed(fields), fields.get("gpu_info")
    # Older builds leave gpu_info empty for every backend but CUDA.
    lists_none = listed == "" and ("backends" in fields or claimed == ["cuda"])
    present = [each for each in claimed if not (each in _ABSENT and re.search(_ABSENT[each], log))]
    chosen = fields.get("devices", "auto").lower()
    if chosen == "none" or not claimed:
        is_known = chosen == "none" or fields.keys() & {"backends", *_OLD_FLAGS}
        return Hardware("cpu" if is_known else None, cpu, has_gpu=not is_known)
    says_none = (present != claimed and present in ([], ["rpc"])) or re.search(_NONE_AT_ALL, log)
    if lists_none or (says_none and not listed):
        message = f"llama-bench was built for {claimed[0]}, but it found no GPU and ran on the CPU."
        return Hardware("cpu", cpu, has_gpu=False, caveats=(Caveat(code="cpu_fallback", message=message),))

    named = {each: re.findall(_FOUND[each], log) if each in _FOUND else [] for each in present or claimed}
    backend = max(named, key=lambda each: (chosen.startswith(each), bool(named[each]), each != "rpc"))
    used = re.findall(r"\d+", chosen)
    gpus = [name for index, name in dict(named[backend]).items() if index in used or not (used and index)]
    gpu = (listed or ", ".join(gpus))[:200] or None
    if fields.get("n_gpu_layers") == "0":
        message = "No layer was on the GPU, but llama.cpp may lend it a long prompt's large operations."
        return Hardware("cpu", cpu, gpu, caveats=(Caveat(code="gpu_assisted", message=message),) * has_prompt)
    if gpu and _EMULATED.search(gpu):
        caveat = Caveat(code="software_gpu", message=f"{gpu} is a GPU emulated on the CPU.")
        return Hardware(backend, gpu, gpu, params={"software_gpu": True}, caveats=(caveat,))
    if gpu or backend == "metal":
        return Hardware(backend, gpu, gpu)
    message = f"No line shows a device for {backend}, and without one llama-bench runs on the CPU."
    caveat = Caveat(code="backend_unconfirmed", message=message)
    if backend in _PORTABLE:
        return Hardware(None, None, params={"built_for": backend}, caveats=(caveat,))
    return Hardware(backend, None, caveats=(caveat,))


def _claimed(fields: dict[str, str]) -> list[str]:
    flagged = [flag for flag in _OLD_FLAGS if fields.get(flag, "").lower() in ("1", "true")]
    names = re.split(r"[,+]", fields.get("backends", "").lower().replace(" ", ""))
    return [_SYNONYMS.get(name, name) for name in names if name and name not in _ON_CPU] or flagged
