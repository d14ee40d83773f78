"""The Python client of a coordinator."""

import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Self
from urllib.parse import quote

from benchfleet.client.alerts import AlertMethods
from benchfleet.client.corrections import CorrectionMethods
from benchfleet.client.devices import DeviceMethods
from benchfleet.client.queries import QueryMethods
from benchfleet.connection import Connection, segment
from benchfleet.sources.dimensions import fitted_to_models, local_files
from benchfleet.sources.reader import SourceReader
from benchfleet.sources.sending import send_missing_files
from benchfleet.sources.snapshots import EVERY_FOLDER, SnapshotReader
from benchfleet.transfer.client import TransferMethods
from benchfleet_contract.devices import HealthCheck
from benchfleet_contract.errors import BenchfleetError, InputError, UnavailableError
from benchfleet_contract.limits import MAX_FETCH_S
from benchfleet_contract.pairs import PairedVerdict
from benchfleet_contract.schedules import Firing, Schedule, ScheduleChange, ScheduleRequest
from benchfleet_contract.settings import Settings
from benchfleet_contract.sweeps import Job, JobState, Progress, Sweep, SweepRequest
from benchfleet_contract.tokens import NewToken, Role, Token

_POLL_S, _SLOWEST_POLL_S = 0.25, 2.0
_EVENTS_PER_REPLY = 1000
_SUBMIT_TRIES = 3
_FEW_CASES = 50


