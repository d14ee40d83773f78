"""The client's methods that queue, follow and list sweeps."""

import re
import time
import uuid
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from benchfleet.connection import Connection, Lab, Listing, Stream, segment
from benchfleet.dataframes import Rows
from benchfleet.sources.dimensions import fitted_to_models, local_files
from benchfleet.sources.reader import SourceReader
from benchfleet.sources.sending import refuse_large_files, send_missing_files
from benchfleet_contract.errors import BenchfleetError, InputError, UnavailableError
from benchfleet_contract.settings import Settings
from benchfleet_contract.sweeps import Job, JobState, Progress, Sweep, SweepRequest

SweepLike = SweepRequest | PathLike[str] | str | Mapping[str, Any] | Sequence[Any] | Callable[..., object]
"""A model, a function or a sweep file; a list of models; or what a sweep file holds."""

_POLL_S, _SLOWEST_POLL_S = 0.25, 2.0
_STORAGE_PATIENCE_S = 15
_EVENTS_PER_REPLY = 1000
_SUBMIT_TRIES = 3
_FEW_CASES = 50
_OWN_KEYWORDS = ("project", "metric", "fail_above", "margin", "max_pairs", "max_time", "allow_missing")


class SweepMethods:
    _connection: Connection
    _lab: Lab

    @cached_property
    def _home(self) -> Path:
        return Settings().home

    def upload(
        self, sweep: SweepLike | None = None, *, reader: SourceReader | None = None, **keys: object
    ) -> SweepRequest:
        """Read a sweep's files, send those that the coordinator lacks, and return it with their hashes."""
        reader = reader or SourceReader(self._home)
        with errors_in_keywords(sweep):
            request = self._read(as_request(sweep, keys), reader)
            send_missing_files(self._connection, reader, request)
        return request

    def submit(
        self,
        sweep: SweepLike | None = None,
        *,
        project: str | None = None,
        reader: SourceReader | None = None,
        **keys: object,
    ) -> Sweep:
        """Upload and queue what `run` takes. In the embedded lab, it runs when you `wait` for it."""
        with errors_in_keywords(sweep):
            return self._submit(as_request(sweep, keys, project=project), reader or SourceReader(self._home))

    def _submit(self, request: SweepRequest, reader: SourceReader) -> Sweep:
        request = self._read(request, reader)
        body = as_post(request)
        with self._lab.working():
            # The files are usually there already, and posting a few cases costs no more than asking.
            if len(request.cases) <= _FEW_CASES:
                with suppress(InputError):
                    return self._post_sweep(body)
            send_missing_files(self._connection, reader, request)
            return self._post_sweep(body)

    def _read(self, request: SweepRequest, reader: SourceReader) -> SweepRequest:
        refuse_large_files(self._connection, reader, request)
        return reader.read_sweep(request)

    def _post_sweep(self, body: Mapping[str, Any]) -> Sweep:
        for _ in range(_SUBMIT_TRIES - 1):
            try:
                return self._connection.one(Sweep, "POST", "/sweeps", **body)
            except UnavailableError:
                time.sleep(1)
        return self._connection.one(Sweep, "POST", "/sweeps", **body)

    def plan(self, sweep: SweepLike | None = None, **keys: object) -> Rows[Job]:
        """The jobs that `run` would make. Nothing is downloaded or stored."""
        with errors_in_keywords(sweep):
            return self._plan(as_request(sweep, keys))

    def _plan(self, request: SweepRequest, **query: int) -> Rows[Job]:
        body = _as_json(fitted_to_models(request, local_files)) | {"params": query}
        with self._lab.working():
            return self._connection.rows(Job, self._connection.send("POST", "/sweeps/plan", **body))

    def progress(
        self,
        sweep: str,
        *,
        patience_s: float = 300,
        on_outage: Callable[[UnavailableError], None] | None = None,
    ) -> Generator[Progress, None, None]:
        """Follow a sweep to its end, riding out `patience_s` of silence, as when the coordinator restarts."""
        must_run = self._lab.embedded and not (found := self.sweep(sweep)).done
        with self._lab.working() if must_run else nullcontext():
            if must_run:
                self._lab.attend(found.id)
            yield from self._poll(sweep, patience_s, on_outage)

    def _poll(
        self, sweep: str, patience_s: float, on_outage: Callable[[UnavailableError], None] | None
    ) -> Iterator[Progress]:
        cursor = 0
        silent_since = stuck_since = None
        while True:
            asked_at = time.monotonic()
            try:
                path = f"/sweeps/{segment(sweep)}/progress"
                progress = self._connection.one(Progress, "GET", path, params={"after": cursor})
            except UnavailableError as error:
                if silent_since is None:
                    silent_since = time.monotonic()
                    if on_outage:
                        on_outage(error)
                if time.monotonic() - silent_since >= patience_s:
                    raise
                time.sleep(_POLL_S)
                continue
            cursor, silent_since = progress.cursor, None
            # Counting a huge sweep is work for the coordinator, so a slow answer is asked for less often.
            pause_s = min(max(_POLL_S, 5 * (time.monotonic() - asked_at)), _SLOWEST_POLL_S)
            yield progress
            is_stuck = progress.storage_fault and not (progress.events or progress.sweep.done)
            stuck_since = (stuck_since or asked_at) if is_stuck else None
            if stuck_since and asked_at - stuck_since >= min(patience_s, _STORAGE_PATIENCE_S):
                raise UnavailableError(
                    f"{progress.storage_fault} Sweep {progress.sweep.id} is kept, with its measurements. "
                    f"Once that is mended: benchfleet wait {progress.sweep.id}"
                )
            if not progress.sweep.done:
                # While jobs are queued, asking as each one ends would hold up the next.
                (time.sleep if progress.sweep.counts.get("queued") else self._lab.await_end)(pause_s)
            elif len(progress.events) < _EVENTS_PER_REPLY:
                return

    def cancel(self, sweep: str) -> Sweep:
        return self._connection.one(Sweep, "POST", f"/sweeps/{segment(sweep)}/cancel")

    def retry(self, sweep: str) -> Sweep:
        """Queue the sweep's failed and cancelled jobs again."""
        return self._connection.one(Sweep, "POST", f"/sweeps/{segment(sweep)}/retry")

    def sweep(self, sweep: str) -> Sweep:
        return self._connection.one(Sweep, "GET", f"/sweeps/{segment(sweep)}")

    @Listing
    def sweeps(self, *, limit: int | None = None) -> Stream[Sweep]:
        """Newest first."""
        return self._connection.pages(Sweep, "/sweeps", {}, limit)

    @Listing
    def jobs(
        self, *, sweep: str | None = None, state: JobState | None = None, limit: int | None = None
    ) -> Stream[Job]:
        """Newest first; one sweep's are in order."""
        return self._connection.pages(Job, "/jobs", {"sweep": sweep, "state": state}, limit)

    def log(self, job: str) -> str:
        return self._connection.send("GET", f"/jobs/{segment(job)}/log").text


