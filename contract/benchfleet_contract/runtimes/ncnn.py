"""ncnn's spec."""

from datetime import date
from typing import Annotated

from pydantic import Field

from benchfleet_contract.cases import Case
from benchfleet_contract.runtimes import BUILDS, SEVERAL_MODELS, Option, RuntimeSpec

_SCORING = {"reference", "inputs"}


class NcnnSpec(RuntimeSpec):
    def check(self, case: Case) -> None:
        if "powersave" in case.options and case.cores is not None:
            raise ValueError("powersave and cores both choose cores; give one of them")
        if not all(map(all, case.shapes.values())):
            raise ValueError("ncnn has no empty tensors, so a shape can't hold a 0")
        if case.batch_size not in (None, 1):
            raise ValueError(f"ncnn runs one input at a time, so the batch must be 1, not {case.batch_size}")

    def brings_code(self, case: Case) -> bool:
        return False

    def release(self, version: str) -> str:
        """Its tags are the date alone."""
        return f"1.0.{version}" if version.isdecimal() else super().release(version)

    def is_release(self, pinned: str, found: str) -> bool:
        """A release's builds are each named after their day, and midnight can fall between them."""
        try:
            first, second = (date.fromisoformat(each.removeprefix("1.0.")) for each in (pinned, found))
        except ValueError:
            return super().is_release(pinned, found)
        return abs(first - second).days <= 1


def _option(name: str, kind: object, about: str, backend: str | None = None) -> Option:
    return Option(name, kind, about, same_work=True, key=name, backend=backend)


SPEC = NcnnSpec(
    name="ncnn",
    worker="benchfleet_worker.runtimes.ncnn:Ncnn",
    backends=("cpu", "vulkan"),
    file_types=(".param",),
    settings=SEVERAL_MODELS
    | BUILDS
    | {"threads", "batch_size", "shapes", "cores", "agent", "weights"}
    | _SCORING,
    only_when_scored=frozenset({"inputs"}),
    reference_options={"fp16": False},
    warmup_runs={"cpu": 8, "vulkan": 10},
    releases=r"(1\.0\.)?\d{8}",
    options=(
        _option(
            "powersave", Annotated[int, Field(ge=0, le=2)], "0 for all cores, 1 for little ones, 2 for big."
        ),
        _option(
            "gpu", Annotated[int, Field(ge=0, lt=64)], "The Vulkan device. It implies that backend.", "vulkan"
        ),
        _option("fp16", bool, "Half-precision storage and arithmetic."),
        _option("int8", bool, "8-bit storage and arithmetic."),
        _option("winograd", bool, "Winograd convolution."),
        _option("sgemm", bool, "Convolution as a matrix product."),
        _option("packing", bool, "The packed layout for SIMD."),
    ),
)
