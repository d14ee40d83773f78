"""A coordinator with its API, and on request its scheduler and a built-in worker."""

import getpass
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import cached_property, partial
from typing import TYPE_CHECKING, Protocol, Self

from starlette.types import ASGIApp

from benchfleet.analysis.commits import web_address
from benchfleet.api.app import create_app, take_steps_in_process
from benchfleet.coordinator import services
from benchfleet.coordinator.access import Caller, adopt_worker_secret
from benchfleet.coordinator.artifacts import restrict_earlier_hub_files
from benchfleet.coordinator.chores import Chore
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.health import checks
from benchfleet.coordinator.placement.targets import BrokerScope
from benchfleet.coordinator.scheduler import Scheduler
from benchfleet.lab.http_server import HttpServer, local_url
from benchfleet.sources.policy import SourcePolicy
from benchfleet.store import redating
from benchfleet.store.blobs import BlobStore
from benchfleet.store.database import Database
from benchfleet_contract.attempts import MEMORY_BROKER_URL, CodePolicy
from benchfleet_contract.settings import Settings
from benchfleet_worker.config import default_worker_name, home_config
from benchfleet_worker.transports.local import LocalTransport

if TYPE_CHECKING:
    from benchfleet.coordinator.broker import Broker
    from benchfleet_worker.service import Worker

# A run that was killed holds its device for this long. No network lies between it and its coordinator.
_EMBEDDED_LEASE_S = 10
_ALERTS_INTERVAL_S = 2
_WATCH_INTERVAL_S = 1