class Client(DeviceMethods, QueryMethods, AlertMethods, TransferMethods, CorrectionMethods):
    """Talks to the coordinator at `url`. Its own errors are all `BenchfleetError`s."""

    def __init__(self, url: str, token: str | None = None) -> None:
        self._connection = Connection(url, token)

    @cached_property
    def _home(self) -> Path:
        return Settings().home

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def upload(self, sweep: SweepRequest | Path | str, *, reader: SourceReader | None = None) -> SweepRequest:
        """Read a sweep's files, send those that the coordinator lacks, and return it with their hashes."""
        reader = reader or SourceReader(self._home)
        request = reader.read_sweep(_as_request(sweep))
        send_missing_files(self._connection, reader, request)
        return request

    def submit(
        self,
        sweep: SweepRequest | Path | str,
        *,
        project: str | None = None,
        reader: SourceReader | None = None,
    ) -> Sweep:
        """Upload and queue a sweep, a sweep file or a model."""
        reader = reader or SourceReader(self._home)
        request = reader.read_sweep(_as_request(sweep).in_project(project))
        body = request.model_dump(mode="json", exclude_defaults=True)
        body["request_id"] = request.request_id or uuid.uuid4().hex
        # The files are usually there already, and posting a few cases costs no more than asking.
        if len(request.cases) <= _FEW_CASES:
            with suppress(InputError):
                return self._post_sweep(body)
        send_missing_files(self._connection, reader, request)
        return self._post_sweep(body)

    def _post_sweep(self, body: Mapping[str, object]) -> Sweep:
        for _ in range(_SUBMIT_TRIES - 1):
            try:
                return self._connection.one(Sweep, "POST", "/sweeps", json=body)
            except UnavailableError:
                time.sleep(1)
        return self._connection.one(Sweep, "POST", "/sweeps", json=body)

    def plan(self, sweep: SweepRequest | Path | str) -> list[Job]:
        """The jobs that `submit` would make. Nothing is downloaded or stored."""
        request = fitted_to_models(_as_request(sweep), local_files)
        body = request.model_dump(mode="json", exclude_defaults=True)
        return self._connection.rows(Job, self._connection.send("POST", "/sweeps/plan", json=body))

    def progress(
        self,
        sweep: str,
        *,
        patience_s: float = 300,
        on_outage: Callable[[UnavailableError], None] | None = None,
    ) -> Iterator[Progress]:
        """Follow a sweep to its end, riding out `patience_s` of silence, as when the coordinator restarts."""
        cursor = 0
        silent_since = None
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
            if not progress.sweep.done:
                time.sleep(pause_s)
            elif len(progress.events) < _EVENTS_PER_REPLY:
                return

    def wait(self, sweep: str) -> Sweep:
        """Block until no job of the sweep is queued or running."""
        for progress in self.progress(sweep):
            latest = progress.sweep
        return latest

    def cancel(self, sweep: str) -> Sweep:
        return self._connection.one(Sweep, "POST", f"/sweeps/{segment(sweep)}/cancel")

    def retry(self, sweep: str) -> Sweep:
        """Queue the sweep's failed and cancelled jobs again."""
        return self._connection.one(Sweep, "POST", f"/sweeps/{segment(sweep)}/retry")

    def sweep(self, sweep: str) -> Sweep:
        return self._connection.one(Sweep, "GET", f"/sweeps/{segment(sweep)}")

    def sweeps(self, *, limit: int | None = None) -> list[Sweep]:
        """Newest first."""
        return list(self._connection.pages(Sweep, "/sweeps", {}, limit))

    def jobs(
        self, *, sweep: str | None = None, state: JobState | None = None, limit: int | None = None
    ) -> list[Job]:
        """Newest first; one sweep's are in order."""
        return list(self._connection.pages(Job, "/jobs", {"sweep": sweep, "state": state}, limit))

    def log(self, job: str) -> str:
        return self._connection.send("GET", f"/jobs/{segment(job)}/log").text

    def ab(
        self,
        a: Path | str,
        b: Path | str | None = None,
        *,
        metric: str | None = None,
        fail_above: float | None = None,
        margin: float | None = None,
        max_pairs: int | None = None,
        max_time: float | None = None,
        allow_missing: bool = False,
        **settings: object,
    ) -> PairedVerdict | list[PairedVerdict]:
        """Run A and B in pairs and wait. Two sweep files, or commands of several benchmarks, give a list.

        `settings` are a sweep file's keys. `fail_above` and `margin` are percentages.
        """
        from benchfleet.sweeps.pairs import paired_request, pairing_of
        from benchfleet.sweeps.request import keyword_options
        from benchfleet.sweeps.suites import are_suites, suite_request

        targets, options = [str(each) for each in (a, b) if each is not None], keyword_options(settings)
        pairing = pairing_of(
            metric=metric,
            margin_pct=margin,
            gate_pct=fail_above,
            max_pairs=max_pairs,
            max_time=max_time,
            allow_missing=allow_missing,
        )
        if is_suite := are_suites(targets):
            sweep = self.submit(suite_request(targets, options, pairing, self)).id
        else:
            sweep = self.submit(paired_request(targets, options, pairing)).id
        try:
            self.wait(sweep)
        except KeyboardInterrupt:
            self.cancel(sweep)
            raise
        rows = self.ab_verdicts(sweep)
        if is_suite or rows[1:]:
            return rows
        if not rows[0].pairs and rows[0].gate is None:
            raise BenchfleetError(f"Job {rows[0].job} has no verdict: {rows[0].note or rows[0].word}")
        return rows[0]

    def ab_verdict(self, job: str) -> PairedVerdict:
        """What a paired comparison found."""
        return self._connection.one(PairedVerdict, "GET", f"/jobs/{segment(job)}/ab")

    def ab_verdicts(self, sweep: str) -> list[PairedVerdict]:
        """A row for each case and benchmark of a paired sweep."""
        return self._connection.rows(
            PairedVerdict, self._connection.send("GET", f"/sweeps/{segment(sweep)}/ab")
        )

    def check_device(self, name: str) -> HealthCheck:
        """Run a health check as soon as the device is free, and wait for the verdict."""
        job = self._connection.one(HealthCheck, "POST", f"/devices/{segment(name)}/checks").job
        self.wait(job.partition(".")[0])
        checks = self._connection.pages(HealthCheck, "/devices/checks", {"device": name}, None)
        return next(check for check in checks if check.job == job)

    def add_schedule(
        self,
        sweep: SweepRequest | Path | str,
        cron: str,
        *,
        timezone: str = "UTC",
        name: str | None = None,
        project: str | None = None,
        snapshot: bool = False,
    ) -> Schedule:
        """The coordinator reads the sweep's paths at each firing. `snapshot` uploads a copy instead."""
        given, file = self._to_schedule(sweep, snapshot=snapshot)
        request = ScheduleRequest(
            sweep=given, file=file, cron=cron, timezone=timezone, name=name, project=project
        )
        body = request.model_dump(mode="json", exclude_defaults=True)
        return self._connection.one(Schedule, "POST", "/schedules", json=body)

    def update_schedule(
        self,
        name: str,
        sweep: SweepRequest | Path | str | None = None,
        *,
        cron: str | None = None,
        timezone: str | None = None,
        project: str | None = None,
        snapshot: bool = False,
    ) -> Schedule:
        """What is left out stays as it is. `snapshot` is for `sweep`, as in `add_schedule`."""
        if snapshot and sweep is None:
            raise InputError("A snapshot needs the sweep whose paths it copies.")
        given, file = (None, None) if sweep is None else self._to_schedule(sweep, snapshot=snapshot)
        return self._change_schedule(
            name, ScheduleChange(sweep=given, file=file, cron=cron, timezone=timezone, project=project)
        )

    def pause_schedule(self, name: str) -> Schedule:
        return self._change_schedule(name, ScheduleChange(paused=True))

    def resume_schedule(self, name: str) -> Schedule:
        return self._change_schedule(name, ScheduleChange(paused=False))

    def run_schedule(self, name: str) -> Sweep:
        """Fire it now. This returns once the coordinator has fetched its sources."""
        return self._connection.one(Sweep, "POST", f"/schedules/{segment(name)}/run", timeout=2 * MAX_FETCH_S)

    def remove_schedule(self, name: str) -> None:
        self._connection.send("DELETE", f"/schedules/{segment(name)}")

    def schedule(self, name: str) -> Schedule:
        return self._connection.one(Schedule, "GET", f"/schedules/{segment(name)}")

    def schedules(self) -> list[Schedule]:
        return self._connection.rows(Schedule, self._connection.send("GET", "/schedules"))

    def firings(self, name: str, *, limit: int | None = None) -> list[Firing]:
        """What became of a schedule's due times, newest first."""
        return list(self._connection.pages(Firing, f"/schedules/{segment(name)}/firings", {}, limit))

    def model_folders(self) -> list[str]:
        """The folders that the coordinator reads for anyone's schedule."""
        return list(self._connection.send("GET", "/model-folders").json())

    def create_token(self, name: str, role: Role) -> NewToken:
        return self._connection.one(NewToken, "POST", "/tokens", json={"name": name, "role": role})

    def tokens(self) -> list[Token]:
        return self._connection.rows(Token, self._connection.send("GET", "/tokens"))

    def enable_tokens(self, *names: str) -> None:
        """Turn on tokens that a restore turned off. Only the lab's owner may."""
        self._connection.send("POST", "/tokens/enable", json={"names": names})

    def revoke_token(self, name: str) -> None:
        self._connection.send("DELETE", f"/tokens/{quote(name, safe='')}")

    def _to_schedule(
        self, sweep: SweepRequest | Path | str, *, snapshot: bool
    ) -> tuple[SweepRequest, str | None]:
        # Without a snapshot every path goes unread, and the coordinator refuses those that it may not read.
        folders = self.model_folders() if snapshot else EVERY_FOLDER
        reader = SnapshotReader(self._home, folders, copy=snapshot)
        request = self.upload(_as_request(sweep, folders), reader=reader)
        is_file = not isinstance(sweep, SweepRequest) and "://" not in str(sweep)
        return request, str(Path(str(sweep)).expanduser().absolute()) if is_file else None

    def _change_schedule(self, name: str, change: ScheduleChange) -> Schedule:
        body = change.model_dump(mode="json", exclude_defaults=True)
        return self._connection.one(Schedule, "PATCH", f"/schedules/{segment(name)}", json=body)


def _as_request(sweep: SweepRequest | Path | str, live_folders: Sequence[str] = ()) -> SweepRequest:
    if isinstance(sweep, SweepRequest):
        return sweep
    from benchfleet.sweeps.request import build_request

    return build_request(str(sweep), {}, live_folders)
