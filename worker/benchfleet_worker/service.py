"""A worker: it reports its devices, and runs the attempts that the coordinator sends."""

import hashlib
import logging
import re
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from benchfleet_contract.attempts import Assignment, Heartbeat, Outcome
from benchfleet_contract.devices import Claim
from benchfleet_contract.errors import (
    AccessError,
    BenchfleetError,
    ConflictError,
    InputError,
    UnavailableError,
)
from benchfleet_contract.uptime import uptime_s
from benchfleet_worker.attempts.attempt import Attempt
from benchfleet_worker.clocks.locking import undo_left_locks
from benchfleet_worker.config import GIGABYTE, WorkerConfig
from benchfleet_worker.containment.confinement import CodeRules
from benchfleet_worker.devices.inventory import Inventory
from benchfleet_worker.devices.resting import Rests
from benchfleet_worker.devices.sources import Host, device_sources
from benchfleet_worker.faults import Stopped
from benchfleet_worker.link.coordinator import CoordinatorClient
from benchfleet_worker.link.leases import Leases
from benchfleet_worker.link.outbox import Outbox
from benchfleet_worker.runtimes.registry import warm_up
from benchfleet_worker.storage.cache import ArtifactCache
from benchfleet_worker.storage.claims import lock_folder
from benchfleet_worker.storage.locks import NameLock
from benchfleet_worker.storage.spool import Spool
from benchfleet_worker.transports.local import LocalTransport
from benchfleet_worker.transports.turns import Turn, during

if TYPE_CHECKING:
    from benchfleet_worker.link.tasks import TaskConsumer

log = logging.getLogger(__name__)

HEARTBEAT_S = 2.0
RETRY_S = 1.0
ALIVE_FILE = "worker-alive"
_WIND_DOWN_S = 12.0
_FAREWELL_S = 5.0
_POLL_S = 0.1
_BUILT_IN_TRIES = 6  # On a busy machine, a coordinator that has just started can miss a heartbeat.


