"""The accuracy pass: the case's outputs against its reference's, on the same inputs, in fresh processes."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from benchfleet_contract.accuracy import ACCURACY, ACCURACY_BASIS, Accuracy
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.results import Caveat, Measurement
from benchfleet_worker.answers.asking import Asker, feeder_of
from benchfleet_worker.answers.reference import Answered, Reference, on_example, pair_tensors
from benchfleet_worker.answers.scores import Tally, worst
from benchfleet_worker.attempts.context import AttemptContext
from benchfleet_worker.faults import JobFault
from benchfleet_worker.inputs.converting import hides_its_layout, is_transposed, laid_out
from benchfleet_worker.inputs.given import Array
from benchfleet_worker.inputs.shapes import Shape, spell
from benchfleet_worker.runtimes.base import Runner
from benchfleet_worker.runtimes.feeding import Example
from benchfleet_worker.transports.base import Bundle

_MOST_NAMED = 12
_SHORT_HASH = 12
_MOST_LOST_IN_INPUTS = 0.01  # Of an input's power: 20 dB.


@dataclass(frozen=True)
class Scored:
    accuracy: Accuracy
    caveats: list[Caveat]

    def onto(self, run: Measurement) -> Measurement:
        found = self.accuracy
        reference, inputs = (each[:_SHORT_HASH] for each in (found.reference_sha256, found.inputs_sha256))
        recorded = {ACCURACY: found.model_dump(), ACCURACY_BASIS: f"{reference} on the inputs {inputs}"}
        return run.model_copy(
            update={
                "metrics": worst(found.outputs.values()) | run.metrics,
                "environment": run.environment | recorded,
                "caveats": [*run.caveats, *self.caveats],
            }
        )


def score(context: AttemptContext, timed: Runner, bundles: Mapping[Artifact, Bundle]) -> Scored:
    """Call it once `timed` has measured, and its agent is closed."""
    case = context.case
    reference = Reference(context, bundles, feeder_of(timed, case))
    summary, scoring = reference.summary, _Scoring(reference)
    context.announce("measuring", f"scoring {summary.examples:,} examples against the reference")
    alone = case.model_copy(update={"concurrency": None})
    with closing(Asker(context, alone, context.held.device, bundles)) as asker:
        for answered in reference:
            with on_example(answered.file):
                scoring.add(asker, answered)
    model = reference.case.model
    accuracy = Accuracy(
        reference=model.public().source,
        reference_sha256=model.digest,
        reference_runtime=f"{reference.case.runtime} {summary.runtime_version or ''}".strip(),
        inputs=case.inputs.entry if case.inputs else None,
        inputs_sha256=summary.inputs_sha256,
        examples=summary.examples,
        generated=summary.generated,
        outputs={name: tally.figures() for name, tally in scoring.tallies.items()},
    )
    return Scored(accuracy, [*scoring.caveats(accuracy)])


@dataclass
class _Scoring:
    reference: Reference
    tallies: dict[str, Tally] = field(default_factory=dict)
    _names: dict[str, str] = field(default_factory=dict)
    _by_position: dict[str, str] = field(default_factory=dict)
    _unscored: list[str] = field(default_factory=list)
    _quantised: dict[str, list[float]] = field(default_factory=dict)
    """Each such input's power, and that of what quantising it changed."""

    def add(self, asker: Asker, answered: Answered) -> None:
        outputs = asker.ask(lambda specs: Example(answered.inputs))
        numbers = {name: each for name, each in outputs.items() if each is not None}
        if not self._names:
            self._pair(numbers, answered.outputs)
            self._unscored = [name for name in outputs if name not in self._names]
        for name, own in self._names.items():
            expected = answered.outputs[own]
            actual = laid_out(numbers[name], expected.shape, f"The output {name}", f"the reference's {own}")
            if (actual.dtype.kind == "f") != (expected.dtype.kind == "f") and not _are_flags(
                actual, expected
            ):
                raise JobFault(
                    f"The output {name} is {actual.dtype} and the reference's {own} is {expected.dtype}, "
                    "with no scale and zero point to convert it by"
                )
            self.tallies[name].add(actual, expected)
        if quantised := [spec.name for spec in asker.feeder.specs if spec.quantization]:
            fed = asker.feeder.bound_values()
            for name in (name for name in quantised if answered.inputs[name].dtype.kind == "f"):
                real, powers = (
                    answered.inputs[name].astype(np.float64),
                    self._quantised.setdefault(name, [0, 0]),
                )
                powers[0] += float(np.sum(real**2))
                powers[1] += float(np.sum((fed[name] - real) ** 2))

    def _pair(self, actual: Mapping[str, Array], expected: Mapping[str, Array]) -> None:
        if not expected:
            raise JobFault("None of the reference's outputs is a tensor of numbers, so nothing can be scored")
        ours, theirs = ({name: each.shape for name, each in side.items()} for side in (actual, expected))
        self._names, self._by_position = pair_tensors("output", ours, theirs, spare=True)
        summary = self.reference.summary
        _refuse_hidden_layouts([*summary.shapes, *((ours[a], theirs[b]) for a, b in self._names.items())])
        self.tallies = {name: Tally(name, own in summary.class_scores) for name, own in self._names.items()}

    def caveats(self, accuracy: Accuracy) -> Iterator[Caveat]:
        if accuracy.generated:
            what = (
                f"generated values for {_named(accuracy.generated)}"
                if accuracy.inputs
                else "generated inputs only"
            )
            message = (
                f"Accuracy was measured on {what}, so it may differ on real data. "
                "Give real examples with --inputs FOLDER."
            )
            yield Caveat(code="generated_inputs_only", message=message)
        if pairs := self.reference.summary.by_position | self._by_position:
            listed = _named([f"{name} with {own}" for name, own in pairs.items()])
            message = f"Only their order pairs the model's tensors with the reference's: {listed}."
            yield Caveat(code="paired_by_position", message=message)
        if coarse := [
            name for name, (all_, lost) in self._quantised.items() if lost > _MOST_LOST_IN_INPUTS * all_
        ]:
            message = (
                f"Quantising {_named(coarse)} clips or rounds away much of it, which lowers the scores. "
                "The inputs may not be in the range that the model was calibrated for."
            )
            yield Caveat(code="inputs_out_of_range", message=message)
        if blank := [name for name, tally in self.tallies.items() if tally.is_blank]:
            message = (
                f"Both models gave only zeros, or nothing, for {_named(blank)}, so that match says little."
            )
            yield Caveat(code="blank_outputs", message=message)
        if unscored := list(dict.fromkeys([*self._unscored, *self.reference.summary.unscored])):
            message = (
                f"Not scored, for holding no numbers or being unknown to the reference: {_named(unscored)}."
            )
            yield Caveat(code="unscored_outputs", message=message)


def _named(names: list[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + ", ..." * (len(names) > _MOST_NAMED)


def _are_flags(*arrays: Array) -> bool:
    return all(np.isin(each, (0, 1)).all() for each in arrays)


def _refuse_hidden_layouts(pairs: list[tuple[Shape, Shape]]) -> None:
    ranks = {
        len(ours) for ours, theirs in pairs if sorted(ours) == sorted(theirs) and is_transposed(ours, theirs)
    }
    for shape, _ in pairs:
        if len(shape) in ranks and hides_its_layout(shape):
            raise JobFault(
                "The model and the reference keep their channels in different axes (NCHW and NHWC), "
                f"and the tensor of shape {spell(shape)} doesn't tell which it has. Try other sizes."
            )
