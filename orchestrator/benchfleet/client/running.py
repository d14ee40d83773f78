"""Runs a sweep to its end, for programs and for the commands."""

import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial

from benchfleet.client.devices import DeviceMethods
from benchfleet.client.queries import QueryMethods
from benchfleet.client.sweeps import (
    SweepLike,
    SweepMethods,
    as_post,
    as_request,
    errors_in_keywords,
    in_keywords,
)
from benchfleet.connection import segment
from benchfleet.dataframes import Rows
from benchfleet.sources.reader import SourceReader
from benchfleet.sources.sending import refuse_large_files
from benchfleet_contract.commands import COMMAND
from benchfleet_contract.errors import BenchfleetError, InputError, JobsFailedError
from benchfleet_contract.functions import PYTHON
from benchfleet_contract.pairs import PairedVerdict
from benchfleet_contract.results import Result
from benchfleet_contract.sweeps import Job, Sweep, SweepRequest

_STOP_WAIT_S = 10
_MOST_NAMED = 3


class Run(Rows[Result]):
    """A sweep's results, and its jobs that gave none."""

    def __init__(self, results: list[Result], sweep: Sweep, failed: Rows[Job], skipped: Rows[Job]) -> None:
        super().__init__(Result, results)
        self.sweep, self.failed, self.skipped = sweep, failed, skipped


class Watcher:
    """Hears how a run goes. A program's shows nothing."""

    def say(self, message: str) -> None:
        pass

    def follow(self, client: SweepMethods, sweep: str) -> None:
        with closing(client.progress(sweep)) as updates:
            for _ in updates:
                pass

    def cancelled(self, sweep: str) -> None:
        pass


