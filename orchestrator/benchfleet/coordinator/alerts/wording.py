"""The title and body of each notification, as plain text."""

from collections.abc import Sequence

from benchfleet.store.database import Record
from benchfleet.store.identifiers import job_id
from benchfleet_contract.alerts import Alert
from benchfleet_contract.sweeps import Sweep

MOST_LINES = 8
_MOST_CAUSES = 5
_LONGEST_LINE = 240


def new_alerts(causes: Sequence[Sequence[Alert]]) -> tuple[str, str]:
    everything = [alert for alike in causes for alert in alike]
    slower = sum(alert.change_pct > 0 for alert in everything)
    counts = {"slower": slower, "faster": len(everything) - slower}
    tally = ", ".join(f"{count} {way}" for way, count in counts.items() if count)
    latest_first = sorted(causes, key=lambda alike: alike[0].changed_at, reverse=True)
    lines = []
    for alike in latest_first[:_MOST_CAUSES]:
        changes = ", ".join(map(str, alike[0].changes)) or "no recorded change"
        lines += [f"{min(alert.changed_at for alert in alike):%Y-%m-%d}: {changes}", *_alert_lines(alike), ""]
    if earlier := sum(map(len, latest_first[_MOST_CAUSES:])):
        lines.append(f"And {_counted(earlier, 'earlier alert')}.")
    lines.append("See them all with: benchfleet alerts")
    return f"benchfleet: {_counted(len(everything), 'new alert')} ({tally})", "\n".join(lines)


def night(schedule: str, sweep: Sweep, failed: Sequence[Record], found: Sequence[Alert]) -> tuple[str, str]:
    tally = ", ".join(f"{count} {state}" for state, count in sweep.counts.items() if count)
    lines = [f"Sweep {sweep.id}: {tally}."]
    if failed:
        failures = [
            f"{job_id(sweep.id, job.number)} {job.name} on {job.device or 'no device'}: {job.error}"
            for job in failed
        ]
        lines += ["", "Failed:", *_listed(failures, sweep.counts["failed"])]
    if found:
        lines += ["", "New alerts:", *_alert_lines(found)]
    return f"benchfleet: {schedule}: {tally}; {_counted(len(found), 'new alert')}", "\n".join(lines)


def _alert_lines(alerts: Sequence[Alert]) -> list[str]:
    largest = sorted(alerts, key=lambda alert: (not alert.confirmation, -abs(alert.change_pct)))[:MOST_LINES]
    lines = _listed([_describe(alert) for alert in largest], len(alerts))
    for place, alert in reversed(list(enumerate(largest, 1))):
        lines[place:place] = [f"  {line}" for line in _listed(_blame(alert), 0)]
    return lines


def _blame(alert: Alert) -> list[str]:
    if alert.confirmation is None:
        return []
    cause = f"cause: {alert.cause}, " if alert.confirmation.state == "confirmed" else "confirmation "
    operators = [f"operators: {', '.join(map(str, alert.operators))}"] if alert.operators else []
    return [f"{cause}{alert.confirmation}", *operators]


def _describe(alert: Alert) -> str:
    params = [
        f"{key}={value}" for key, value in alert.params.items() if (key, value) != ("model", alert.name)
    ]
    series = [alert.name, *params, alert.backend, alert.device and f"on {alert.device}"]
    levels = f"{alert.before_ms:.5g} to {alert.after_ms:.5g} ms"
    return f"{alert.id} {alert.change_pct:+.1f}% ({levels}) {' '.join(filter(None, series))}"


def _listed(items: Sequence[str], total: int) -> list[str]:
    lines = [f"- {' '.join(item.split())[:_LONGEST_LINE]}" for item in items]
    return lines + [f"- and {total - len(items)} more"] * (total > len(items))


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
