"""One try at a job, from its assignment to its outcome."""

import logging
import threading
import time
import traceback
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

from benchfleet_contract.attempts import Assignment, CheckOrders, Outcome, Phase
from benchfleet_contract.commands import COMMAND, ProgramOutput
from benchfleet_contract.devices import Claim
from benchfleet_contract.errors import BenchfleetError
from benchfleet_contract.limits import MAX_LOG_CHARS
from benchfleet_contract.results import Measurement
from benchfleet_worker.attempts.context import AttemptContext, OwnHost
from benchfleet_worker.attempts.measuring import measure
from benchfleet_worker.attempts.phases import PhaseReporter
from benchfleet_worker.attempts.profiling import with_profile
from benchfleet_worker.attempts.repeating import measure_until_trusted
from benchfleet_worker.clocks.locking import clocks_as_asked
from benchfleet_worker.containment.confinement import CodeRules, confined
from benchfleet_worker.devices.base import kept_awake
from benchfleet_worker.devices.inventory import HeldDevice
from benchfleet_worker.devices.memory import require_memory
from benchfleet_worker.devices.resting import Rests, causes
from benchfleet_worker.environments.cache import holding_environment
from benchfleet_worker.faults import JobFault, LabFault, Stopped
from benchfleet_worker.link.coordinator import CoordinatorClient
from benchfleet_worker.runtimes.registry import recipe_for, runner_for
from benchfleet_worker.storage.cache import ArtifactCache, DamagedFile
from benchfleet_worker.storage.claims import Overtaken, claimed, lock_folder
from benchfleet_worker.storage.room import TooLarge
from benchfleet_worker.transports.base import HasCache
from benchfleet_worker.transports.local import LocalTransport
from benchfleet_worker.transports.turns import current_turn

log = logging.getLogger(__name__)

_MAX_ERROR_CHARS = 8000


