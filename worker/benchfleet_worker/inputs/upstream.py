"""What a pipeline's stage takes from the outputs of the stages before it, and from its own."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from benchfleet_contract.cases import SOLE_INPUT, Case, Stage
from benchfleet_worker.answers.comparison import to_array
from benchfleet_worker.attempts.agent import InputSpec, Output
from benchfleet_worker.faults import JobFault
from benchfleet_worker.inputs.given import Array, fits
from benchfleet_worker.inputs.shapes import input_fault, spell

_MOST_NAMED = 12


class Source(NamedTuple):
    stage: str
    output: Output

    def __str__(self) -> str:
        return f"{self.stage}.{self.output.name}"


class Upstream:
    """`earlier` holds each earlier stage's outputs, in the stages' order."""

    def __init__(self, stage: Stage, earlier: Mapping[str, Sequence[Output]]) -> None:
        self._stage, self._earlier = stage, earlier
        self._specs: Sequence[InputSpec] = ()
        self.fed: dict[str, Source] = {}
        """By the input's name."""
        self.applied: set[str] = set()
        """The names of the inputs and dimensions that it has."""

    def sources(self, inputs: Collection[str]) -> dict[str, Source]:
        """The latest output of the name that `feeds` gives each, or else of its own."""
        outputs = _by_name(self._earlier)
        found = {name: outputs.get(self._stage.feeds.get(name, name)) or outputs.get(name) for name in inputs}
        return {name: source for name, source in found.items() if source}

    def fit(
        self, specs: Sequence[InputSpec], case: Case, given: Collection[str]
    ) -> tuple[Case, dict[str, Array]]:
        """The case without the whole pipeline's settings that don't apply here, and what is fed."""
        stage, self._specs, by_name = self._stage, specs, {spec.name: spec for spec in specs}
        if unknown := sorted(stage.feeds.keys() - by_name.keys()):
            raise input_fault(f"feeds names the input {unknown[0]!r}, which the model lacks", specs)
        if stage.repeat == 1:  # Then none can be its own, which are not known yet.
            _require_known(stage.feeds.values(), _by_name(self._earlier))
        own = {*given, *stage.input_values}
        self.fed = self.sources([name for name in by_name if name not in own])
        for name, source in self.fed.items():
            self._require_fit(by_name[name], source)
            shape = stage.shapes.get(name) or (stage.shapes.get(SOLE_INPUT) if len(specs) == 1 else None)
            if shape and shape not in (source.output.shape, (1, *source.output.shape)):
                raise JobFault(f"{name} is given the shape {spell(shape)}, but {_described(source)}")
        dims = {dim for spec in specs for dim in spec.shape or () if isinstance(dim, str)}
        self.applied = {*dims, *by_name}
        dims -= {dim for name in self.fed for dim in by_name[name].shape or ()}
        free = {*by_name, SOLE_INPUT} - self.fed.keys()
        is_rebatched = any(each.output.shape[:1] != (case.batch_size,) for each in self.fed.values())
        kept = {
            "dims": {k: v for k, v in case.dims.items() if k in dims} | stage.dims,
            "shapes": {
                k: v for k, v in case.shapes.items() if k in free or k in stage.shapes.keys() - by_name
            },
            "input_values": {k: v for k, v in case.input_values.items() if k in free} | stage.input_values,
            "batch_size": stage.batch_size if is_rebatched else case.batch_size,
        }
        return case.model_copy(update=kept), {name: to_array(each.output) for name, each in self.fed.items()}

    def fed_back(self, outputs: Sequence[Output]) -> dict[str, Source]:
        """What each repeat takes from the last. Raises if an entry of `feeds` has found no output."""
        stage, own = self._stage, _by_name({self._stage.name: outputs})
        _require_known(stage.feeds.values(), _by_name(self._earlier) | own)
        found = {}
        for spec in self._specs if stage.repeat > 1 else ():
            if source := own.get(stage.feeds.get(spec.name, spec.name)):
                self._require_fit(spec, source)
                found[spec.name] = source
        return found

    def _require_fit(self, spec: InputSpec, source: Source) -> None:
        output = source.output
        if output.dtype is None or spec.sequence:
            problem = f"{source} can't feed the input {spec.name}, since only tensors are passed on"
        elif output.dtype != spec.dtype or not fits(np.broadcast_to(0, output.shape), spec.shape):
            problem = f"The input {spec.name} is {spec.dtype}{spell(spec.shape)}, but {_described(source)}"
        elif output.quantization != spec.quantization:
            problem = f"{source} and the input {spec.name} are quantised with different scales or zero points"
        else:
            return
        raise JobFault(
            f"{problem}. If they only share a name, give it another source under feeds, or a value."
        )


def _by_name(stages: Mapping[str, Sequence[Output]]) -> dict[str, Source]:
    """Each both as NAME and as STAGE.NAME."""
    sources = [Source(stage, output) for stage, outputs in stages.items() for output in outputs]
    return {str(each): each for each in sources} | {each.output.name: each for each in sources}


def _require_known(names: Iterable[str], outputs: Mapping[str, Source]) -> None:
    if unknown := [name for name in names if name not in outputs]:
        known = list(dict.fromkeys(map(str, outputs.values())))
        listed = ", ".join(known[:_MOST_NAMED]) + ", ..." * bool(known[_MOST_NAMED:])
        raise JobFault(f"feeds names the output {unknown[0]!r}, but those so far are: {listed or 'none'}.")


def _described(source: Source) -> str:
    output = source.output
    return (
        f"the output {output.name} of {source.stage}, which feeds it, is {output.dtype}{spell(output.shape)}"
    )
