"""The reference's outputs for a case's examples. They are kept on disk for the next case."""

import copy
import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.runtimes import RUNTIMES, checked
from benchfleet_worker.answers.asking import Asker
from benchfleet_worker.answers.scores import holds_class_scores
from benchfleet_worker.attempts.agent import InputSpec
from benchfleet_worker.attempts.context import AttemptContext
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.environments.cache import holding_environment
from benchfleet_worker.faults import JobFault
from benchfleet_worker.inputs.converting import laid_out, paired
from benchfleet_worker.inputs.given import Array, Declared, example_files, read_arrays
from benchfleet_worker.inputs.shapes import Shape, spell
from benchfleet_worker.native.cache import cached_bundle, kept_bundle
from benchfleet_worker.runtimes.feeding import Example, Feeder
from benchfleet_worker.runtimes.registry import recipe_for, runtime_named
from benchfleet_worker.transports.base import Bundle

_GENERATED, _GENERATED_FOR_CLASSES = 8, 100
_MOST_GENERATED_BYTES = 256 * 2**20
_MOST_WEIGHT_BYTES = 16 * 2**30  # A model's size times its runs, which stands for their time.
_MOST_LISTED = 12
_ON_THE_CPU = ("cpu", "xnnpack", "portable")
_SUMMARY, _INPUT, _OUTPUT = "summary.json", "input ", "output "


class Summary(BaseModel):
    examples: int = 0
    inputs_sha256: str = ""
    """Of the values that the reference was given."""
    runtime_version: str | None = None
    generated: list[str] = []
    """The case's inputs for which some example had no real values."""
    class_scores: list[str] = []
    unscored: list[str] = []
    """Outputs that hold no numbers."""
    by_position: dict[str, str] = {}
    """The inputs that only their order could pair."""
    shapes: list[tuple[Shape, Shape]] = []
    """Each input's in the first example, as the case and as the reference take it."""


@dataclass(frozen=True)
class Answered:
    file: Path | None
    inputs: dict[str, Array]
    """Real values, under the case's names."""
    outputs: dict[str, Array]


def pair_tensors(
    noun: str, shapes: Mapping[str, Shape], declared: Mapping[str, Declared], *, spare: bool = False
) -> tuple[dict[str, str], dict[str, str]]:
    """The reference's name for each of the case's, and the pairs among them that only their order gave.

    With `spare`, the case may have more than the reference.
    """
    if spare and declared.keys() <= shapes.keys():
        return {name: name for name in declared}, {}
    sure = paired(shapes, declared)
    names = paired(shapes, declared, in_order=True)
    if not len(names) == len(shapes) == len(declared):
        raise JobFault(
            f"The {noun}s can't be matched: the model has {_listed(shapes)}, "
            f"and the reference has {_listed(declared)}"
        )
    guessed = {name: own for name, own in names.items() if name not in sure}
    return names, guessed if len(guessed) > 1 else {}


def _listed(shapes: Mapping[str, Declared]) -> str:
    named = [f"{name} {spell(shape)}" for name, shape in shapes.items()]
    return f"{len(named)} ({', '.join(named[:_MOST_LISTED])}{', ...' * (len(named) > _MOST_LISTED)})"


@contextmanager
def on_example(file: Path | None) -> Iterator[None]:
    try:
        yield
    except JobFault as fault:
        raise type(fault)(f"With the inputs {file.name}: {fault}" if file else str(fault)) from fault


