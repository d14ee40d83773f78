"""A Celery worker that lives on a thread of this process."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from celery import Celery
from celery.concurrency.thread import TaskPool
from celery.exceptions import WorkerShutdown
from celery.worker.consumer import Consumer
from celery.worker.worker import WorkController
from kombu.exceptions import KombuError
from kombu.transport import memory

from benchfleet_contract.attempts import RUN_ATTEMPT_TASK, celery_settings, worker_queue
from benchfleet_contract.errors import InputError, UnavailableError

# More than a host has devices. A thread is only made when a task needs one.
_THREADS = 512
_DRAIN_S = 0.05
_BROKER_SCHEMES = ("memory://", "redis://", "rediss://", "redis+socket://")


class _Pool(TaskPool):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Celery looks a task up in the thread's current app, and this process may have several.
        self.executor = ThreadPoolExecutor(_THREADS, "attempt", initializer=kwargs["app"].set_current)


class _WaitingChannel(memory.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        channel: Any = self
        return channel._queue_for(queue).get(timeout=_DRAIN_S)


class WaitingMemoryTransport(memory.Transport):
    """Kombu's own polls its queues, which costs each job half an interval and keeps a core awake."""

    Channel = _WaitingChannel


class TaskConsumer:
    def __init__(self, worker: str, broker_url: str, run_attempt: Callable[[str], None]) -> None:
        if not broker_url.startswith(_BROKER_SCHEMES):
            raise InputError("The broker's address must look like redis://:PASSWORD@HOST:6379/0")
        self._worker = worker
        self._app: Any = Celery("benchfleet", set_as_current=False, fixups=[])
        self._app.conf.update(
            celery_settings(broker_url),
            task_default_queue=worker_queue(worker),
            # No limit, so a task never waits for an earlier one's acknowledgement to be flushed.
            worker_prefetch_multiplier=0,
            worker_enable_prefetch_count_reduction=False,
            worker_cancel_long_running_tasks_on_connection_loss=True,
            worker_detect_quorum_queues=False,
        )
        if broker_url.startswith("memory:"):
            self._app.conf.broker_transport = f"{__name__}:{WaitingMemoryTransport.__name__}"

        def task(attempt: str) -> None:
            run_attempt(attempt)

        self._app.task(name=RUN_ATTEMPT_TASK, shared=False)(task)
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        """Messages wait in the queue, so there is no need to wait until the consumer is ready."""
        self._thread = threading.Thread(target=self._run, name="celery", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread:
            self._thread.join(3)  # It doesn't return while it is reconnecting to a dead broker.

    def check_broker(self) -> None:
        try:
            connection = self._app.connection_for_read()
        except ValueError:
            raise InputError(
                "The broker's address can't be read. Percent-encode any / ? # or @ in its password."
            ) from None
        with connection:
            try:
                connection.ensure_connection(max_retries=0)
            except (KombuError, *connection.channel_errors) as error:
                raise UnavailableError(f"Can't use the broker at {connection.as_uri()}: {error}") from None

    def _run(self) -> None:
        stopping = self._stopping

        class StoppableConsumer(Consumer):
            def loop(self: Any, _self: Any, connection: Any, consumer: Any, *_: Any) -> None:
                """Celery's own loop wakes every 2 s, and stops only by a flag for the whole process."""
                consumer.on_message = self.create_task_handler()
                consumer.consume()
                self.on_ready()
                while not stopping.is_set():
                    self.perform_pending_operations()
                    with suppress(TimeoutError):
                        connection.drain_events(timeout=_DRAIN_S)
                raise WorkerShutdown(0)

        self._app.set_current()
        controller: Any = WorkController
        controller(
            app=self._app,
            hostname=f"benchfleet@{self._worker}",
            pool_cls=_Pool,
            concurrency=_THREADS,
            consumer_cls=StoppableConsumer,
            use_eventloop=False,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()
