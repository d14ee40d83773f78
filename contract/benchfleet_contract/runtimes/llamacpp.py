"""llama.cpp's spec."""

import math
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from benchfleet_contract.cases import Case
from benchfleet_contract.runtimes import BUILDS, Option
from benchfleet_contract.runtimes.language import TOKEN_OPTIONS, LanguageSpec, Tokens

CacheType = Literal["f16", "bf16", "q8_0", "q4_0", "q4_1", "q5_0", "q5_1", "iq4_nl"]
_Count = Annotated[int, Field(ge=1, lt=2**24)]
_PART = re.compile(r"(.+)-([0-9]{5})-of-([0-9]{5})\.gguf")


class LlamaCppSpec(LanguageSpec):
    def check(self, case: Case) -> None:
        super().check(case)
        if (part := _PART.fullmatch(case.model.entry)) and int(part[2]) != 1:
            raise ValueError(f"a split model is known by its first part, {part[1]}-00001-of-{part[3]}.gguf")
        if case.runtime_version and not re.fullmatch("b?[0-9]+", case.runtime_version):
            raise ValueError(f"llama.cpp's releases are builds such as b9222, not {case.runtime_version}")
        if case.backend == "cpu" and case.options.get("gpu_layers"):
            raise ValueError("gpu_layers needs a GPU's backend, and the cpu backend uses none")
        if case.backend not in (None, "cpu") and case.options.get("gpu_layers") == 0:
            raise ValueError(f"with gpu_layers 0, {case.backend} would take no layer; use the cpu backend")

    def checked(self, case: Case) -> Case:
        """9222 and b9222 are one series."""
        case = super().checked(case)
        pinned = case.runtime_version
        return case.model_copy(update={"runtime_version": self.release(pinned)}) if pinned else case

    def external_data(self, entry: str, file: Path) -> list[str]:
        if not (part := _PART.fullmatch(entry)) or int(part[2]) != 1:
            return []
        return [f"{part[1]}-{number:05}-of-{part[3]}.gguf" for number in range(2, int(part[3]) + 1)]

    def read_model(self, entry: str, files: Mapping[str, Path]) -> Callable[[Case], Case]:
        """llama-bench itself would run past the context. Of a damaged file, it tells the fault."""
        from benchfleet_contract.gguf_files import architecture_settings

        length = architecture_settings(files[entry]).get("context_length") if entry in files else None
        context = int(length) if isinstance(length, float) and 0 < length < math.inf else None

        def within_context(case: Case) -> Case:
            if context and (reason := Tokens.of(case).past(context)):
                raise ValueError(reason)
            return case

        return within_context

    def brings_code(self, case: Case) -> bool:
        return False

    def release(self, version: str) -> str:
        return f"b{version.removeprefix('b')}"

    def is_release(self, pinned: str, found: str) -> bool:
        return self.release(pinned) == found


def _option(name: str, kind: object, about: str) -> Option:
    return Option(name, kind, about, same_work=True)


SPEC = LlamaCppSpec(
    name="llamacpp",
    worker="benchfleet_worker.runtimes.llamacpp:LlamaCpp",
    backends=("cpu", "cuda", "vulkan", "opencl"),
    file_types=(".gguf",),
    settings=BUILDS | {"threads", "cores"},
    releases=r"b[0-9]+|[0-9]{4,5}",
    program="llama-bench",
    plug_ins="libggml-*.so",
    options=(
        *TOKEN_OPTIONS,
        _option("n_batch", _Count, "The most tokens of a prompt in one call; by default, 2048."),
        _option("n_ubatch", _Count, "The most tokens that are computed together; by default, 512."),
        _option(
            "gpu_layers", Annotated[int, Field(ge=0, lt=2**16)], "The layers on the GPU; by default, all."
        ),
        _option("flash_attn", bool, "Flash attention; by default, as the build has it."),
        _option("type_k", CacheType, "The type of the cache's keys; by default, f16."),
        _option("type_v", CacheType, "The type of its values. A quantised one needs flash_attn."),
        _option("mmap", bool, "Map the weights from their file; on by default."),
    ),
)
