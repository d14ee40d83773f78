"""Fresh processes, each timed from loading the model to its first answer."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

from benchfleet_contract.cases import Case
from benchfleet_contract.metrics import TTFT
from benchfleet_contract.results import Caveat, Measurement
from benchfleet_contract.runtimes import RUNTIMES
from benchfleet_worker.attempts.agent import ONE_RUN, Agent, Exited, Loaded, Marks, Tensor
from benchfleet_worker.attempts.conditioning import cool_down
from benchfleet_worker.attempts.context import AttemptContext
from benchfleet_worker.attempts.timing import Plan, Timer
from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.base import Runner, TimesItself
from benchfleet_worker.transports.base import Process

_FIRST_RUN = Plan(ONE_RUN, warmup_runs=0)
_STILL_CACHED = Caveat(
    code="file_cache_kept",
    message="The model could not be dropped from the file cache, so cold_start_ms leaves out reading it from "
    "storage. It may lie on a file system in memory, or be in use by another process.",
)


class _ColdAgent(Agent):
    """Evicts as late as it can in each of its processes, since a runner may read the model to look at it."""

    paths: Sequence[str] = ()
    dropped = False
    set_up_ms = 0.0
    """What the runtime took in this process to load the models and to be ready for their inputs."""
    tells_load_time = False
    _evicted_in: Process | None = None

    def load(self, settings: Mapping[str, object]) -> Loaded:
        self._begin()
        loaded = super().load({**settings, "cold": True})
        self.dropped &= loaded.dropped
        self.tells_load_time = (load_ms := loaded.load_ms or loaded.open_ms) is not None
        self.set_up_ms += load_ms or 0
        return loaded

    def bind(self, tensors: Sequence[Tensor], advice: str = "") -> float:
        self.set_up_ms += (bind_ms := super().bind(tensors, advice))
        return bind_ms

    def execute(self, argv: Sequence[str], marks: Marks | None = None, **settings: object) -> Exited:
        self._begin()
        return super().execute(argv, marks, **settings)

    def _begin(self) -> None:
        if self._evicted_in is not self.process:
            self._evicted_in, self.set_up_ms = self.process, 0
            self.dropped = bool(self.paths) and self.evict(self.paths)


class ColdStarts:
    """Takes those that the case asks for. Any other agent on the device must have been closed."""

    def __init__(
        self, context: AttemptContext, runner: Runner, folders: Sequence[str], timeout_s: float
    ) -> None:
        self._times_ms: list[float] = []
        self._dropped = True
        case = context.case
        if not case.cold_starts:
            return
        cool_down(context)
        context.announce("measuring", "cold starts")
        paths = _model_paths(case, runner, folders)
        for _ in range(case.cold_starts):
            agent = _ColdAgent(lambda: runner.launch(folders), timeout_s, context.stop, context.log)
            with closing(agent):
                agent.paths = paths
                self._times_ms.append(_until_first_answer(case, runner, agent, folders))
                self._dropped &= agent.dropped

    def added_to(self, run: Measurement) -> Measurement:
        if not self._times_ms:
            return run
        found: dict[str, Any] = {
            "cold_starts_ms": self._times_ms,
            "environment": run.environment | {"file_cache_dropped": self._dropped},
            "caveats": run.caveats if self._dropped else [*run.caveats, _STILL_CACHED],
        }
        return run.model_copy(update=found)


def _until_first_answer(case: Case, runner: Runner, agent: _ColdAgent, folders: Sequence[str]) -> float:
    """By the device's clock, so sending the inputs is no part of it."""
    ready = runner.prepare(agent, folders)
    if isinstance(runner, TimesItself):
        ready, times, _ = runner.time(agent, folders, _FIRST_RUN)
    else:
        times = Timer(agent, _FIRST_RUN).measure()
    set_up_ms = agent.set_up_ms if agent.tells_load_time else ready.loaded.load_ms  # An upstream program's.
    if set_up_ms is None:
        raise JobFault(f"{case.runtime} doesn't tell its load time on this device; leave out --cold-starts.")
    first_token_ms = RUNTIMES.load(case.runtime).metric_samples(case, times.parts_ms).get(TTFT)
    return set_up_ms + (first_token_ms or times.samples_ms)[0]


def _model_paths(case: Case, runner: Runner, folders: Sequence[str]) -> list[str]:
    """On the device. The runtime's own files stay cached, as those of an app that has started do."""
    parts = (part for part in case.artifacts if part not in (case.runtime_library, case.op_library))
    hashes = {file.sha256 for part in parts for file in part.files}
    staged = zip(runner.bundles, folders, strict=True)
    return [f"{at}/{name}" for bundle, at in staged for name, sha in bundle.files.items() if sha in hashes]
