"""The baseline: Celery's own worker on the same Redis, with a task that only says when it started."""

import os
import queue
import time
from contextlib import contextmanager

from celery import Celery

TASK = "note_start"

app = Celery("bare", broker=os.environ.get("BARE_BROKER_URL"))
# With a limit on prefetching, the threads pool stalls for a second whenever it is reached.
app.conf.update(task_ignore_result=True, worker_prefetch_multiplier=0, worker_redirect_stdouts=False)


@app.task(name=TASK)
def note_start():
    os.write(1, f"started {time.monotonic()}\n".encode())


@contextmanager
def bare_celery(lab):
    """Yield a function that sends one task, and a queue of the times at which tasks start."""
    from benchmarks._simulated_lab import reporting_starts

    starts = queue.SimpleQueue()
    worker = (
        f"celery --app {__name__} worker --pool threads --concurrency 8 --without-mingle --without-gossip"
    )
    with (
        reporting_starts(
            worker.split(), {"BARE_BROKER_URL": lab.broker_url}, lab.folder / "bare.log", starts
        ),
        Celery("sender", broker=lab.broker_url, set_as_current=False) as sender,
    ):

        def send():
            sender.send_task(TASK, ignore_result=True)

        send()
        starts.get(timeout=60)
        yield send, starts