class Reference:
    def __init__(self, context: AttemptContext, bundles: Mapping[Artifact, Bundle], timed: Feeder) -> None:
        """`timed` has fed the case, and so knows its inputs."""
        self._context, self._bundles, self._timed = context, bundles, copy.copy(timed)
        case = context.case
        self.case = _on_the_cpu(case, bundles)
        self._files = example_files(case.inputs, bundles) if case.inputs else []
        recipe = self._recipe()
        self._folder = (kept_bundle(context.home, recipe) or self._computed(recipe)).folder
        self.summary = Summary.model_validate_json((self._folder / _SUMMARY).read_bytes())

    def __iter__(self) -> Iterator[Answered]:
        for number in range(self.summary.examples):
            file = self._files[number] if self._files else None
            with np.load(self._folder / f"{number}.npz") as saved:
                made, outputs = (
                    {key.removeprefix(kind): saved[key] for key in saved if key.startswith(kind)}
                    for kind in (_INPUT, _OUTPUT)
                )
            yield Answered(file, self._given(file)[0] | made, outputs)

    def _given(self, file: Path | None) -> tuple[dict[str, Array], dict[str, Shape]]:
        """What the user gave of the case's inputs, and the shapes of them all."""
        example = Example(read_arrays(file) if file else {})
        self._timed.example = lambda specs: example
        assert self._timed.loaded
        shapes = self._timed.shapes(self._timed.loaded).inputs
        return self._timed.given_values(shapes), shapes

    def _recipe(self) -> list[str]:
        """All that the examples and the outputs depend on. Variants of a model agree in it."""
        case, own = self._context.case, self.case
        with on_example(self._files[0] if self._files else None):
            given, shapes = self._given(self._files[0] if self._files else None)
        steps = [spec.quantization for spec in self._timed.specs if spec.name in given]
        parts = [each and each.digest for each in (own.model, own.op_library, case.inputs)]
        versions = []
        for name in filter(None, ("benchfleet", runtime_named(own.runtime).distribution)):
            with suppress(PackageNotFoundError):
                versions.append(version(name))
        settings = [own.runtime, own.options, case.input_values, case.dims, case.seed, shapes, steps]
        return ["reference", repr(parts), repr(versions), repr(settings)]

    def _computed(self, recipe: Sequence[str]) -> Bundle:
        context, runtime = self._context, runtime_named(self.case.runtime)
        with ExitStack() as held:
            device = context.held.device
            if (
                context.host
                and runtime.on_host("cpu", context.host.config).get(self.case.backend, "") is None
            ):
                device = held.enter_context(context.host.cpu(context))
            environment = recipe_for(self.case, device)
            held.enter_context(
                holding_environment(environment, context.home, self._bundles, context.stop, context.pushing)
            )
            context.announce("measuring", "running the reference")
            return cached_bundle(context.home, recipe, partial(self._answer_all, device))

    def _answer_all(self, device: LabDevice, folder: Path) -> None:
        summary, digest = Summary(examples=len(self._files) or 1), hashlib.sha256()
        with closing(Asker(self._context, self.case, device, self._bundles)) as asker:
            number = 0
            while number < summary.examples:
                with on_example(file := self._files[number] if self._files else None):
                    saved = self._answer(asker, file, number, summary)
                np.savez(folder / f"{number}.npz", **saved)
                for tensor in asker.feeder.tensors:
                    digest.update(json.dumps(tensor.shape).encode() + tensor.data)
                if not number and not self._files and summary.generated:
                    summary.examples = self._count(summary, sum(each.nbytes for each in saved.values()))
                number += 1
            summary.runtime_version, summary.inputs_sha256 = asker.runtime_version, digest.hexdigest()
        (folder / _SUMMARY).write_text(summary.model_dump_json())

    def _count(self, summary: Summary, example_bytes: int) -> int:
        """Not by the clock, since cases are comparable only on the same examples."""
        wanted = _GENERATED_FOR_CLASSES if summary.class_scores else _GENERATED
        model_bytes = sum(file.size for file in self.case.model.files)
        most = min(_MOST_GENERATED_BYTES // max(example_bytes, 1), _MOST_WEIGHT_BYTES // max(model_bytes, 1))
        return max(1, min(wanted, most))

    def _answer(self, asker: Asker, file: Path | None, number: int, summary: Summary) -> dict[str, Any]:
        given, shapes = self._given(file)
        names: dict[str, str] = {}

        def example(specs: Sequence[InputSpec]) -> Example:
            declared = {spec.name: spec.shape for spec in specs}
            if any(spec.sequence for spec in specs):  # Only ONNX has them, so their items' names agree.
                declared = dict.fromkeys(shapes)
            found, summary.by_position = pair_tensors("input", shapes, declared)
            names.update(found)
            arrays = {
                name: laid_out(
                    given.get(name, np.broadcast_to(0, shapes[name])),
                    declared[own],
                    f"The input {name}",
                    f"the reference's {own}",
                )
                for name, own in names.items()
            }
            summary.shapes = summary.shapes or [(shapes[name], each.shape) for name, each in arrays.items()]
            sizes = {names[name]: each.shape for name, each in arrays.items()}
            return Example({names[name]: arrays[name] for name in given}, sizes, number)

        try:
            outputs = asker.ask(example)
        except JobFault as fault:
            raise JobFault(f"Running the reference {self.case.model.entry}: {fault}") from fault
        values = asker.feeder.bound_values()
        made = {
            name: laid_out(values[own], shapes[name], f"The reference's input {own}", name)
            for name, own in names.items()
            if name not in given
        }
        numbers = {name: each for name, each in outputs.items() if each is not None}
        summary.generated = list(dict.fromkeys([*summary.generated, *made]))
        if not number:
            summary.unscored = [name for name in outputs if name not in numbers]
            summary.class_scores = [name for name, each in numbers.items() if holds_class_scores(name, each)]
        return {_INPUT + name: each for name, each in made.items()} | {
            _OUTPUT + name: each for name, each in numbers.items()
        }


def _on_the_cpu(case: Case, bundles: Mapping[Artifact, Bundle]) -> Case:
    own = case.reference_case
    assert own
    spec, bundle = RUNTIMES.load(own.runtime), bundles[own.model]
    try:
        own = spec.read_model(own.model.entry, {name: bundle.folder / name for name in bundle.files})(own)
        own = checked(own.model_copy(update={"backend": own.backend or spec.backends[0]}))
    except ValueError as error:
        raise JobFault(f"The reference {own.model.entry} can't be used: {error}") from None
    if own.backend not in _ON_THE_CPU:
        raise JobFault(f"The reference {own.model.entry} runs on {own.backend}, not on the CPU")
    return own
