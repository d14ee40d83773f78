"""ExecuTorch's spec, and what a .pte file says of its backend. The slots are those of program.fbs."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

from benchfleet_contract.cases import Case
from benchfleet_contract.flatbuffer_files import Table
from benchfleet_contract.onnx_files import CorruptError
from benchfleet_contract.runtimes import BUILDS, INSPECTION, SEVERAL_MODELS, TENSORS, Option, RuntimeSpec

PORTABLE = "portable"
BACKEND_BY_DELEGATE = {"QnnBackend": "qnn", "VulkanBackend": "vulkan", "XnnpackBackend": "xnnpack"}
"""A method with several goes by the first, since XNNPACK is given what an accelerator leaves."""

TENSOR = 5  # In KernelTypes.
NO_CPU_CHECK = (
    "A .pte file holds one backend's program, so there is no CPU run to check it against. "
    "Save PyTorch's inputs and outputs, and give them with --inputs and --expect"
)

_MOST_METHODS, _MOST_DELEGATES, _MOST_INPUTS, _MOST_NAMED = 1000, 100_000, 10_000, 12


def find_method(file: BinaryIO, wanted: object) -> Table:
    """Without a name: `forward`, or the only one. Raises CorruptError, or ValueError for the name."""
    file.seek(4)
    program = Table(file, 0) if file.read(4) == b"ET12" else None
    if program is None or not 0 < program.count(1) <= _MOST_METHODS:
        raise CorruptError
    methods = {plan.text(0): plan for plan in program.tables(1)}
    name = str(wanted) if wanted is not None else "forward" if len(methods) > 1 else next(iter(methods))
    if name not in methods:
        listed = ", ".join(repr(each[:100]) for each in list(methods)[:_MOST_NAMED])
        raise ValueError(f"it has no method {name[:100]!r}. Choose among {listed} with --option method=NAME")
    return methods[name]


def delegates_of(method: Table) -> list[str]:
    if method.count(7) > _MOST_DELEGATES:
        raise CorruptError
    return [delegate.text(0) for delegate in method.tables(7)]


def _has_dynamic_input(method: Table) -> bool:
    values = (method.item(2, at) for at in method.numbers(3, "<i", _MOST_INPUTS))
    return any(each.number(0, "<B") == TENSOR and each.table(1).number(8, "<b") for each in values)


def _namesakes_batch_is_unset(case: Case) -> bool:
    is_open = any("batch" in str(shape[0]).lower() for _, shape in case.namesake_inputs if shape)
    return is_open and not (case.batch_size or case.shapes or case.inputs)


def backend_for(delegates: Collection[str], asked: str | None) -> str:
    """Raises ValueError, rather than let a time stand under another backend's name."""
    if foreign := sorted({*delegates} - BACKEND_BY_DELEGATE.keys()):
        known = ", ".join(SPEC.backends)
        raise ValueError(f"it was lowered for {foreign[0][:100]!r}, which is none of the backends {known}")
    backend = next((name for each, name in BACKEND_BY_DELEGATE.items() if each in delegates), PORTABLE)
    if asked not in (None, backend):
        state = f"was lowered for {backend}" if delegates else f"has no delegate, so its backend is {backend}"
        raise ValueError(f"it {state}, and can't run on {asked}. Leave out the backend, or export it again")
    return backend


def brings_runner(case: Case) -> bool:
    """Its `runtime_library` is a wheel, or else a build of executor_runner."""
    return bool(case.runtime_library and not case.runtime_library.entry.lower().endswith(".whl"))


class ExecuTorchSpec(RuntimeSpec):
    def check(self, case: Case) -> None:
        if case.runtime_version and case.runtime_version.split(".")[:2] < ["1", "1"]:
            raise ValueError(f"executorch {case.runtime_version} is too old: its API is driven from 1.1 on")
        if brings_runner(case) and (case.stages or case.concurrency):
            raise ValueError("executor_runner runs one method at a time, so it has no stages or concurrency")

    def brings_code(self, case: Case) -> bool:
        """A QNN binary is a program for the NPU, and a Vulkan graph may hold shaders."""
        return case.backend in ("qnn", "vulkan")

    def read_model(self, entry: str, files: Mapping[str, Path]) -> Callable[[Case], Case]:
        @cache
        def described(name: object) -> tuple[Sequence[str], bool]:
            with files[entry].open("rb") as file:
                method = find_method(file, name)
                return delegates_of(method), _has_dynamic_input(method)

        def settled(case: Case) -> Case:
            with suppress(CorruptError):  # The runtime will say what is wrong with it.
                delegates, is_dynamic = described(case.options.get("method"))
                update: dict[str, object] = {"backend": (backend := backend_for(delegates, case.backend))}
                if backend not in self.library_backends:
                    update["backend_libraries"] = ()
                if is_dynamic and _namesakes_batch_is_unset(case):  # Theirs is then 1, and not a bound.
                    update["batch_size"] = 1
                return case.model_copy(update=update)
            return case

        return settled


SPEC = ExecuTorchSpec(
    name="executorch",
    worker="benchfleet_worker.runtimes.executorch:ExecuTorch",
    backends=("xnnpack", PORTABLE, "vulkan", "qnn"),
    file_types=(".pte",),
    library_backends=("qnn",),
    backend_is_in_model=True,
    program="executor_runner",
    settings=SEVERAL_MODELS | TENSORS | BUILDS | INSPECTION | {"threads", "cores", "weights"},
    instead={"check": NO_CPU_CHECK},
    options=(Option("method", str, "The method to time. By default `forward`, or the only one."),),
)
