"""A method's inputs and outputs as a case names and sizes them. ExecuTorch's API tells only part of this."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import SOLE_INPUT, Case
from benchfleet_contract.results import Caveat
from benchfleet_contract.runtimes.executorch import NO_CPU_CHECK
from benchfleet_worker.attempts.agent import Agent, InputSpec, Loaded
from benchfleet_worker.faults import JobFault
from benchfleet_worker.inputs.dimensions import names_a_batch
from benchfleet_worker.inputs.given import counterparts, example_files, read_arrays
from benchfleet_worker.inputs.namesakes import layout
from benchfleet_worker.inputs.shapes import Shape, input_fault
from benchfleet_worker.runtimes.base import Ready
from benchfleet_worker.runtimes.executorch.program import Method, TensorSpec, read_method
from benchfleet_worker.runtimes.feeding import Feeder
from benchfleet_worker.transports.base import Bundle

_UNDELEGATED = (
    "Nothing in this file is delegated, so it runs on ExecuTorch's fallback kernels, which can be a hundred "
    "times slower. Lower it with a partitioner, such as XnnpackPartitioner."
)


class Signature:
    def __init__(self, method: Method, case: Case, bundles: Mapping[Artifact, Bundle]) -> None:
        def saved_names(artifact: Artifact | None, tensors: Sequence[TensorSpec | None]) -> list[str]:
            """In the method's order where their shapes tell it, or else in the file's."""
            arrays = read_arrays(example_files(artifact, bundles)[0]) if artifact else {}
            shapes = {f"{at:09}": each.shape if each else None for at, each in enumerate(tensors)}
            places = counterparts(arrays, shapes, in_order=False)
            return sorted(arrays, key=lambda name: places.get(name, ""))

        if method.has_external_data and not case.weights:
            raise JobFault(f"{case.model.entry} keeps its weights in a .ptd file. Give that with --weights.")
        self.method, self._case = method, case
        saved, count = saved_names(case.inputs, method.tensors), len(method.tensors)
        named = {*saved, *case.shapes, *case.input_values} - {SOLE_INPUT}
        theirs = dict(case.namesake_inputs)
        is_twin = len(theirs) == count and all(
            layout(shape, each.shape) is not None
            for shape, each in zip(theirs.values(), method.tensors, strict=True)
        )
        given = list(named) if count == 1 else saved
        names = _names("input", count, [*theirs] if is_twin and named <= {*theirs} else given)
        self.inputs = dict(zip(names, method.tensors, strict=True))
        self.outputs = _names("output", len(method.outputs), saved_names(case.expect, method.outputs))
        self._shaped = {*saved, *case.shapes, *names * (SOLE_INPUT in case.shapes)}

    def feed(self, feeder: Feeder, agent: Agent | None, loaded: Loaded) -> Ready:
        if feeder.example:  # It gives every input's shape.
            self._shaped = {*self.inputs}
        if feeder.upstream:
            self._shaped |= feeder.upstream.sources(self.inputs).keys()
        method, specs = self.method, [self._spec(name, tensor) for name, tensor in self.inputs.items()]
        loaded = loaded.model_copy(update={"inputs": specs, **_node_counts(method)})
        shapes = feeder.shapes(loaded)
        for name, shape in shapes.inputs.items():
            bound = list(self.inputs[name].shape)
            if any(size > most for size, most in zip(shape, bound, strict=True)):
                problem = f"{name} can't be {list(shape)}: it was exported for at most {bound}"
                raise input_fault(problem, specs)
        ready = feeder.bind(agent, loaded, shapes)
        ready.environment.update(method=method.name, delegated_share=_delegated_share(method))
        if method.precision:
            ready.environment["model_precision"] = method.precision
        return replace(ready, caveats=[*ready.caveats, *self._caveats(shapes.inputs)])

    def _spec(self, name: str, tensor: TensorSpec) -> InputSpec:
        """A dynamic input keeps its upper bound wherever the case doesn't size it."""
        shape: tuple[int | str | None, ...] = tensor.shape
        batch = next(filter(names_a_batch, self._case.dims), "batch" if self._case.batch_size else None)
        if tensor.is_dynamic and shape:
            lent = dict(enumerate(dict(self._case.namesake_inputs).get(name, ())))
            sized = {at for at, dim in lent.items() if dim in self._case.dims} | ({0} if batch else set())
            if name in self._shaped:
                sized = {at for at, size in enumerate(shape) if lent.get(at) != size}
            free = (batch, *[None] * (len(shape) - 1))
            shape = tuple(
                dim if at in sized - tensor.fixed_axes else shape[at] for at, dim in enumerate(free)
            )
        return InputSpec(name=name, dtype=tensor.dtype, shape=shape)

    def _caveats(self, shapes: Mapping[str, Shape]) -> Iterator[Caveat]:
        if not self.method.delegates:
            yield Caveat(code="undelegated", message=_UNDELEGATED)
        if self._case.check:
            yield Caveat(code="unchecked", message=f"{NO_CPU_CHECK}.")
        dynamic = {name: tensor for name, tensor in self.inputs.items() if tensor.is_dynamic}
        if unsized := [name for name, each in dynamic.items() if self._spec(name, each).shape == each.shape]:
            listed = ", ".join(f"{name} {list(shapes[name])}" for name in unsized[:12])
            message = f"Dynamic inputs ran at their largest: {listed}. Set --batch-size or --shape."
            yield Caveat(code="defaulted_dims", message=message)


def read_signature(case: Case, bundles: Mapping[Artifact, Bundle]) -> Signature | None:
    """None for a damaged file, whose fault the runtime can tell."""
    method = read_method(bundles[case.model].folder / case.model.entry, case)
    return Signature(method, case, bundles) if method else None


def unreadable(case: Case) -> JobFault:
    """For a damaged file that the runtime has loaded all the same."""
    return JobFault(f"{case.model.entry} is damaged: its method's signature can't be read")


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
