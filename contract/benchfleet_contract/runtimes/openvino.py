"""OpenVINO's spec."""

import posixpath
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from benchfleet_contract.cases import Case
from benchfleet_contract.runtimes import BUILDS, INSPECTION, SEVERAL_MODELS, TENSORS, Option, RuntimeSpec


def weights_name(network: str) -> str:
    return f"{posixpath.splitext(network)[0]}.bin"


def weights_size(network: Path) -> int | None:
    """Where the last of an IR's weights ends in its .bin. None for a file that is no whole IR."""
    from xml.parsers import expat

    root, end = None, 0

    def visit(tag: str, attributes: dict[str, str]) -> None:
        nonlocal root, end
        root = root or tag
        if "offset" in attributes and "size" in attributes:
            end = max(end, int(attributes["offset"]) + int(attributes["size"]))

    parser = expat.ParserCreate()
    parser.StartElementHandler = visit
    try:
        with network.open("rb") as file:
            parser.ParseFile(file)
    except (expat.ExpatError, ValueError, LookupError):
        return None
    return end if root == "net" else None


class OpenVinoSpec(RuntimeSpec):
    def external_data(self, entry: str, file: Path) -> list[str]:
        return [weights_name(entry)] if weights_size(file) else []

    def check(self, case: Case) -> None:
        if case.runtime_library and not case.runtime_library.entry.lower().endswith(".whl"):
            raise ValueError("openvino runs in Python, so its runtime_library must be a wheel")

    def brings_code(self, case: Case) -> bool:
        return False


_tuning = partial(Option, same_work=True)
_Count = Annotated[int, Field(ge=1, le=1024)]

SPEC = OpenVinoSpec(
    name="openvino",
    worker="benchfleet_worker.runtimes.openvino:OpenVino",
    backends=("cpu", "gpu", "npu"),
    file_types=(".xml",),
    also_runs=(".onnx",),
    reference_options={"precision": "f32"},
    settings=SEVERAL_MODELS | TENSORS | BUILDS | INSPECTION | {"threads", "cores", "op_library", "files"},
    releases=r"20\d\d\..*",
    options=(
        _tuning(
            "performance_hint",
            Literal["latency", "throughput"],
            "By default, latency. With throughput, a sample is several requests at once.",
        ),
        _tuning(
            "precision",
            Literal["f32", "bf16", "f16", "auto"],
            "Of floating-point arithmetic. By default the model's own; auto lets the device lower it.",
        ),
        _tuning("streams", _Count, "How many requests the device works on side by side."),
        Option("requests", _Count, "The requests in a sample. By default, as many as the hint calls for."),
        _tuning("dynamic_shapes", bool, "Compile for open shapes, not for the ones that are timed."),
        _tuning(
            "dynamic_quantization",
            Annotated[int, Field(ge=0, le=2**20)],
            "Quantise activations beside compressed weights, in groups of this size. By default, 0: never.",
        ),
        _tuning("device_id", Annotated[int, Field(ge=0, lt=64)], "Which GPU or NPU, as the 1 of GPU.1 does."),
        _tuning("cpu_pinning", bool, "Pin each thread to a core.", backend="cpu"),
        _tuning("hyper_threading", bool, "Use both threads of a core.", backend="cpu"),
        _tuning("flush_denormal", bool, "Flush denormal numbers to zero.", backend="cpu"),
    ),
)
