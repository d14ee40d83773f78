"""Giving a loaded ONNX model its inputs, in the same way for every agent."""

from collections.abc import Mapping

from pydantic import JsonValue

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.results import Caveat
from benchfleet_worker.attempts.agent import Agent, Loaded, Tensor
from benchfleet_worker.inputs.given import Array, match_arrays, read_arrays
from benchfleet_worker.inputs.shapes import Shapes, resolve_shapes
from benchfleet_worker.inputs.values import tensors_for
from benchfleet_worker.runtimes.base import Ready, backend_caveats
from benchfleet_worker.transports.base import Bundle


class Feeder:
    def __init__(self, case: Case, bundles: Mapping[Artifact, Bundle]) -> None:
        self._case = case
        self._given = read_arrays(bundles[case.inputs].folder / case.inputs.entry) if case.inputs else None
        self._arrays: Mapping[str, Array] = {}
        self.tensors: list[Tensor] = []
        """What was last bound."""

    def shapes(self, loaded: Loaded) -> Shapes:
        self._arrays = match_arrays(self._given, loaded.inputs) if self._given else {}
        given = {name: array.shape for name, array in self._arrays.items()}
        return resolve_shapes(loaded.inputs, self._case, given)

    def bind(self, agent: Agent, loaded: Loaded, shapes: Shapes) -> Ready:
        specs, arrays = loaded.inputs, self._arrays
        self.tensors = tensors_for(specs, shapes.inputs, arrays, self._case.seed or 0)
        agent.bind(self.tensors)
        caveats = [*shapes.caveats, *backend_caveats(self._case, loaded)]
        if arrays and (generated := [spec.name for spec in specs if spec.name not in arrays]):
            message = f"The inputs file lacks {', '.join(generated)}, so values were generated."
            caveats.append(Caveat(code="generated_inputs", message=message))
        environment: dict[str, JsonValue] = {
            "shapes": {name: list(shape) for name, shape in shapes.inputs.items()},
            "nodes": loaded.nodes,
            "cpu_fallback_nodes": loaded.cpu_fallback_nodes,
        }
        return Ready(loaded, environment, caveats, inputs_per_run=shapes.batch, items_per_run=shapes.batch)
