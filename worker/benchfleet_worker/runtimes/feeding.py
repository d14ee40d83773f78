"""Giving a loaded model its inputs, in the same way for every runtime and agent."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from pydantic import JsonValue

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.results import QUANTISED, Caveat
from benchfleet_worker.attempts.agent import Agent, InputSpec, Loaded, Quantization, Tensor
from benchfleet_worker.inputs.converting import in_terms_of, in_type_of, real_values
from benchfleet_worker.inputs.deciding import decide
from benchfleet_worker.inputs.dimensions import sizes_in_metadata
from benchfleet_worker.inputs.flow import Flow, read_flow
from benchfleet_worker.inputs.given import Array, example_files, match_arrays, match_values, read_arrays
from benchfleet_worker.inputs.graph import Graph, Model
from benchfleet_worker.inputs.namesakes import with_namesakes_names
from benchfleet_worker.inputs.sequences import Spread, spread_sequences
from benchfleet_worker.inputs.shapes import Shape, Shapes, lack_fault, resolve_shapes
from benchfleet_worker.inputs.upstream import Upstream
from benchfleet_worker.inputs.values import decoded, tensors_for, varied_values
from benchfleet_worker.runtimes.base import Ready, backend_caveats
from benchfleet_worker.runtimes.folding import refuse_folded
from benchfleet_worker.transports.base import Bundle

_MOST_NAMED = 12
_QUANTISED_OPERATOR = re.compile(r"[Qq]uantize|^Q[A-Z]|Integer|NBits|Bnb4")
# By their numbers in TensorProto.DataType, and by their names as inputs.
_FLOATS = {1: "f32", 10: "f16", 16: "bf16", "float32": "f32", "float16": "f16", "bfloat16": "bf16"}
_IF_IT_FAILS = "The values of {} were generated. Give real ones with --input NAME=VALUE or --inputs FILE.npz."


@dataclass(frozen=True)
class Example:
    """One of the sets of inputs that a model is scored on."""

    arrays: Mapping[str, Array]
    shapes: Mapping[str, Shape] | None = None
    """For a reference, those of all its inputs. The values that `arrays` lacks are then varied."""
    number: int = 0


class Feeder:
    def __init__(self, case: Case, bundles: Mapping[Artifact, Bundle], is_onnx: bool = True) -> None:
        """An ONNX model's graph also tells which sizes and values decide its work."""
        self._case = case
        self._given = read_arrays(example_files(case.inputs, bundles)[0]) if case.inputs else None
        model = bundles[case.model]
        self._model = model.folder / case.model.entry
        self._flow = partial(read_flow, self._model, model.key) if is_onnx else partial(Flow, Model())
        self._spread = Spread([], case, {}, {})
        self._arrays: dict[str, Array] = {}
        self._generated: list[str] = []
        self.tensors: list[Tensor] = []
        """What was last bound."""
        self._users_own: Mapping[str, Array] = {}
        self._seed = case.seed or 0
        self.scales: dict[str, Quantization] = {}
        """Those that an ONNX graph gives its inputs and outputs, which no runtime reports."""
        self.loaded: Loaded | None = None
        self.upstream: Upstream | None = None
        self.example: Callable[[Sequence[InputSpec]], Example] | None = None
        """What to feed in place of the case's inputs."""
        self.as_bound: Callable[[list[Tensor]], list[Tensor]] = list
        """For a runtime whose own shapes are not those that users write."""

    @property
    def specs(self) -> Sequence[InputSpec]:
        """With a sequence's items in its place."""
        return self._spread.specs

    def shapes(self, loaded: Loaded) -> Shapes:
        """Also settles the values, and refuses a run whose work a made-up size or value would decide."""
        self.loaded, case = loaded, self._case
        example = self.example(loaded.inputs) if self.example else Example(self._given or {})
        inputs: Sequence[InputSpec] = loaded.inputs
        if case.namesake_inputs:
            inputs, case = with_namesakes_names(inputs, case)
        if self.upstream:
            case, fed = self.upstream.fit(inputs, case, example.arrays)
            example = Example({**example.arrays, **fed})
        if example.shapes is not None:
            case = case.model_copy(update={"shapes": example.shapes})
        self._spread = spread_sequences(inputs, case, example.arrays, self._model)
        flow = self._flow()
        if is_scored := bool(self.example or case.reference):
            self.scales = {k: Quantization(scale=s, zero_point=z) for k, (s, z) in flow.edge_scales().items()}
            for at, spec in enumerate(self._spread.specs):
                if spec.name in self.scales:
                    self._spread.specs[at] = spec.model_copy(update={"quantization": self.scales[spec.name]})
        specs, case, arrays, _ = self._spread
        usual = sizes_in_metadata(flow.metadata) | self._case.usual_sizes
        case = case.model_copy(update={"usual_sizes": usual})
        if is_scored:  # One file then serves every format and precision.
            real = in_terms_of(arrays, specs)
            converted = {each.name: in_type_of(real[each.name], each) for each in specs if each.name in real}
            saved = match_arrays(real | converted, specs)
        else:
            saved = real = match_arrays(arrays, specs)
        time_axes = flow.time_axes({spec.name: len(spec.shape or ()) for spec in specs})
        shapes = resolve_shapes(specs, case, {name: array.shape for name, array in saved.items()}, time_axes)
        given = saved | match_values(case.input_values, specs, shapes.inputs)
        decided = decide(specs, shapes, given, flow)
        if lacks := [*shapes.lacks, *decided.lacks]:
            raise lack_fault(lacks, specs)
        self._arrays, self._users_own = (
            given | decided.values,
            real | {k: given[k] for k in case.input_values},
        )
        if example.shapes is not None:
            rows, self._seed = flow.table_rows(), (case.seed or 0) + example.number
            free = [each for each in specs if each.name not in given]
            free = [each for each in free if each.name not in decided.values or each.name in rows]
            self._arrays |= varied_values(free, shapes.inputs, rows, [case.seed or 0, example.number])
        self._generated = [spec.name for spec in specs if spec.name not in given]
        return shapes

    def given_values(self, shapes: Mapping[str, Shape]) -> dict[str, Array]:
        """The real values of the inputs that the user gave, before any rounding to the model's types."""
        found = {}
        for spec in (each for each in self.specs if each.name in self._users_own):
            values, shape = self._users_own[spec.name], shapes[spec.name]
            found[spec.name] = real_values(
                values if values.shape == shape else np.resize(values, shape), spec.quantization
            )
        return found

    def bound_values(self) -> dict[str, Array]:
        """The real values of `tensors`."""
        pairs = zip(self.specs, self.tensors, strict=True)
        return {spec.name: real_values(decoded(tensor), spec.quantization) for spec, tensor in pairs}

    def bind(self, agent: Agent | None, loaded: Loaded, shapes: Shapes) -> Ready:
        """Without an agent, `tensors` are only made, for a program that reads them from files."""
        refuse_folded(self._flow().graph, loaded, self._case)
        tensors = tensors_for(self._spread.specs, shapes.inputs, self._arrays, self._seed)
        self.tensors = [replace(each, name=self._spread.owners.get(each.name, each.name)) for each in tensors]
        generated = ", ".join(self._generated[:_MOST_NAMED]) + (
            ", ..." if self._generated[_MOST_NAMED:] else ""
        )
        if agent:
            agent.bind(self.as_bound(self.tensors), _IF_IT_FAILS.format(generated) if generated else "")
        caveats = [*shapes.caveats, *backend_caveats(self._case, loaded)]
        if self._given and generated:
            message = f"The inputs file lacks {generated}, so values were generated."
            caveats.append(Caveat(code="generated_inputs", message=message))
        environment: dict[str, JsonValue] = {
            "shapes": {name: list(shape) for name, shape in shapes.inputs.items()},
            "nodes": loaded.nodes,
            "cpu_fallback_nodes": loaded.cpu_fallback_nodes,
        }
        if precision := _model_precision(self._flow().graph, loaded):
            environment["model_precision"] = precision
        return Ready(loaded, environment, caveats, inputs_per_run=shapes.batch, items_per_run=shapes.batch)


def _model_precision(graph: Graph, loaded: Loaded) -> str | None:
    """By its operators, else its largest weights, else its inputs."""
    if loaded.environment.get("quantized") or any(
        _QUANTISED_OPERATOR.search(node.op) for node in graph.nodes
    ):
        return QUANTISED
    weights = sorted(graph.constants.values(), key=lambda each: -math.prod(each.dims))
    types = [*(each.data_type for each in weights), *(spec.dtype for spec in loaded.inputs)]
    return next((_FLOATS[each] for each in types if each in _FLOATS), None)
