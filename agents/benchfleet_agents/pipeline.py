"""The models of one stream, which a run takes in order. A plain case has one, which is no stage."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from benchfleet_agents.runtimes.base import AgentError, Chainable, Model, Tensor, Workload


class _Stage:
    def __init__(self, model: Chainable, workload: Workload, repeat: int) -> None:
        self.model, self.workload, self._repeat = model, workload, repeat
        self.feeds: list[tuple[str, _Stage, str]] = []
        self.fed_back: list[tuple[str, str]] = []
        self.result: object = None

    def run(self) -> None:
        model, run, reset = self.model, self.workload.run, self.workload.reset
        for name, source, output in self.feeds:
            model.feed(name, source.model.output(output, source.result, fed_back=False))
        self.result = run()
        for _ in range(1, self._repeat):
            for name, output in self.fed_back:
                model.feed(name, model.output(output, self.result, fed_back=True))
            if reset is not None:
                reset()
            self.result = run()

    def reset(self) -> None:
        self.result = None
        for name, _ in self.fed_back:
            self.model.feed(name, None)
        if self.workload.reset is not None:
            self.workload.reset()


class Pipeline:
    model: Model | None = None
    """The one loaded last."""
    workload: Workload

    def __init__(self, load: Callable[[dict[str, Any]], Model]) -> None:
        self._load = load
        self._stages: dict[str, _Stage] = {}
        self._latest_ns: dict[str, int] = {}

    def load(self, request: dict[str, Any]) -> dict[str, Any]:
        self.model, self._described = None, request.get("stage")
        self.model = self._load(request)
        return self.model.describe()

    def bind(self, inputs: list[Tensor]) -> None:
        assert self.model is not None
        self.workload, described = self.model.bind(inputs), self._described
        if described is None:
            return
        if not isinstance(self.model, Chainable):
            raise AgentError("this runtime's agent can't pass outputs on, so it runs no pipelines")
        stage = self._stages[described["name"]] = _Stage(self.model, self.workload, described["repeat"])
        for feed in described["feeds"]:
            if (source := self._stages[feed["stage"]]) is stage:
                stage.fed_back.append((feed["input"], feed["output"]))
            else:
                stage.feeds.append((feed["input"], source, feed["output"]))
        self.workload = Workload(self._run, self._reset, parts=lambda: self._latest_ns)

    def before_outputs(self) -> None:
        """A stage's outputs are those of its last repeat, whose inputs a reset has put back."""
        if self._stages:
            self._reset()
            self._run()
            if reset := list(self._stages.values())[-1].workload.reset:
                reset()

    def explain(self, error: Exception) -> str:
        model = None if isinstance(error, AgentError) else self.model
        return (model.explain(error) if model else str(error)) or type(error).__name__

    def _run(self) -> None:
        started = time.perf_counter_ns()
        for name, stage in self._stages.items():
            stage.run()
            ended = time.perf_counter_ns()
            self._latest_ns[name], started = max(1, ended - started), ended

    def _reset(self) -> None:
        for stage in self._stages.values():
            stage.reset()
