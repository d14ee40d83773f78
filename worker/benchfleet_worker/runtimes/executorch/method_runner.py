"""Runs a .pte file's method. Its agent is told the signature, which ExecuTorch's API gives only in part."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import SOLE_INPUT, Case
from benchfleet_contract.profiles import OperatorTime
from benchfleet_contract.results import Caveat
from benchfleet_contract.runtimes.executorch import PORTABLE
from benchfleet_worker.answers.traces import listed_times
from benchfleet_worker.attempts.agent import Agent, InputSpec
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.faults import JobFault
from benchfleet_worker.inputs.dimensions import names_a_batch
from benchfleet_worker.inputs.given import read_arrays
from benchfleet_worker.inputs.shapes import input_fault
from benchfleet_worker.runtimes.base import Ready
from benchfleet_worker.runtimes.executorch.program import Method, TensorInput, profiled_runs, read_method
from benchfleet_worker.runtimes.launch import ModelRunner
from benchfleet_worker.transports.base import Bundle

_UNDELEGATED = (
    "Nothing in this file is delegated, so it runs on ExecuTorch's fallback kernels, which can be a hundred "
    "times slower. Lower it with a partitioner, such as XnnpackPartitioner."
)


class MethodRunner(ModelRunner):
    def __init__(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> None:
        def saved_names(artifact: Artifact | None) -> list[str]:
            return list(read_arrays(bundles[artifact].folder / artifact.entry)) if artifact else []

        self.method = method = read_method(bundles[case.model].folder / case.model.entry, case)
        if method and method.has_external_data and not case.weights:
            raise JobFault(f"{case.model.entry} keeps its weights in a .ptd file. Give that with --weights.")
        super().__init__(case, device, bundles, home)
        self.bundles += [bundles[case.weights]] if case.weights else []
        saved, count = saved_names(case.inputs), len(method.tensors) if method else 0
        named = {*saved, *case.shapes, *case.input_values} - {SOLE_INPUT}
        self._inputs = _names("input", count, list(named) if count == 1 else saved)
        self._outputs = _names("output", method.outputs if method else 0, saved_names(case.expect))
        self._shaped = {*saved, *case.shapes, *self._inputs * (SOLE_INPUT in case.shapes)}

    def request(self, folders: Sequence[str]) -> dict[str, object]:
        request = super().request(folders)
        if self.case.weights:
            request["weights"] = f"{folders[-1]}/{self.case.weights.entry}"
        if method := self.method:
            arguments = [
                {"dim_order": each.dim_order} if isinstance(each, TensorInput) else {"value": each}
                for each in method.arguments
            ]
            request["method"] = {
                "name": method.name,
                "delegates": method.delegates,
                "arguments": arguments,
                "outputs": self._outputs,
            }
        return request

    def load_and_bind(self, agent: Agent, request: dict[str, object]) -> Ready:
        loaded, method = agent.load(request), self.method
        if method is None:
            raise JobFault(f"{self.case.model.entry} is damaged: its method's signature can't be read")
        tensors = dict(zip(self._inputs, method.tensors, strict=True))
        specs = [self._spec(name, tensor) for name, tensor in tensors.items()]
        loaded = loaded.model_copy(update={"inputs": specs, **_node_counts(method)})
        shapes = self.feeder.shapes(loaded)
        for name, shape in shapes.inputs.items():
            if any(size > most for size, most in zip(shape, tensors[name].shape, strict=True)):
                bound = list(tensors[name].shape)
                raise input_fault(
                    f"{name} can't be {list(shape)}: it was exported for at most {bound}", specs
                )
        ready = self.recorded(self.feeder.bind(agent, loaded, shapes))
        ready.environment.update(method=method.name, delegated_share=_delegated_share(method))
        return replace(ready, caveats=[*ready.caveats, *self._caveats(tensors, specs)])

    def operator_times(self, trace: bytes) -> list[OperatorTime]:
        return listed_times(json.dumps(profiled_runs(trace, self.case.backend or PORTABLE)).encode())

    def _spec(self, name: str, tensor: TensorInput) -> InputSpec:
        """A dynamic input keeps its upper bound wherever the case doesn't size it."""
        shape: tuple[int | str | None, ...] = tensor.shape
        batch = next(filter(names_a_batch, self.case.dims), "batch" if self.case.batch_size else None)
        if tensor.is_dynamic and shape and name in self._shaped:
            shape = (batch, *[None] * (len(shape) - 1))
        elif tensor.is_dynamic and shape and batch:
            shape = (batch, *shape[1:])
        return InputSpec(name=name, dtype=tensor.dtype, shape=shape)

    def _caveats(self, tensors: Mapping[str, TensorInput], specs: Collection[InputSpec]) -> list[Caveat]:
        caveats = [Caveat(code="undelegated", message=_UNDELEGATED)] if self.case.backend == PORTABLE else []
        unsized = [s for s in specs if tensors[s.name].is_dynamic and s.shape == tensors[s.name].shape]
        if unsized:
            listed = ", ".join(f"{spec.name} {list(spec.shape or ())}" for spec in unsized[:12])
            message = f"Dynamic inputs ran at their largest: {listed}. Set --batch-size or --shape."
            caveats.append(Caveat(code="defaulted_dims", message=message))
        return caveats


def _names(noun: str, count: int, given: list[str]) -> list[str]:
    """The file names none. A whole set of the user's names is taken in order, as another format has them."""
    own = [f"{noun}_{index}" for index in range(count)]
    return given if len(given) == count and not {*own} & {*given} else own


def _node_counts(method: Method) -> dict[str, int | None]:
    return {
        "nodes": None if method.delegated_nodes is None else method.delegated_nodes + method.other_nodes,
        "cpu_fallback_nodes": method.other_nodes if method.delegates else None,
    }


def _delegated_share(method: Method) -> float | None:
    if method.delegated_nodes is None:
        return None if method.other_nodes else 1.0
    return round(method.delegated_nodes / max(method.delegated_nodes + method.other_nodes, 1), 4)