class Worker:
    def __init__(
        self,
        *,
        name: str,
        url: str,
        token: str,
        broker_url: str | None,
        home: Path,
        config: WorkerConfig | None = None,
        local_blobs: Path | None = None,
        take_steps: Callable[[bytes], bytes] | None = None,
        warmed: LocalTransport | None = None,
    ) -> None:
        """Without a broker it is built into its coordinator's process, which calls `take`."""
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name):
            raise InputError(f"A worker's name is up to 100 letters, digits, '.', '_' and '-', not {name!r}")
        self.name = name
        self._broker_url = broker_url
        self._embedded = broker_url is None
        self._home = home
        self._config = config or WorkerConfig()
        self._code_rules = CodeRules(self._config, home, built_in=self._embedded)
        self._version = version("benchfleet")
        self._coordinator = CoordinatorClient(url, token, take_steps)
        self._local = warmed or LocalTransport.configured(self._config)
        self._is_warm = warmed is not None
        limit_bytes = int(self._config.cache.host_gb * GIGABYTE)
        self._cache = ArtifactCache(
            home / "cache" / "artifacts", limit_bytes, self._coordinator.download, local_blobs
        )
        # An outcome must reach the lab that asked for it. An embedded lab has a new port every time.
        first_url = url.partition(",")[0].strip().rstrip("/")
        lab = "embedded" if self._embedded else hashlib.sha256(first_url.encode()).hexdigest()[:12]
        self._outbox = Outbox(self._coordinator, Spool(home / "spool" / f"{name}@{lab}"), self._try_to_beat)
        self._leases = Leases()
        self._beat_now = threading.Event()
        sources = device_sources(Host(name, home, self._config, self._local))
        self._rests = Rests(home, self._cache, self._beat_now.set)
        self._inventory = Inventory(
            sources, self._config, self._on_devices_changed, lock_folder(), self._rests.reason
        )
        self._process = None if self._embedded else secrets.token_hex(8)
        self._name_lock = NameLock(home / "locks" / f"worker-{name}.lock")
        self._name_taken_at: float | None = None

        self._running: dict[str, Attempt] = {}
        self._admitting = threading.Lock()
        self._beating = threading.Lock()
        self._stopping = threading.Event()
        self._stopped = threading.Event()
        self._registered = False
        self._interval_s = HEARTBEAT_S
        self._refusal: BenchfleetError | None = None
        self._stop_tasks: Callable[[], None] = lambda: None

    def start(self) -> None:
        """Return once the coordinator has accepted the first heartbeat. A failure leaves nothing running."""
        try:
            if {"cpu", "gpu"} & set(self._config.kinds) and not self._is_warm:
                warm_up(self._local)
            self._rests.start()
            tasks = self._consumer(self._broker_url) if self._broker_url else None
            self._inventory.start()  # After Celery has loaded, since its threads may import too.
            self._inventory.wait_for_first_scan()
            self._register()
            if tasks:  # Only now, since a worker that is refused would take its namesake's messages.
                tasks.start()
        except BaseException:
            self.stop()
            raise
        threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True).start()
        threading.Thread(target=self._keep_posting, name="outbox", daemon=True).start()

    def take(self, *attempt_ids: str) -> None:
        """Each runs on a thread of its own, which the process's exit doesn't wait for."""
        for each in attempt_ids:
            threading.Thread(target=self._handle, args=[each], name="attempt", daemon=True).start()

    def wait(self, until: Callable[[], bool] = lambda: False) -> None:
        """Block until the worker is stopped, or raise once the coordinator refuses its token or version."""
        while not (until() or self._stopping.wait(_POLL_S)):
            if self._refusal:
                raise self._refusal

    def stop(self, grace_s: float = 0.0, hurry: Callable[[], bool] = lambda: False) -> None:
        """Take no more work. Jobs may run on for `grace_s`, or until `hurry`, and are then handed back."""
        with self._admitting:
            if self._stopping.is_set():
                return
            self._stopping.set()
            running = list(self._running.values())
        deadline = time.monotonic() + grace_s
        # First, so that no more work is sent and the reply says which attempts were cancelled.
        reachable = self._registered and self._try_to_beat()
        if running and grace_s:
            log.info(
                "Giving %d job(s) up to %g s to finish. Signal again to stop now.", len(running), grace_s
            )
        for attempt in running:
            while time.monotonic() < deadline and not (hurry() or attempt.done.wait(_POLL_S)):
                pass
        self._inventory.stop()
        self._rests.stop()
        for attempt in running:
            attempt.stop.set()
        deadline = time.monotonic() + _WIND_DOWN_S
        for attempt in running:
            attempt.done.wait(max(0.0, deadline - time.monotonic()))
        self._stopped.set()
        self._beat_now.set()
        farewell = threading.Thread(target=self._take_leave, args=(reachable, bool(running)), daemon=True)
        farewell.start()
        self._stop_tasks()
        self._local.close()
        farewell.join(_FAREWELL_S)  # What a hung coordinator hasn't taken stays in the spool.
        self._name_lock.release()

    def _consumer(self, broker_url: str) -> "TaskConsumer":
        # Imported only now, so that Celery and the agents' runtimes load side by side.
        from benchfleet_worker.link.tasks import TaskConsumer

        tasks = TaskConsumer(self.name, broker_url, self.take)
        self._stop_tasks = tasks.stop
        tasks.check_broker()
        return tasks

    def _take_leave(self, reachable: bool, had_work: bool) -> None:
        if reachable or had_work:
            self._outbox.flush()
        if reachable and had_work:
            self._try_to_beat()
        with self._beating:
            self._coordinator.close()

    def _on_devices_changed(self) -> None:
        undo_left_locks(self._inventory.held().values(), self._home)
        self._beat_now.set()

    def _register(self) -> None:
        failures = 0
        while True:
            try:
                self._beat_now.clear()
                self._beat()
                self._registered = True
                return
            except UnavailableError as error:
                failures += 1
                if self._embedded and failures >= _BUILT_IN_TRIES:
                    raise
                if failures == 1 and not self._embedded:
                    log.warning("%s. Trying again until it does.", str(error).rstrip("."))
            if self._stopping.wait(RETRY_S):
                raise Stopped("The worker was stopped before it reached the coordinator")

    def _beat(self) -> None:
        with self._beating:
            heartbeat = Heartbeat(
                version=self._version,
                runs_code_of=self._config.runs_code_of,
                devices=[held.report for held in self._inventory.held().values()],
                attempts=sorted({*list(self._running), *self._outbox.attempts}),
                leaving=self._stopping.is_set(),
                process=self._process,
                lock=self._process and self._name_lock.hold(),
                waited_s=uptime_s() - self._name_taken_at if self._name_taken_at else 0,
            )
            asked_at = uptime_s()
            # Only an unbroken watch counts: while the coordinator is away, a living namesake is silent too.
            taken_at, self._name_taken_at = self._name_taken_at, None
            reply = self._coordinator.heartbeat(self.name, heartbeat)
        if reply.name_is_taken and self._registered:
            raise ConflictError(f"Another worker took the name {self.name} while this one was silent.")
        if reply.name_is_taken:
            self._name_taken_at = taken_at or uptime_s()
            raise UnavailableError(f"The lab's last worker named {self.name} has yet to leave or fall silent")
        self._leases.length_s = reply.lease_s
        self._leases.renew(set(heartbeat.attempts) - set(reply.stop), asked_at)
        self._interval_s = min(HEARTBEAT_S, reply.lease_s / 4)
        for unwanted in reply.stop:
            if attempt := self._running.get(unwanted):
                attempt.cancel()
        with suppress(OSError):  # The health check then fails, as it should.
            self._home.mkdir(parents=True, exist_ok=True)
            (self._home / ALIVE_FILE).touch()

    def _try_to_beat(self) -> bool:
        try:
            self._beat()
        except BenchfleetError:
            return False
        return True

    def _keep_beating(self) -> None:
        failing = False
        while True:
            self._beat_now.wait(self._interval_s)
            self._beat_now.clear()
            if self._stopped.is_set():
                return
            try:
                self._beat()
            except Exception as error:  # noqa: BLE001 - without this thread, every lease would run out
                if isinstance(error, AccessError | ConflictError):
                    self._refusal = error
                elif not failing and not self._stopped.is_set():
                    log.warning("A heartbeat failed; trying again. %s", error)
                failing = True
            else:
                if failing:
                    log.info("The coordinator is back")
                failing = False

    def _keep_posting(self) -> None:
        while not self._stopped.is_set():
            self._outbox.flush()
            self._stopped.wait(self._interval_s)

    def _handle(self, attempt_id: str) -> None:
        attempt = Attempt(
            attempt_id, self._coordinator, self._cache, self._home, self._code_rules, self._local, self._rests
        )
        with self._admitting:
            if self._stopping.is_set() or attempt_id in self._running:
                return
            self._running[attempt_id] = attempt
        try:
            if assignment := self._claim(attempt):
                self._run(attempt, assignment)
        finally:
            with self._admitting:
                del self._running[attempt_id]
            self._leases.end(attempt_id)
            attempt.done.set()

    def _claim(self, attempt: Attempt) -> Assignment | None:
        claim = secrets.token_hex(8)
        while not attempt.stop.is_set():
            try:
                self._leases.begin(attempt.id, uptime_s())
                return self._coordinator.start(attempt.id, claim, attempt.stop)
            except UnavailableError:
                attempt.stop.wait(RETRY_S)
            except (ConflictError, InputError, AccessError):
                break
            except ValidationError as error:
                message = f"Worker {self.name} can't read this job; it may need an upgrade. {error}"
                unread = Outcome(status="lab_fault", error=message[:2000], worker_at_fault=True)
                self._outbox.send(attempt.id, unread)
                break
        return None

    def _run(self, attempt: Attempt, assignment: Assignment) -> None:
        began = time.monotonic()
        held = self._inventory.find(assignment.device_key)
        claims: dict[str, Claim] = {
            assignment.device_key: "exclusive",
            **(held.report.claims if held else {}),
        }
        with during(Turn(claims, partial(self._leases.wait_until_sure, attempt.id, attempt.stop))):
            outcome = attempt.run(assignment, held)
        log.info(
            "Job %s (%s) on %s: %s in %.1f s%s",
            assignment.job,
            assignment.case.name,
            held.report.suggested_name if held else assignment.device_key,
            outcome.status.replace("_", " "),
            time.monotonic() - began,
            f": {outcome.error.splitlines()[0]}" if outcome.error else "",
        )
        if outcome.status in ("lab_fault", "returned"):
            self._try_to_beat()  # So that the retry waits for a device that has just gone offline.
        self._outbox.send(attempt.id, outcome)