class Attempt:
    def __init__(
        self,
        id: str,
        coordinator: CoordinatorClient,
        cache: ArtifactCache,
        home: Path,
        rules: CodeRules,
        local: LocalTransport | None = None,
        rests: Rests | None = None,
    ) -> None:
        self.id = id
        self.stop = threading.Event()
        self.done = threading.Event()
        self._cancelled = False
        self._device_is_suspect = False
        self._coordinator = coordinator
        self._cache = cache
        self._home = home
        self._rules, self._local, self._rests = rules, local, rests
        self._log: list[str] = []
        self._phases = PhaseReporter(id, coordinator, self.cancel)

    def cancel(self) -> None:
        self._cancelled = True
        self.stop.set()

    def run(self, assignment: Assignment, held: HeldDevice | None) -> Outcome:
        try:
            return self._measure(assignment, held).model_copy(update={"log": self._log_tail()})
        except (BenchfleetError, OSError) as error:
            if self._cancelled:
                return self._ended("cancelled", None)
            if isinstance(error, Overtaken):
                return self._ended("returned", str(error))
            if self.stop.is_set():
                return self._ended("returned", "The worker was shut down during the attempt")
            return self._failed(error, assignment, held)
        except Exception as error:  # Even a bug of ours must end in an outcome.
            log.exception("Attempt %s failed unexpectedly", self.id)
            self._log.append(traceback.format_exc())
            return self._ended(
                "lab_fault", f"The worker failed unexpectedly: {error!r}", worker_at_fault=True
            )
        finally:
            self._phases.flush()

    def _failed(self, error: Exception, assignment: Assignment, held: HeldDevice | None) -> Outcome:
        if held and self._rests and (rest := self._rests.after(error, held.device)):
            said = f"{held.report.suggested_name} rests, because {rest}. {error}"
            outcome = self._ended("lab_fault", said, worker_at_fault=True)
            # Submitted code may have filled the disk itself, and must not go on to fill every other.
            may_be_its_own = isinstance(error, JobFault) and assignment.case.runs_submitted_code
            return outcome if may_be_its_own else outcome.model_copy(update={"hindrance": "resting"})
        behind = list(causes(error))
        if any(isinstance(each, TooLarge) for each in behind):
            return self._ended("job_fault", str(error)).model_copy(update={"hindrance": "too large"})
        if isinstance(error, JobFault):
            turn = current_turn()
            with suppress(LabFault):  # Damage that changed neither size nor time may be why.
                if held and turn and turn.staged and isinstance(link := held.device.transport, HasCache):
                    link.doubt(turn.staged)
            return self._ended("job_fault", str(error))
        of_device = self._device_is_suspect and isinstance(error, LabFault)
        outcome = self._ended("lab_fault", str(error), worker_at_fault=not of_device)
        damaged = next((each.sha256 for each in behind if isinstance(each, DamagedFile)), None)
        return outcome.model_copy(
            update={"damaged_file": damaged, "hindrance": None if of_device else "worker"}
        )

    def _measure(self, assignment: Assignment, held: HeldDevice | None) -> Outcome:
        case = assignment.case
        self._rules.require_trust(assignment)
        if held is None or held.report.state != "online":
            return self._ended("returned", f"{assignment.device_key} is no longer online on this worker")
        if not case.against:
            require_memory(case, held.device)
        on_host = isinstance(held.device.transport, LocalTransport)
        confinement = self._rules.confinement(assignment) if on_host else None
        claims: dict[str, Claim] = {**held.report.claims, held.report.key: "exclusive"}
        waiting = partial(self._announce, "locking", "waiting for another run on this host")
        context = AttemptContext(case, held, self.stop, self._announce, self._home, self._log)
        if self._local:
            context.host = OwnHost(
                self._local, self._rules.config, partial(self._rules.confinement, assignment)
            )
        pushing = context.pushing
        with (
            claimed(lock_folder(), claims, self.stop, waiting),
            clocks_as_asked(case.lock_clocks, held, self._home, self.stop),
            confined(confinement),
        ):
            pushing()
            if assignment.check:
                return self._check(context, assignment.check)
            if case.against:
                return self._compare(context)
            if case.runtime == COMMAND:
                return Outcome(status="succeeded", output=self._run_program(context))
            artifacts = [case.package] if case.function and case.package else case.artifacts
            with (
                self._cache.holding(artifacts, self.stop, pushing) as bundles,
                holding_environment(recipe_for(case, held.device), self._home, bundles, self.stop, pushing),
            ):
                self._device_is_suspect = True
                runner = runner_for(case, held.device, bundles, self._home)
                folders = held.device.transport.stage(runner.bundles, self.stop, pushing)
                with kept_awake(held.device):
                    tries = measure_until_trusted(context, partial(measure, runner=runner, folders=folders))
                    if case.reference:
                        from benchfleet_worker.answers.accuracy import score

                        scored = score(context, runner, bundles)
                        tries = [(scored.onto(run), ended) for run, ended in tries]
                    tries[-1] = with_profile(tries[-1][0], context, runner, folders), tries[-1][1]
        runs = [run.model_copy(update={"age_s": time.monotonic() - ended}) for run, ended in tries]
        return Outcome(status="succeeded", measurements=runs)

    def _check(self, context: AttemptContext, orders: CheckOrders) -> Outcome:
        from benchfleet_worker.devices.checkup import CheckFailed, check_device

        with self._cache.holding(context.case.artifacts, self.stop, context.pushing) as bundles:
            try:
                found = check_device(context, orders, bundles)
            except CheckFailed:
                self._device_is_suspect = True
                raise
        if isinstance(found, Measurement):
            return Outcome(status="succeeded", measurements=[found])
        return Outcome(status="succeeded", error=found[:_MAX_ERROR_CHARS])

    def _compare(self, context: AttemptContext) -> Outcome:
        from benchfleet_worker.attempts.paired_commands import pair_commands
        from benchfleet_worker.attempts.pairing import run_pairs

        self._device_is_suspect = True
        if context.case.runtime == COMMAND:
            return pair_commands(context, self._cache, partial(self._coordinator.read_output, self.id))
        return run_pairs(context, self._cache)

    def _run_program(self, context: AttemptContext) -> ProgramOutput:
        from benchfleet_worker.programs.command_job import run_program

        package = context.case.package
        with self._cache.holding([package] if package else [], self.stop, context.pushing) as bundles:
            self._device_is_suspect = True
            output, ended = run_program(context, bundles[package] if package else None)
        return output.model_copy(update={"age_s": time.monotonic() - ended})

    def _announce(self, phase: Phase, detail: str | None = None) -> None:
        self._phases.enter(phase, detail)
        if self.stop.is_set():
            raise Stopped

    def _ended(
        self,
        status: Literal["job_fault", "lab_fault", "returned", "cancelled"],
        error: str | None,
        *,
        worker_at_fault: bool = False,
    ) -> Outcome:
        return Outcome(
            status=status,
            error=error and error[:_MAX_ERROR_CHARS],
            worker_at_fault=worker_at_fault,
            log=self._log_tail(),
        )

    def _log_tail(self) -> str:
        return "".join(self._log)[-MAX_LOG_CHARS:]
