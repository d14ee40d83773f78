"""LiteRT's spec."""

from typing import Literal

from packaging.version import Version

from benchfleet_contract.base import Name
from benchfleet_contract.cases import Case
from benchfleet_contract.runtimes import BUILDS, INSPECTION, SEVERAL_MODELS, TENSORS, Option, RuntimeSpec

_OLDEST = "2.1.6"


class LiteRtSpec(RuntimeSpec):
    def check(self, case: Case) -> None:
        if case.agent == "python":
            raise ValueError("litert runs only in the native agent")
        if case.runtime_version and Version(case.runtime_version) < Version(_OLDEST):
            raise ValueError(f"litert {case.runtime_version} has another C API; pin {_OLDEST} or later")

    def brings_code(self, case: Case) -> bool:
        return False


SPEC = LiteRtSpec(
    name="litert",
    worker="benchfleet_worker.runtimes.litert:LiteRt",
    backends=("cpu", "gpu", "npu"),
    file_types=(".tflite",),
    settings=SEVERAL_MODELS | TENSORS | BUILDS | INSPECTION | {"threads", "cores", "agent"},
    releases=r"2\.\d{1,2}(\..*)?",
    options=(
        Option("signature", Name, "The signature to run, where the model has several."),
        Option(
            "xnnpack", bool, "XNNPACK's kernels, or else the built-in ones. On by default.", same_work=True
        ),
        Option(
            "precision",
            Literal["fp32", "fp16"],
            "The GPU's arithmetic, by default fp32. It implies that backend.",
            same_work=True,
            backend="gpu",
        ),
    ),
)
