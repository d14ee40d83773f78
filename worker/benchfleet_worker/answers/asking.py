"""Running a model once on each of many examples, in as few processes as it allows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol, runtime_checkable

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_worker.answers.checker import MAX_OUTPUT_BYTES
from benchfleet_worker.answers.comparison import to_array
from benchfleet_worker.attempts.agent import Agent, InputSpec, Output
from benchfleet_worker.attempts.context import AttemptContext
from benchfleet_worker.attempts.measuring import timeout_for
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.faults import JobFault
from benchfleet_worker.inputs.converting import real_values
from benchfleet_worker.inputs.given import Array
from benchfleet_worker.runtimes.base import Runner
from benchfleet_worker.runtimes.feeding import Example, Feeder
from benchfleet_worker.runtimes.registry import runner_for
from benchfleet_worker.transports.base import Bundle

_MOST_BYTES_PER_AGENT = 32 * 2**20  # The native agent frees nothing.


@runtime_checkable
class Fed(Protocol):
    """What a Runner provides as well if its spec has the setting `reference`."""

    feeder: Feeder

    def can_rebind(self, *, reshaped: bool) -> bool:
        """Whether its agent takes other inputs without loading the model again."""


@runtime_checkable
class ReadsInputFiles(Protocol):
    """What such a Runner provides as well if an upstream program runs the model."""

    def write_inputs(self) -> None:
        """Put the feeder's present example among its `bundles`."""

    def outputs(self, agent: Agent, folders: Sequence[str] = ()) -> list[Output]: ...


def feeder_of(runner: Runner, case: Case) -> Feeder:
    if not isinstance(runner, Fed):
        raise JobFault(f"{case.runtime} can't give its outputs")
    return runner.feeder


class Asker:
    """Any other agent on the device must have been closed."""

    def __init__(
        self, context: AttemptContext, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle]
    ) -> None:
        self._context, self._case, self._device = context, case, device
        self._runner = runner_for(case, device, bundles, context.home)
        self.feeder = feeder_of(self._runner, case)
        self._folders = self._stage()
        self._agent: Agent | None = None
        self._bytes = 0
        self.runtime_version: str | None = None

    def ask(self, example: Callable[[Sequence[InputSpec]], Example]) -> dict[str, Array | None]:
        """Each output's real values, or None where it holds no numbers."""
        self.feeder.example = example
        if isinstance(self._runner, ReadsInputFiles):
            self._runner.write_inputs()
            self._folders = self._stage()
            outputs = self._runner.outputs(self._fresh_agent(), self._folders)
        else:
            outputs = self._bound_agent().outputs(None, MAX_OUTPUT_BYTES)
        self._bytes += sum(
            map(len, [each.data for each in self.feeder.tensors] + [each.data for each in outputs])
        )
        numbers = {
            each.name: real_values(to_array(each), each.quantization or self.feeder.scales.get(each.name))
            for each in outputs
            if each.dtype not in (None, "string")
        }
        return {each.name: numbers.get(each.name) for each in outputs}

    def close(self) -> None:
        if self._agent:
            self._agent.close()

    def _stage(self) -> list[str]:
        return self._device.transport.stage(self._runner.bundles, self._context.stop, lambda detail: None)

    def _bound_agent(self) -> Agent:
        feeder, runner = self.feeder, self._runner
        if self._agent and feeder.loaded and isinstance(runner, Fed) and self._bytes < _MOST_BYTES_PER_AGENT:
            before = [tensor.shape for tensor in feeder.tensors]
            shapes = feeder.shapes(feeder.loaded)
            if runner.can_rebind(reshaped=before != [*shapes.inputs.values()]):
                self._agent.renew_timeout()
                feeder.bind(self._agent, feeder.loaded, shapes)
                return self._agent
        agent = self._fresh_agent()
        self.runtime_version = runner.prepare(agent, self._folders).loaded.runtime_version
        return agent

    def _fresh_agent(self) -> Agent:
        self.close()
        context, self._agent, self._bytes = self._context, None, 0
        timeout_s = timeout_for(context.case)
        self._agent = Agent(lambda: self._runner.launch(self._folders), timeout_s, context.stop, context.log)
        return self._agent
