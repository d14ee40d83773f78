"""Runs a method in the Python agent, which is told its signature."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.profiles import OperatorTime
from benchfleet_worker.answers.traces import listed_times
from benchfleet_worker.attempts.agent import Agent
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.base import Ready
from benchfleet_worker.runtimes.executorch import ExecuTorch
from benchfleet_worker.runtimes.executorch.program import TensorSpec, profiled_runs
from benchfleet_worker.runtimes.executorch.signature import read_signature, unreadable
from benchfleet_worker.runtimes.launch import ModelRunner, why_no_python
from benchfleet_worker.transports.base import Bundle


class WheelRunner(ModelRunner):
    def __init__(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> None:
        if lack := why_no_python(device.transport, ExecuTorch.needs):
            raise JobFault(
                f"ExecuTorch needs its own runner here, since {lack}. "
                "Build executor_runner for this device, and give it with --runtime-library."
            )
        self._signature = read_signature(case, bundles)
        super().__init__(case.model_copy(update={"check": None}), device, bundles, home)
        self.bundles += [bundles[case.weights]] if case.weights else []

    def request(self, folders: Sequence[str]) -> dict[str, object]:
        request = super().request(folders)
        if self.case.weights:
            request["weights"] = f"{folders[-1]}/{self.case.weights.entry}"
        if self._signature:
            method = self._signature.method
            request["method"] = {
                "name": method.name,
                "delegates": method.delegates,
                "arguments": [
                    {"dim_order": each.dim_order} if isinstance(each, TensorSpec) else {"value": each}
                    for each in method.arguments
                ],
                "outputs": self._signature.outputs,
            }
        return request

    def load_and_bind(self, agent: Agent, request: dict[str, object]) -> Ready:
        loaded = agent.load(request)
        if self._signature is None:
            raise unreadable(self.case)
        return self.recorded(self._signature.feed(self.feeder, agent, loaded))

    def operator_times(self, trace: bytes) -> list[OperatorTime]:
        return listed_times(json.dumps(profiled_runs(trace, str(self.case.backend))).encode())
