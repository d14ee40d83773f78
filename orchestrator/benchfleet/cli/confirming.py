"""Follows alerts' confirmations to their end."""

from benchfleet.cli.following import Terminal
from benchfleet.cli.terminal import say
from benchfleet.lab.session import LabSession
from benchfleet_contract.alerts import Alert


def confirm_and_wait(lab: LabSession, ids: list[str], *, again: bool) -> list[Alert]:
    lab.start_worker()
    seen: dict[str, None] = {}
    while True:
        latest = lab.client.confirm_alerts(ids, again=again and not seen)
        seen |= dict.fromkeys(alert.id for alert in latest)
        running = {
            confirmation.sweep: alert
            for alert in latest
            if (confirmation := alert.confirmation) and confirmation.state == "pending" and confirmation.sweep
        }
        if not running:
            return lab.client.confirm_alerts(list(seen)) if seen else []
        for sweep, alert in running.items():
            say(f"Confirming {alert.id} ({alert.name}, {alert.headline}) on {alert.device}.")
            Terminal().follow(lab.client, sweep)
