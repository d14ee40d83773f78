"""The title and body of each notification, as plain text."""

from collections import Counter
from collections.abc import Sequence

from benchfleet.analysis.budgets import reasons
from benchfleet.analysis.watched import size_pct
from benchfleet.coordinator.alerts.builds import OldBuild
from benchfleet.store.identifiers import job_id
from benchfleet.store.jobs import ListedJob
from benchfleet.store.nights import Missed, Suspect
from benchfleet_contract.alerts import Alert
from benchfleet_contract.analysis.verdict import SUSPECT_CODES
from benchfleet_contract.budgets import BudgetCheck, budget_tally
from benchfleet_contract.sweeps import Sweep

MOST_LINES = 8
_MOST_CAUSES = 5
_LONGEST_LINE = 240


def new_alerts(causes: Sequence[Sequence[Alert]]) -> tuple[str, str]:
    everything = [alert for alike in causes for alert in alike]
    counts = Counter(alert.direction for alert in sorted(everything, key=lambda alert: not alert.worse))
    tally = ", ".join(f"{count} {way}" for way, count in counts.items())
    latest_first = sorted(causes, key=lambda alike: alike[0].changed_at, reverse=True)
    lines = []
    for alike in latest_first[:_MOST_CAUSES]:
        changes = ", ".join(map(str, alike[0].changes)) or "no recorded change"
        lines += [f"{min(alert.changed_at for alert in alike):%Y-%m-%d}: {changes}", *_alert_lines(alike), ""]
    if earlier := sum(map(len, latest_first[_MOST_CAUSES:])):
        lines.append(f"And {_counted(earlier, 'earlier alert')}.")
    lines.append("See them all with: benchfleet alerts")
    return f"benchfleet: {_counted(len(everything), 'new alert')} ({tally})", "\n".join(lines)


def night(
    schedule: str,
    sweep: Sweep,
    failed: Sequence[ListedJob],
    suspects: Sequence[Suspect],
    builds: Sequence[OldBuild],
    found: Sequence[Alert],
    missed: Sequence[Missed],
) -> tuple[str, str]:
    tally = ", ".join(f"{count} {state}" for state, count in sweep.counts.items() if count)
    headlines = [tally]
    if missed:
        over = sum(run.gate == "fail" for run in missed)
        headlines.append(budget_tally(over, len(missed) - over))
    if suspects:
        headlines.append(_counted(len(suspects), "suspect run"))
    lines = [f"Sweep {sweep.id}: {'; '.join(headlines)}."]
    # A model that has never changed may be meant not to, so it stays out of the title.
    if days := max((build.days for build in builds if build.was_rebuilt), default=0):
        headlines.append(f"a build is {_counted(days, 'day')} old")
    if missed:
        misses = [f"{job_id(sweep.id, run.job_number)} {_miss(run)}" for run in missed[:MOST_LINES]]
        lines += ["", "Budgets:", *_listed(misses, len(missed))]
    if found:
        lines += ["", "New alerts:", *_alert_lines(found)]
    if failed:
        failures = [
            f"{job_id(sweep.id, job.number)} {job.name} on {job.device or 'no device'}: {job.error}"
            for job in failed
        ]
        lines += ["", "Failed:", *_listed(failures, sweep.counts["failed"])]
    if suspects:
        runs = [f"{job_id(sweep.id, run.job_number)} {_suspect(run)}" for run in suspects[:MOST_LINES]]
        lines += ["", "Suspect, so a smaller step can't show:", *_listed(runs, len(suspects))]
    if builds:
        ages = [_age(build) for build in builds[:MOST_LINES]]
        lines += ["", "No new build:", *_listed(ages, len(builds))]
    headlines.append(_counted(len(found), "new alert"))
    return f"benchfleet: {schedule}: {'; '.join(headlines)}", "\n".join(lines)


def _suspect(run: Suspect) -> str:
    codes = [caveat["code"] for caveat in run.caveats if caveat["code"] in SUSPECT_CODES]
    return f"{_series(run)}: {', '.join(codes)}"


def _miss(run: Missed) -> str:
    return f"{_series(run)}: {reasons(map(BudgetCheck.model_validate, run.budgets))}"


def _age(build: OldBuild) -> str:
    age = f"{_counted(build.days, 'day')} old, " if build.days else ""
    return f"{age}unchanged since {build.since:%Y-%m-%d %H:%M} UTC: {build.name}"


def _alert_lines(alerts: Sequence[Alert]) -> list[str]:
    largest = sorted(
        alerts, key=lambda alert: (not alert.confirmation, -size_pct(alert.before, alert.after))
    )[:MOST_LINES]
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
    levels = (
        f"{alert.before:.5g} to {alert.after:.5g} {alert.unit}".strip() + ", suspect runs" * alert.suspect
    )
    project = f" in {alert.project}" if alert.project else ""
    return f"{alert.id} {alert.headline} ({levels}) {_series(alert)}{project}"


def _series(of: Alert | Suspect | Missed | ListedJob) -> str:
    params = [f"{key}={value}" for key, value in of.params.items() if (key, value) != ("model", of.name)]
    return " ".join(filter(None, [of.name, *params, of.backend, of.device and f"on {of.device}"]))


def _listed(items: Sequence[str], total: int) -> list[str]:
    lines = [f"- {' '.join(item.split())[:_LONGEST_LINE]}" for item in items]
    return lines + [f"- and {total - len(items)} more"] * (total > len(items))


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