@contextmanager
def errors_in_keywords(sweep: SweepLike | None = None) -> Iterator[None]:
    """Not for a SweepRequest, which is what the commands make of their options."""
    try:
        yield
    except BenchfleetError as error:
        if not isinstance(sweep, SweepRequest):
            error.args = (in_keywords(str(error)),)
        raise


def in_keywords(message: str) -> str:
    from benchfleet.sweeps.settings import reworded

    def assigned(found: re.Match[str]) -> str:
        return f"`{found[1]}=[{found[2].replace(',', ', ')}]`"

    return re.sub(r"`(\w+)` (\d+(?:,\d+)+)", assigned, reworded(message, "`{}`".format, _OWN_KEYWORDS))


def as_post(request: SweepRequest) -> dict[str, Any]:
    """It has an id, so it may be posted twice."""
    return _as_json(request.model_copy(update={"request_id": request.request_id or uuid.uuid4().hex}))


def _as_json(request: SweepRequest) -> dict[str, Any]:
    """As the arguments of a post. Case by case, so that a large sweep is in memory only as text."""
    head = request.model_dump_json(exclude={"cases"}, exclude_defaults=True).removesuffix("}")
    cases = ",".join(each.model_dump_json(exclude_defaults=True) for each in request.cases)
    return {"content": f'{head},"cases":[{cases}]}}', "headers": {"Content-Type": "application/json"}}


def as_request(
    sweep: SweepLike | None,
    keys: Mapping[str, object],
    live_folders: Sequence[str] = (),
    *,
    project: str | None = None,
) -> SweepRequest:
    try:
        if isinstance(sweep, Mapping) and _is_dumped_request(sweep):
            sweep = SweepRequest.model_validate(sweep)
        if not isinstance(sweep, SweepRequest):
            from benchfleet.sweeps.keywords import as_benchmarks, read_call
            from benchfleet.sweeps.request import build_request

            sweep = build_request(*read_call(as_benchmarks(sweep), keys), live_folders)
        elif keys:
            raise InputError(f"{min(keys)} can't be added to a SweepRequest, whose cases are complete.")
        return sweep.in_project(project)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None


def _is_dumped_request(sweep: Mapping[str, Any]) -> bool:
    """As the HTTP API takes it. In a sweep file, no key of an explicit case holds a runtime."""
    cases = sweep.get("cases")
    first = cases[0] if isinstance(cases, list | tuple) and cases else None
    return isinstance(first, Mapping) and isinstance(case := first.get("case"), Mapping) and "model" in case