class Assembly:
    """Parts stop in the reverse of the order that they started in."""

    def __init__(
        self, settings: Settings, listener: socket.socket, owner_secret: str, *, embedded: bool
    ) -> None:
        self._settings, self._owner_secret = settings, owner_secret
        has_broker = not embedded and settings.broker_url not in (None, MEMORY_BROKER_URL)
        self._broker_url = settings.broker_url if has_broker else None
        self._worker_name = None if has_broker else default_worker_name()
        self._worker: Worker | None = None
        self.url = local_url(listener)
        self._parts = ExitStack()
        database = Database(settings.database_url, settings.home)
        self._parts.callback(database.close)
        self.coordinator = Coordinator(
            database=database,
            blobs=BlobStore(settings.home / "blobs"),
            broker_scope=BrokerScope(self._worker_name),
            lease=timedelta(
                seconds=min(settings.lease_s, _EMBEDDED_LEASE_S) if embedded else settings.lease_s
            ),
            embedded=embedded,
            now=database.clock.now,
            notify_urls=settings.notify_urls,
            public_url=web_address("BENCHFLEET_PUBLIC_URL", settings.public_url),
            repository_url=web_address("BENCHFLEET_REPOSITORY_URL", settings.repository_url),
            sources=SourcePolicy.of(settings),
            max_stored_bytes=int(min(settings.max_stored_gb, 2**30) * 2**30),
            max_queued_jobs=settings.max_queued_jobs,
        )
        self._owner = Caller(_account_name(), "admin", None)
        max_upload_bytes = int(settings.max_upload_gb * 2**30)
        api = create_app(self.coordinator, self._owner, owner_secret, max_upload_bytes, lazy=embedded)
        app: ASGIApp = api
        if not embedded:
            from benchfleet.web.app import with_dashboard

            app = with_dashboard(
                api, self.coordinator, max_upload_bytes, anonymous_read=settings.anonymous_read
            )
        self.http = HttpServer(app, listener)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._parts.close()

    @property
    def has_built_in_worker(self) -> bool:
        return self._worker_name is not None

    def start(self, *, without_old_files: bool = False) -> None:
        """Start every part. Until all are up, users' requests wait, or they would find no device."""
        from benchfleet.coordinator import clock_jumps
        from benchfleet.coordinator.alerts.sending import Notifier
        from benchfleet.coordinator.leadership import Duties, Election
        from benchfleet.lab import shared_files
        from benchfleet.upkeep.home_database import note_served

        coordinator, election = self.coordinator, Election(self.coordinator)
        self._notifier = Notifier(self._settings.notify_urls)
        if self._broker:  # First, or /healthz would answer for a coordinator about to exit.
            self._broker.check()
        self._parts.enter_context(shared_files.marked(coordinator))
        others = election.join()
        self._parts.callback(election.leave)
        shared_files.require_same_files(coordinator, others, adopt=without_old_files)
        if self._settings.worker_token:
            adopt_worker_secret(coordinator, self._settings.worker_token)
        note_served(self._settings.home, coordinator.database.address, coordinator.blobs)
        restrict_earlier_hub_files(coordinator)
        coordinator.check_interval = timedelta(hours=self._settings.health_interval_hours) or None
        clock_jumps.recall(coordinator)
        coordinator.starting = True
        try:
            self.start_api()
            duties = Duties(election, self._leading, self._built_in_worker)
            self._parts.callback(duties.stop)
            duties.start()
        finally:
            coordinator.starting = False
        coordinator.workers_heard_by = coordinator.now() + coordinator.lease
        for work in (self._notifier.unmark_refused, services.watch_storage, clock_jumps.note_latest_result):
            self._parts.enter_context(_running(Chore(coordinator, work, _WATCH_INTERVAL_S)))

    @contextmanager
    def _leading(self, leader: Coordinator) -> Iterator[None]:
        from benchfleet.coordinator import clock_jumps

        clock_jumps.recover(leader)
        if leader.check_interval is None:
            checks.call_off_checks(leader)
        with ExitStack() as threads:
            threads.enter_context(_running(Scheduler(leader, self._send)))
            for chore in self._chores(leader):
                threads.enter_context(_running(chore))
            # Only the leader's broker is sure to reach the workers, since a built-in one moves with the lead.
            self.coordinator.send = self._send
            threads.callback(setattr, self.coordinator, "send", None)
            yield

    def _chores(self, leader: Coordinator) -> list[Chore]:
        from benchfleet.coordinator.alerts.announcing import watch_results
        from benchfleet.coordinator.clock_jumps import watch_clock
        from benchfleet.coordinator.schedules.timekeeper import CHECK_INTERVAL_S, Timekeeper
        from benchfleet.upkeep import collection

        chores = [
            Chore(leader, watch_clock, _WATCH_INTERVAL_S),
            Chore(leader, Timekeeper().fire_schedules, CHECK_INTERVAL_S),
            Chore(leader, watch_results, _ALERTS_INTERVAL_S),
            Chore(leader, self._notifier.send_notices, _ALERTS_INTERVAL_S),
            Chore(leader, collection.chore(self._settings), collection.INTERVAL_S),
        ]
        if self._broker:
            chores.append(Chore(leader, services.broker_watch(self._broker.check), _WATCH_INTERVAL_S))
        if leader.check_interval:
            chores.append(Chore(leader, checks.queue_due_checks, checks.ROUND_INTERVAL_S))
        return chores

    def start_api(self) -> None:
        self.http.start()
        self._parts.callback(self.http.stop, wait=not self.coordinator.embedded)

    def start_work(self, warmed: LocalTransport | None = None) -> ExitStack:
        """Embedded: start the built-in worker and the scheduler. Closing the result stops them."""
        database = self.coordinator.database
        database.clock.begin_anew()  # A notebook's virtual machine may have been paused since its last call.
        with database.read_once() as tx:
            database.read_clock(tx)
            was_ahead = redating.is_ahead(tx, self.coordinator.now())
        if was_ahead:
            from benchfleet.coordinator import clock_jumps

            clock_jumps.recover(self.coordinator)
        with ExitStack() as work:
            work.enter_context(self._built_in_worker(warmed))
            work.enter_context(_running(Scheduler(self.coordinator, self._send)))
            return self._parts.enter_context(work.pop_all())

    def _send(self, worker: str, /, *attempt_ids: str) -> None:
        if self._broker:
            self._broker.send(worker, *attempt_ids)
        elif self._worker:
            self._worker.take(*attempt_ids)

    @cached_property
    def _broker(self) -> "Broker | None":
        if not self._broker_url:
            return None
        from benchfleet.coordinator.broker import Broker

        broker = Broker(self._broker_url)
        self._parts.callback(broker.close)
        return broker

    @contextmanager
    def _built_in_worker(self, warmed: LocalTransport | None = None) -> Iterator[None]:
        if not self._worker_name:
            yield
            return
        from benchfleet_worker.service import Worker

        config = home_config(self._settings.home)
        if "runs_code_of" not in config.model_fields_set:
            own_code: CodePolicy = "owner"
            config = config.model_copy(update={"runs_code_of": own_code})
        self._worker = Worker(
            name=self._worker_name,
            url=self.url,
            token=self._owner_secret,
            broker_url=None,
            home=self._settings.home,
            config=config,
            local_blobs=self.coordinator.blobs.folder,
            take_steps=partial(take_steps_in_process, self.coordinator, self._owner),
            warmed=warmed,
        )
        with _running(self._worker):
            yield


class _Part(Protocol):
    def start(self) -> None: ...

    def stop(self) -> None: ...


@contextmanager
def _running(part: _Part) -> Iterator[None]:
    part.start()
    try:
        yield
    finally:
        part.stop()


def _account_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # A container's user need not be in /etc/passwd.
        return f"uid-{os.getuid()}"
