"""A submitter's Python function, in the interpreter that the worker names or in a board's own."""

import hashlib
import posixpath
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchfleet_agents.runtimes import AGENT_VARIABLE
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.functions import PYTHON
from benchfleet_worker.attempts.agent import Agent
from benchfleet_worker.attempts.measuring import timeout_for
from benchfleet_worker.containment.variables import NO_TELEMETRY
from benchfleet_worker.devices.base import Gpu, LabDevice
from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.base import Ready, Runner, Runtime
from benchfleet_worker.runtimes.launch import AgentLauncher, why_no_python
from benchfleet_worker.runtimes.python_start import AGENT, start_variables, thread_variables
from benchfleet_worker.transports.base import Bundle, Command, Process
from benchfleet_worker.transports.forks import agent_argv
from benchfleet_worker.transports.local import LocalTransport


class Functions(Runtime):
    agent = AGENT

    def runner(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> Runner:
        return FunctionRunner(case, device, bundles, home)


class FunctionRunner:
    def __init__(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> None:
        if lack := why_no_python(device.transport, ()):
            raise JobFault(f"A function can't run here: {lack}")
        if (case.backend == "cuda") != isinstance(device, Gpu):
            raise JobFault(f"The backend {case.backend} can't run on a device of kind {device.report().kind}")
        assert case.package
        self._case, self._device, self._home = case, device, home
        self._token = secrets.token_hex(4)
        self._launcher = AgentLauncher(case, device, home)
        self.bundles = [bundles[case.package], *self._launcher.bundles]

    def launch(self, folders: Sequence[str]) -> Process:
        transport, package = self._device.transport, self.bundles[0]
        gpus = self._device.agent_env if isinstance(self._device, Gpu) else {"CUDA_VISIBLE_DEVICES": ""}
        env = NO_TELEMETRY | self._case.env | gpus | thread_variables(self._case.threads)
        work = self._work_folder(folders[0])
        if not isinstance(transport, LocalTransport):
            return self._launcher.launch(folders[1:], env, work)
        python, area = transport.function_python, posixpath.dirname(work)
        if self._case.env:  # They must be there before any import, and out of a warm parent.
            env[AGENT_VARIABLE] = AGENT
            return transport.launch(Command(agent_argv(PYTHON, python), env, folder=area), python)
        start = start_variables({name: package.folder / name for name in package.files}, self._case)
        return transport.fork_agent(PYTHON, NO_TELEMETRY | gpus, python, start, area)

    def prepare(self, agent: Agent, folders: Sequence[str]) -> Ready:
        case = self._case
        loaded = agent.load(
            {
                "runtime": PYTHON,
                "model": f"{folders[0]}/{case.model.entry}",
                "work_folder": self._work_folder(folders[0]),
                "function": case.function,
                "params": case.params,
                "metrics": list(case.metrics),
                "backend": case.backend,
                "threads": case.threads,
                "setup_each_call": case.setup_each_call,
                # A warm-up that was asked for says that the first calls are meant to differ.
                "doubt_first_call": not case.warmup,
                "timeout_s": timeout_for(case),
            }
        )
        agent.bind([])
        return Ready(
            loaded, {**self._launcher.environment, "callable": f"{case.model.entry}:{case.function}"}
        )

    def _work_folder(self, staged: str) -> str:
        """In the device's own area, which each job empties. A late clearing-up can't hit the next job's."""
        on_host = isinstance(self._device.transport, LocalTransport)
        root = str(self._home) if on_host else staged.rpartition("/bundles/")[0]
        area = hashlib.sha256(self._device.report().key.encode()).hexdigest()[:16]
        return posixpath.join(root, "functions", area, self._token)
