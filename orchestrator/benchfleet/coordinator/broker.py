"""Sending attempts to workers through Celery."""

import uuid

from celery import Celery
from kombu.exceptions import OperationalError

from benchfleet_contract.attempts import RUN_ATTEMPT_TASK, celery_settings, worker_queue
from benchfleet_contract.errors import UnavailableError


class Broker:
    def __init__(self, url: str) -> None:
        self._app = Celery("benchfleet-coordinator", set_as_current=False)
        self._app.conf.update(celery_settings(url))
        # A send must fail at once, so that the scheduler can say why jobs wait.
        self._app.conf.broker_transport_options = {
            **self._app.conf.broker_transport_options,
            "max_retries": 0,
        }

    def check(self) -> None:
        try:
            with self._app.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
        except (OperationalError, ValueError) as error:
            raise UnavailableError(f"The broker in BENCHFLEET_BROKER_URL can't be used: {error}") from error

    def send(self, worker: str, *attempt_ids: str) -> None:
        """With only the headers that a worker needs, which is quicker than `send_task`."""
        try:
            with self._app.producer_or_acquire() as producer:
                producer.publish(
                    (attempt_ids, {}, {}),
                    headers={"lang": "py", "task": RUN_ATTEMPT_TASK, "id": str(uuid.uuid4())},
                    routing_key=worker_queue(worker),
                    serializer="json",
                    # Only then does Kombu raise its own error in place of Redis's.
                    retry=True,
                    retry_policy={"max_retries": 0},
                )
        except OperationalError as error:
            raise UnavailableError(str(error)) from error

    def close(self) -> None:
        self._app.close()
