"""SSH hosts, reached exactly as a worker reaches them."""

from collections.abc import Iterator
from contextlib import closing

from benchfleet.lab.doctor.checks import Finding, note, ok
from benchfleet_worker.config import default_worker_name
from benchfleet_worker.config_ssh import SshSettings


def no_boards() -> Iterator[Finding]:
    yield note("ssh", "no host is named", "To check a board, add --ssh HOST.")


def board(host: str, settings: SshSettings) -> Iterator[Finding]:
    from benchfleet_worker.devices.ssh.board import Board

    with closing(Board(default_worker_name(), host, settings, limit_bytes=0)) as machine:
        machine.check()
        if trouble := machine.trouble:
            raise trouble
        reports = [device.report() for device in machine.devices]
    for report in reports:
        name = f"ssh {host}" if report.kind == "ssh" else f"ssh {report.suggested_name}"
        runtimes = sorted({offer.runtime for offer in report.offers if not offer.unavailable} - {"command"})
        if runtimes:
            yield ok(name, f"{report.model} offers {', '.join(runtimes)}")
        else:
            reasons = dict.fromkeys(offer.unavailable for offer in report.offers if offer.unavailable)
            yield note(name, f"{report.model} answers, but can run no model", next(iter(reasons), ""))
