"""A case's stages, each prepared by its runtime's own runner, in one agent."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from math import prod
from typing import Protocol, runtime_checkable

import numpy as np
from pydantic import JsonValue

from benchfleet_contract.cases import SOLE_INPUT, Case, Stage
from benchfleet_contract.results import Caveat
from benchfleet_worker.answers.checker import MAX_OUTPUT_BYTES
from benchfleet_worker.attempts.agent import ONE_RUN, Agent, Loaded, Output, Tensor
from benchfleet_worker.faults import JobFault, blaming
from benchfleet_worker.inputs.upstream import Source, Upstream
from benchfleet_worker.runtimes.base import Ready, Runner
from benchfleet_worker.transports.base import Process

_CUT_TO, _MOST_WHOLE_BYTES = 24 * 2**7, 32 * 2**20


@runtime_checkable
class Fed(Protocol):
    """What a Runner provides as well if its spec has the setting `stages`."""

    def feed_from(self, upstream: Upstream) -> None:
        """Have `prepare` size and fill the inputs as `upstream` says."""


@dataclass(frozen=True)
class _Tried:
    """A stage that has run alone."""

    ready: Ready
    request: Mapping[str, object]
    tensors: Sequence[Tensor]
    fed: Mapping[str, Source]
    fed_back: Mapping[str, Source]


class PipelineRunner:
    """Only a run tells an output's shape, so each stage first runs alone, in a process that is not timed."""

    def __init__(self, case: Case, runner_for: Callable[[Case], Runner]) -> None:
        self._case = case
        self._runners = []
        for stage, own in zip(case.stages, case.stage_cases, strict=True):
            with blaming(f"Stage {stage.name}"):
                self._runners.append(runner_for(own))
        self.bundles = [bundle for runner in self._runners for bundle in runner.bundles]
        self._tried: list[_Tried] = []

    def launch(self, folders: Sequence[str]) -> Process:
        return self._runners[0].launch(folders[: len(self._runners[0].bundles)])

    def prepare(self, agent: Agent, folders: Sequence[str]) -> Ready:
        if not self._tried:
            with agent.loading_with({"outputs": True}):
                self._tried = list(self._try_each(agent, iter(folders)))
        loaded = []
        for stage, tried in zip(self._case.stages, self._tried, strict=True):
            with blaming(f"Stage {stage.name}"):
                feeds = [*tried.fed.items(), *tried.fed_back.items()]
                loaded.append(agent.load({**tried.request, "stage": _as_sent(stage, feeds)}))
                agent.bind(tried.tensors)
        return self._whole(loaded)

    def _try_each(self, agent: Agent, folders: Iterator[str]) -> Iterator[_Tried]:
        case, earlier = self._case, dict[str, Sequence[Output]]()
        unused = {*case.dims, *case.shapes, *case.input_values} - {SOLE_INPUT}
        for stage, runner in zip(case.stages, self._runners, strict=True):
            upstream = Upstream(stage, dict(earlier))
            with blaming(f"Stage {stage.name}"):
                if not isinstance(runner, Fed):
                    raise JobFault(f"{case.runtime} can't pass outputs on here")
                runner.feed_from(upstream)
                ready = runner.prepare(agent, list(islice(folders, len(runner.bundles))))
                if ready.requests_per_run > 1:
                    raise JobFault("a stage runs one request at a time. Overlap pipelines with concurrency")
                request, tensors = agent.last_load, agent.last_bound
                agent.run(ONE_RUN)
                outputs = _outputs(agent, stage is case.stages[-1])
                agent.restart()
                if fed_back := upstream.fed_back(outputs):  # Its outputs may grow with each repeat.
                    agent.load({**request, "stage": _as_sent(stage, list(fed_back.items()))})
                    agent.bind(tensors)
                    agent.run(ONE_RUN)
                    outputs = _outputs(agent, stage is case.stages[-1])
                    agent.restart()
            earlier[stage.name], unused = outputs, unused - upstream.applied
            yield _Tried(ready, {**request, "outputs": None}, tensors, upstream.fed, fed_back)
        if unused:
            raise JobFault(f"No stage has an input or a dimension named {min(unused)!r}")

    def _whole(self, loaded: Sequence[Loaded]) -> Ready:
        first, stages = self._tried[0].ready, list(zip(self._case.stages, self._tried, strict=True))

        def total(field: str) -> float | None:
            each = [getattr(one, field) for one in loaded]
            return None if None in each else sum(each)

        described: dict[str, JsonValue] = {}
        shapes: dict[str, JsonValue] = {}
        for (stage, tried), own in zip(stages, self._case.stage_cases, strict=True):
            found = tried.ready.loaded.environment | tried.ready.environment
            if isinstance(sizes := found.pop("shapes", None), dict):
                shapes |= {f"{stage.name}.{name}": shape for name, shape in sizes.items()}
            described[stage.name] = found | {
                "model": stage.model.public().source,
                "model_sha256": own.model_sha256,
                "repeat": stage.repeat,
                "load_ms": loaded[len(described)].load_ms,
                "fed": {name: str(source) for name, source in tried.fed.items()},
                "fed_back": {name: source.output.name for name, source in tried.fed_back.items()},
            }
        each = [tried.ready.loaded.environment | tried.ready.environment for _, tried in stages]
        shared = {key: value for key, value in each[0].items() if all(one.get(key) == value for one in each)}
        counts = {field: total(field) for field in ("nodes", "cpu_fallback_nodes")}
        caveats = [
            Caveat(code=caveat.code, message=f"In {stage.name}: {caveat.message}")
            for stage, tried in stages
            for caveat in tried.ready.caveats
        ]
        if unfed := [stage.name for stage, tried in stages[1:] if not tried.fed]:
            message = (
                f"No input of {', '.join(unfed)} has the name of an earlier output, so nothing was passed on "
                "to it. Connect them with feeds: {INPUT: OUTPUT}."
            )
            caveats.append(Caveat(code="unfed_stage", message=message))
        by_code = {c.code: " ".join(o.message for o in caveats if o.code == c.code) for c in caveats}
        return Ready(
            Loaded(load_ms=total("load_ms"), runtime_version=first.loaded.runtime_version),
            shared | counts | {"shapes": shapes, "stages": described},
            [Caveat(code=code, message=message) for code, message in by_code.items()],
            first.inputs_per_run,
            first.items_per_run,
        )


def _outputs(agent: Agent, is_last: bool) -> list[Output]:
    """Values may decide the next stage's shapes, so the smaller come whole. The rest are cut short."""
    outputs, sizes = agent.outputs(None, MAX_OUTPUT_BYTES, _CUT_TO), {}
    for each in outputs:
        if len(each.data) == _CUT_TO and each.dtype not in (None, "string"):
            sizes[each.name] = (
                prod(each.shape) * np.dtype(str(each.dtype).replace("bfloat", "float")).itemsize
            )
    names = sorted(sizes, key=sizes.__getitem__)
    names = names[: bisect_right(list(accumulate(sizes[name] for name in names)), _MOST_WHOLE_BYTES)]
    if is_last or not names:
        return outputs
    whole = agent.outputs(names, MAX_OUTPUT_BYTES)
    return [again if again.dtype else cut for cut, again in zip(outputs, whole, strict=True)]


def _as_sent(stage: Stage, feeds: Sequence[tuple[str, Source]]) -> dict[str, object]:
    """A stage's name in an agent is that of its part of a run."""
    sent = [{"input": name, "stage": f"stage.{by.stage}", "output": by.output.name} for name, by in feeds]
    return {"name": f"stage.{stage.name}", "repeat": stage.repeat, "feeds": sent}
