"""A Celery worker that lives on a thread of this process."""

import logging
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from celery import Celery
from celery.concurrency.base import BasePool, apply_target
from celery.exceptions import WorkerShutdown
from celery.worker.consumer import Consumer
from celery.worker.worker import WorkController
from kombu.exceptions import KombuError

from benchfleet_contract.attempts import MAX_STEPS_AT_ONCE, RUN_ATTEMPT_TASK, celery_settings, worker_queue
from benchfleet_contract.errors import InputError, UnavailableError
from benchfleet_contract.redaction import public_address

log = logging.getLogger(__name__)
# A lost acknowledgement does no harm. Celery gives it a traceback, and then says that the broker is away.
logging.getLogger("celery.worker.request").addFilter(lambda record: "Couldn't ack" not in str(record.msg))

_ATTEMPT_ID = re.compile(r"[\w-]{1,100}", re.ASCII)
_RETRY_S = 1.0
# Redis answers a wait for work within a second. Past this, Kombu takes the connection for dead.
_SILENCE_S = 4
_DRAIN_S = 0.05
# What Kombu and Celery let out when a message has another shape than theirs.
_JUNK = (ValueError, TypeError, LookupError, AttributeError, RecursionError)


class _Pool(BasePool):
    """Runs a task on the consumer's thread, since all it does is hand its attempts on."""

    body_can_be_buffer = True
    signal_safe = False

    def on_apply(self: Any, target: Any, args: Any, kwargs: Any, **hooks: Any) -> None:
        apply_target(target, args, kwargs, hooks["callback"], hooks["accept_callback"])


class TaskConsumer:
    def __init__(self, worker: str, broker_url: str, take: Callable[..., None]) -> None:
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
            broker_channel_error_retry=True,
        )
        self._app.conf.broker_transport_options["health_check_interval"] = _SILENCE_S

        def task(*attempts: object, **_kwargs: object) -> None:
            named = [each for each in attempts if isinstance(each, str) and _ATTEMPT_ID.fullmatch(each)]
            if not named or len(named) > MAX_STEPS_AT_ONCE:
                log.warning("Ignoring a message that names no attempt, or too many")
                return
            take(*named)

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
            self._thread.join(3)  # It may be waiting for a frozen broker.

    def check_broker(self) -> None:
        try:
            connection = self._app.connection_for_read()
        except ValueError:
            raise InputError("The broker's address in BENCHFLEET_BROKER_URL can't be read.") from None
        with connection:
            try:
                connection.ensure_connection(max_retries=0)
            except (KombuError, *connection.channel_errors) as error:
                where = public_address(connection.as_uri())
                raise UnavailableError(f"Can't use the broker at {where}: {error}") from None

    def _run(self) -> None:
        stopping = self._stopping

        def check_stopping() -> None:
            if stopping.is_set():
                raise WorkerShutdown(0)

        class StoppableConsumer(Consumer):
            def ensure_connected(self, connection: Any) -> Any:
                """Celery's own pauses grow to half a minute, and it logs each try."""

                def complain(error: Exception, pause_s: float) -> None:
                    if not pause_s:
                        log.warning("Can't reach the broker; trying again until it answers. %s", error)

                pauses = {"interval_start": 0, "interval_step": _RETRY_S, "interval_max": _RETRY_S}
                return connection.ensure_connection(complain, callback=check_stopping, **pauses)

            def on_unknown_task(self, body: Any, message: Any, exc: Exception) -> None:
                self.on_decode_error(message, exc)

            def on_decode_error(self, message: Any, exc: Exception) -> None:
                """Celery's own logs a traceback, and the whole message."""
                log.warning("Ignoring a message that is no job: %.200r", exc)
                message.ack()

            on_invalid_task = on_unknown_task

            def loop(self: Any, _self: Any, connection: Any, consumer: Any, *_: Any) -> None:
                """Celery's own loop wakes every 2 s, and stops only by a flag for the whole process."""
                handle = self.create_task_handler()

                def receive(message: Any) -> None:
                    try:
                        handle(message)
                    except _JUNK as error:
                        self.on_decode_error(message, error)

                consumer.on_message = receive
                consumer.consume()
                self.on_ready()
                while True:
                    check_stopping()
                    self.perform_pending_operations()
                    try:
                        with suppress(TimeoutError):
                            connection.drain_events(timeout=_DRAIN_S)
                    except _JUNK as error:
                        log.warning("Ignoring a message that can't be read: %.200r", error)

        self._app.set_current()
        controller: Any = WorkController
        while not stopping.is_set():
            # It returns by itself after an error that Celery has no remedy for, which it logs.
            controller(
                app=self._app,
                hostname=f"benchfleet@{self._worker}",
                pool_cls=_Pool,
                concurrency=1,
                consumer_cls=StoppableConsumer,
                use_eventloop=False,
                without_gossip=True,
                without_mingle=True,
                without_heartbeat=True,
            ).start()
            stopping.wait(_RETRY_S)
