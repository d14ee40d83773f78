"""Whether an operator in fp16 was really computed in fp16."""

from benchfleet_contract.cases import Case
from benchfleet_contract.results import Caveat

_NEVER_FP16 = {"wasm", "webgl"}
_UP_TO_THE_DEVICE = {"cpu", "xnnpack", "nnapi"}


def precision_caveats(case: Case, arch: str, cpu_fallback_nodes: int | None) -> list[Caveat]:
    if not case.operation or not case.operation.fp16:
        return []
    backend = "cpu" if cpu_fallback_nodes and case.runtime == "onnxruntime" else case.backend
    if backend in _NEVER_FP16 or (backend == "cpu" and arch == "x86_64"):
        message = f"The {backend} backend casts fp16 to fp32 and back here, so this is no fp16 arithmetic."
        return [Caveat(code="fp16_as_fp32", message=message)]
    if backend in _UP_TO_THE_DEVICE:
        message = f"The {backend} backend casts fp16 to fp32 where it lacks a kernel, and doesn't say if so."
        return [Caveat(code="fp16_unverified", message=message)]
    return []
