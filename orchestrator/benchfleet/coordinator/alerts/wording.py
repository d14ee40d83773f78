"""The title and body of each notification, as plain text."""

from collections import Counter
from collections.abc import Sequence

from benchfleet.analysis.budgets import reasons
from benchfleet.analysis.grouping import grouped
from benchfleet.analysis.watched import size_pct
from benchfleet.cells import facets_text, first_few
from benchfleet.coordinator.alerts.builds import OldBuild
from benchfleet.store.identifiers import job_id
from benchfleet.store.jobs import ListedJob
from benchfleet.store.nights import Missed, Suspect
from benchfleet_contract.alerts import Alert, Incident
from benchfleet_contract.analysis.verdict import SUSPECT_CODES
from benchfleet_contract.budgets import BudgetCheck, budget_tally
from benchfleet_contract.sweeps import Sweep

MOST_LINES = 8
MOST_INCIDENTS = 5
_LONGEST_LINE = 240


def new_incidents(
    latest_first: Sequence[Incident], alerts: Sequence[Alert], lab: str | None
) -> tuple[str, str]:
    """`lab` is the address of its dashboard."""
    counts = Counter(alert.direction for alert in sorted(alerts, key=lambda alert: not alert.worse))
    tally = ", ".join(f"{count} {way}" for way, count in counts.items())
    by_incident, lines = grouped(alerts, lambda alert: alert.incident), []
    for incident in latest_first[:MOST_INCIDENTS]:
        own = by_incident.get(incident.id, [])
        lines += [*_incident_lines(incident, lab), *_alert_lines(own, lab), ""]
    if earlier := latest_first[MOST_INCIDENTS:]:
        lines.append(f"And {_counted(len(earlier), 'earlier incident')}.")
    lines.append(f"See them all at {lab}/incidents" if lab else "See them all with: benchfleet incidents")
    held = f"{_counted(len(alerts), 'new alert')} ({tally})" if alerts else "which no series shows alone"
    return f"benchfleet: {_counted(len(latest_first), 'incident')}, {held}", "\n".join(lines)


def _incident_lines(incident: Incident, lab: str | None) -> list[str]:
    changes = ", ".join(map(str, incident.changes))
    changes = changes or ("only the commit changed" if incident.commits else "no recorded change")
    closed = f", back at the old level since {incident.closed_at:%Y-%m-%d}" if incident.closed_at else ""
    facts = {
        "In common": incident.series > 1 and facets_text(incident.common),
        "Affected": facets_text(incident.differing),
        "Spared": facets_text(incident.spared or {}),
        "Commits": incident.commits and " ".join(filter(None, [str(incident.commits), incident.commits_url])),
        "Find the commit": incident.bisect,
        "Page": lab and f"{lab}/incidents/{incident.id}",
    }
    return [
        f"{incident.changed_at:%Y-%m-%d}: {changes}",
        f"Incident {incident.id}: {incident.series} series, {incident.headline}{closed}",
        *(f"{what}: {' '.join(fact.split())}" for what, fact in facts.items() if fact),
    ]


def night(
    schedule: str,
    sweep: Sweep,
    failed: Sequence[ListedJob],
    suspects: Sequence[Suspect],
    builds: Sequence[OldBuild],
    found: Sequence[Alert],
    returns: Sequence[Alert],
    missed: Sequence[Missed],
    lab: str | None,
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
        of = sorted({alert.incident for alert in found if alert.incident})
        lines += [
            "",
            "New alerts:",
            *_alert_lines(found, lab),
            f"In {_counted(len(of), 'incident')}: {first_few(of, MOST_LINES)}",
            *(f"  {lab}/incidents/{incident}" for incident in of[:MOST_INCIDENTS] if lab),
        ]
    if returns:
        lines += ["", "Back at the old level:", *_alert_lines(returns, lab)]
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


def _alert_lines(alerts: Sequence[Alert], lab: str | None) -> list[str]:
    largest = sorted(
        alerts, key=lambda alert: (not alert.confirmation, -size_pct(alert.before, alert.after))
    )[:MOST_LINES]
    lines = _listed([_describe(alert) for alert in largest], len(alerts))
    for place, alert in reversed(list(enumerate(largest, 1))):
        lines[place:place] = [f"  {line}" for line in _listed(_blame(alert), 0)]
        lines[place:place] = [f"  {lab}/alerts/{alert.id}"] if lab else []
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
