"""adb, its server and the phones on it."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchfleet.lab.doctor.checks import Finding, broken, note, ok
from benchfleet_contract.devices import DeviceReport
from benchfleet_worker.config import WorkerConfig, default_worker_name
from benchfleet_worker.transports.adb.server import AdbServer, installed_adb

_ANSWER_S = 12


def phones(config: WorkerConfig) -> Iterator[Finding]:
    server, program = AdbServer.from_environment(), installed_adb()
    where = f"{server.host}:{server.port}"
    if not server.is_listening():
        if os.environ.get("ANDROID_ADB_SERVER_HOST", "") not in ("", "127.0.0.1", "localhost"):
            remedy = "Run `adb -a start-server` there, or correct ANDROID_ADB_SERVER_HOST."
            yield broken("adb", f"no server answers at {where}", remedy)
        elif program:
            remedy = "A worker starts it. To check phones now, run `adb start-server` first."
            yield note("adb", f"{program} is installed, and no server is running at {where}", remedy)
        else:
            yield note(
                "adb", "not installed", "For phones, install Android's platform-tools (apt install adb)."
            )
        return
    from benchfleet_worker.transports.adb.link import list_connections

    connections = list_connections(server)
    yield ok("adb", f"the server at {where} answers")
    reports = [report for report in _reports(server, len(connections)) if config.takes(report)]
    if not reports:
        yield note(
            "phones", "none is connected", "Turn on USB debugging and plug one in, or use `adb connect`."
        )
    for report in reports:
        name = f"phone {report.key.partition(':')[2]}"
        if report.state != "online":
            yield broken(
                name, f"{report.model or 'It'} is {report.state}", report.remedy or "Plug it in again."
            )
        elif all(offer.unavailable for offer in report.offers if offer.backend == "cpu") and report.offers:
            yield broken(
                name, f"{report.model} is online, but can run no model", report.offers[0].unavailable or ""
            )
        else:
            yield ok(name, f"{report.model} is online")


def _reports(server: AdbServer, connections: int) -> list[DeviceReport]:
    from benchfleet_worker.devices.android.phone import NOT_ANSWERING
    from benchfleet_worker.devices.android.roster import Roster

    deadline = time.monotonic() + _ANSWER_S
    # The roster writes down the phones that it meets, which must not reach the real home.
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        roster = Roster(server, default_worker_name(), Path(scratch), cache_limit_bytes=0)
        while True:
            reports = [phone.report() for phone in roster.scan()]
            awaited = (connections and not reports) or any(each.remedy == NOT_ANSWERING for each in reports)
            if not awaited or time.monotonic() > deadline:
                return reports
            time.sleep(0.2)