class RunMethods(SweepMethods, DeviceMethods, QueryMethods):
    def run(
        self,
        sweep: SweepLike | None = None,
        *,
        project: str | None = None,
        allow_failures: bool = False,
        **keys: object,
    ) -> Run:
        """Benchmark a model, a function or a sweep file, and return the results with their samples.

        `keys` are a sweep file's, and a list is an axis: `run("model.onnx", threads=[1, 4])`. Ctrl-C cancels.
        If a job fails or is cancelled this raises JobsFailedError, or with `allow_failures` warns.
        """
        with errors_in_keywords(sweep):
            ended = self.sweep(self.run_request(as_request(sweep, keys, project=project)))
        lacking = [
            job
            for state in ("failed", "cancelled", "skipped")
            if ended.counts[state]
            for job in self.jobs.stream(sweep=ended.id, state=state)
        ]
        failed = Rows(Job, (job for job in lacking if job.state != "skipped"))
        skipped = Rows(Job, (job for job in lacking if job.state == "skipped"))
        found = Run(self.results(sweep=ended.id, samples=True), ended, failed, skipped)
        if failed and not allow_failures:
            error = JobsFailedError(_without_results(ended, failed))
            error.results = found
            raise error
        if lacking:
            warnings.warn(_without_results(ended, lacking), stacklevel=2)
        return found

    def ab(
        self,
        a: SweepLike | None = None,
        b: SweepLike | None = None,
        *,
        metric: str | None = None,
        fail_above: float | str | None = None,
        margin: float | str | None = None,
        max_pairs: int | None = None,
        max_time: float | str | None = None,
        allow_missing: bool = False,
        **keys: object,
    ) -> PairedVerdict | Rows[PairedVerdict]:
        """Run A and B in pairs and wait. Two sweep files, or commands of several benchmarks, give a list.

        `keys` are a sweep file's. `fail_above` and `margin` are percentages.
        """
        from benchfleet.sweeps.keywords import read_call
        from benchfleet.sweeps.pairs import paired_request, read_pairing
        from benchfleet.sweeps.suites import are_suites, suite_request

        with errors_in_keywords():
            targets, options = read_call([each for each in (a, b) if each is not None], keys)
            pairing = read_pairing(
                margin, max_pairs, max_time, fail_above, metric, allow_missing=allow_missing
            )
            request = None if are_suites(targets) else paired_request(targets, options, pairing)
            with self._lab.working(request.cases[0].case if request else None):
                sweep = self.run_request(request or suite_request(targets, options, pairing, self))
        rows = self.ab_verdicts(sweep)
        if not request or rows[1:]:
            return rows
        if not rows[0].pairs and rows[0].gate is None:
            raise BenchfleetError(
                f"Job {rows[0].job} has no verdict: {_reason(rows[0], rows[0].note or rows[0].word)}"
            )
        return rows[0]

    def ab_verdict(self, job: str) -> PairedVerdict:
        """What a paired comparison found."""
        return self._connection.one(PairedVerdict, "GET", f"/jobs/{segment(job)}/ab")

    def ab_verdicts(self, sweep: str) -> Rows[PairedVerdict]:
        """A row for each case and benchmark of a paired sweep."""
        reply = self._connection.send("GET", f"/sweeps/{segment(sweep)}/ab")
        return self._connection.rows(PairedVerdict, reply)

    def wait(self, sweep: str, watcher: Watcher | None = None) -> Sweep:
        """Block until no job is queued or running. The embedded lab runs them, and Ctrl-C cancels."""
        watcher, found = watcher or Watcher(), self.sweep(sweep)
        if found.done:
            return found
        with self._lab.working():
            try:
                watcher.follow(self, found.id)
            except KeyboardInterrupt:
                if self._lab.embedded:
                    self._cancel_and_wait(found.id, watcher)
                else:
                    watcher.say(f"Sweep {found.id} goes on. To stop it: benchfleet cancel {found.id}")
                raise
        return self.sweep(found.id)

    def run_request(self, request: SweepRequest, watcher: Watcher | None = None) -> str:
        """Submit a sweep, follow it, and return its id. An interrupt cancels it."""
        watcher, sweep = watcher or Watcher(), None
        with self.prepared(request, watcher) as post:
            try:
                with interrupts_held():  # or a sweep could be queued whose id nobody knows
                    sweep = post().id
                watcher.say(f"Sweep {sweep}")
                watcher.follow(self, sweep)
            except KeyboardInterrupt:
                if sweep:
                    self._cancel_and_wait(sweep, watcher)
                raise
        return sweep

    @contextmanager
    def prepared(self, request: SweepRequest, watcher: Watcher) -> Iterator[Callable[[], Sweep]]:
        """Check the request and upload its files. Yields what posts it, which is all that is left to do."""
        reader, sample = SourceReader(self._home, announce=watcher.say), request.sample()
        refuse_large_files(self._connection, reader, request)

        def hash_local_files() -> None:
            with suppress(BenchfleetError):  # `upload` meets the same error and raises it
                for placed in sample.cases:
                    for artifact in placed.case.all_artifacts:
                        if "://" not in artifact.source:
                            reader.read(artifact)

        hashing = threading.Thread(target=hash_local_files, daemon=True)
        hashing.start()
        with self._lab.working(next((each.case for each in request.cases if not each.skip_reason), None)):
            try:
                self._plan(sample, limit=0)  # refuses a bad selector before anything large moves
            except InputError:
                if sample is request:
                    raise
                self._plan(request, limit=0)  # The cases that were left out may mend it.
            hashing.join()
            yield partial(self._post_sweep, as_post(self.upload(request, reader=reader)))

    def _cancel_and_wait(self, sweep: str, watcher: Watcher) -> None:
        self.cancel(sweep)
        watcher.say(f"Cancelled sweep {sweep}; stopping its devices.")
        deadline = time.monotonic() + _STOP_WAIT_S
        with suppress(KeyboardInterrupt):
            while not self.sweep(sweep).done and time.monotonic() < deadline:
                time.sleep(0.1)
        watcher.cancelled(sweep)


@contextmanager
def interrupts_held() -> Iterator[None]:
    """Let the block finish before an interrupt is raised. A second one gets through at once."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [
        number
        for number in (signal.SIGINT, signal.SIGTERM)
        if is_main and signal.getsignal(number) is signal.default_int_handler
    ]
    interrupted = False

    def release() -> None:
        for number in numbers:
            signal.signal(number, signal.default_int_handler)

    def hold(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        release()

    for number in numbers:
        signal.signal(number, hold)
    try:
        yield
    finally:
        release()
    if interrupted:
        raise KeyboardInterrupt


def _without_results(sweep: Sweep, jobs: list[Job]) -> str:
    lines = [f"{job.id} ({job.name}) {job.state}: {_reason(job, job.error)}" for job in jobs[:_MOST_NAMED]]
    more = [f"and {len(jobs) - _MOST_NAMED:,} more"] * (len(jobs) > _MOST_NAMED)
    heading = f"{len(jobs):,} of the {sum(sweep.counts.values()):,} jobs of sweep {sweep.id} gave no result."
    return "\n  ".join([heading, *lines, *more])


def _reason(job: Job | PairedVerdict, error: str | None) -> str:
    """A user's program may print options of its own."""
    if not error:
        return "no reason was given"
    return error if job.runtime in (COMMAND, PYTHON) else in_keywords(error)
