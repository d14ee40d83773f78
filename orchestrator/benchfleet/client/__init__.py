"""The Python client of a coordinator."""

import secrets
import weakref
from pathlib import Path
from typing import Self
from urllib.parse import quote

from benchfleet.client.alerts import AlertMethods
from benchfleet.client.corrections import CorrectionMethods
from benchfleet.client.running import RunMethods
from benchfleet.client.sweeps import SweepLike, as_request
from benchfleet.connection import Connection, Lab, Listing, Stream, segment
from benchfleet.dataframes import Rows
from benchfleet.sources.snapshots import EVERY_FOLDER, SnapshotReader
from benchfleet.transfer.client import TransferMethods
from benchfleet_contract.devices import HealthCheck
from benchfleet_contract.errors import InputError
from benchfleet_contract.limits import MAX_FETCH_S
from benchfleet_contract.schedules import Firing, Schedule, ScheduleChange, ScheduleRequest
from benchfleet_contract.sweeps import Sweep, SweepRequest
from benchfleet_contract.tokens import NewToken, Role, Token


class Client(RunMethods, AlertMethods, TransferMethods, CorrectionMethods):
    """Talks to the coordinator at `url`. Its own errors are all `BenchfleetError`s.

    Without a `url` it finds the lab as the commands do: BENCHFLEET_URL, else the `serve` on
    BENCHFLEET_HOME, else an embedded one.
    """

    def __init__(self, url: str | Lab | None = None, token: str | None = None) -> None:
        if url is None:
            from benchfleet.lab.finding import lab_of_program

            url = lab_of_program(token)
        self._lab = url if isinstance(url, Lab) else Lab(url, token)
        self._connection = Connection(self._lab.url, self._lab.token)
        # Also at exit, and once neither the client nor a stream of its rows is left.
        self._leave = weakref.finalize(self._connection, self._lab.leave)

    def close(self) -> None:
        self._connection.close()
        self._leave()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def check_device(self, name: str) -> HealthCheck:
        """Run a health check as soon as the device is free, and wait for the verdict."""
        with self._lab.working():
            job = self._connection.one(HealthCheck, "POST", f"/devices/{segment(name)}/checks").job
            self.wait(job.partition(".")[0])
        return next(check for check in self.health_checks.stream(name) if check.job == job)

    def add_schedule(
        self,
        sweep: SweepLike,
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
        sweep: SweepLike | None = None,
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
        with self._lab.working():
            return self._connection.one(
                Sweep, "POST", f"/schedules/{segment(name)}/run", timeout=2 * MAX_FETCH_S
            )

    def remove_schedule(self, name: str) -> None:
        self._connection.send("DELETE", f"/schedules/{segment(name)}")

    def schedule(self, name: str) -> Schedule:
        return self._connection.one(Schedule, "GET", f"/schedules/{segment(name)}")

    def schedules(self) -> Rows[Schedule]:
        return self._connection.rows(Schedule, self._connection.send("GET", "/schedules"))

    @Listing
    def firings(self, name: str, *, limit: int | None = None) -> Stream[Firing]:
        """What became of a schedule's due times, newest first."""
        return self._connection.pages(Firing, f"/schedules/{segment(name)}/firings", {}, limit)

    def model_folders(self) -> list[str]:
        """The folders that the coordinator reads for anyone's schedule."""
        return list(self._connection.send("GET", "/model-folders").json())

    def create_token(self, name: str, role: Role) -> NewToken:
        body = {"name": name, "role": role, "request_id": secrets.token_hex(24)}
        return self._connection.one(NewToken, "POST", "/tokens", json=body)

    def tokens(self) -> Rows[Token]:
        return self._connection.rows(Token, self._connection.send("GET", "/tokens"))

    def enable_tokens(self, *names: str) -> None:
        """Turn on tokens that a restore turned off. Only the lab's owner may."""
        self._connection.send("POST", "/tokens/enable", json={"names": names})

    def revoke_token(self, name: str) -> None:
        self._connection.send("DELETE", f"/tokens/{quote(name, safe='')}")

    def _to_schedule(self, sweep: SweepLike, *, snapshot: bool) -> tuple[SweepRequest, str | None]:
        # Without a snapshot every path goes unread, and the coordinator refuses those that it may not read.
        folders = self.model_folders() if snapshot else EVERY_FOLDER
        reader = SnapshotReader(self._home, folders, copy=snapshot)
        request = self.upload(as_request(sweep, {}, folders), reader=reader)
        is_file = isinstance(sweep, Path | str) and "://" not in str(sweep)
        return request, str(Path(str(sweep)).expanduser().absolute()) if is_file else None

    def _change_schedule(self, name: str, change: ScheduleChange) -> Schedule:
        body = change.model_dump(mode="json", exclude_defaults=True)
        return self._connection.one(Schedule, "PATCH", f"/schedules/{segment(name)}", json=body)
