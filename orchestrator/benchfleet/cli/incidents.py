"""`benchfleet incidents` and its subcommands."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from benchfleet.cells import facets_text
from benchfleet.cli import choice
from benchfleet.cli.filters import with_step_filters
from benchfleet.cli.options import DEFAULT_LIMIT, AllOption, Format, FormatOption, LimitOption
from benchfleet.cli.session import lab_session
from benchfleet.cli.terminal import say

if TYPE_CHECKING:
    from benchfleet.cli.output import Column
    from benchfleet_contract.alerts import AlertState

app = typer.Typer()
IncidentIds = Annotated[list[str], typer.Argument(metavar="INCIDENT...", help="Incidents' ids.")]


@app.callback(invoke_without_command=True)
@with_step_filters
def incidents(
    context: typer.Context,
    filters: dict[str, Any],
    state: Annotated[
        Literal["open", "acknowledged", "dismissed", "closed"] | None,
        typer.Option(help="Only in this state."),
    ] = None,
    limit: LimitOption = DEFAULT_LIMIT,
    every: AllOption = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """List incidents, each the alerts of one time and one cause, latest first.

    Example:
      benchfleet incidents --state open --since 30d
    """
    if context.invoked_subcommand:
        return
    from benchfleet.cli.output import print_listing
    from benchfleet_contract.alerts import Incident

    with lab_session() as lab:
        print_listing(
            Incident,
            lambda rows: lab.client.incidents.stream(**filters, state=state, limit=rows),
            None if every else limit,
            _columns(),
            output_format,
        )


def _columns() -> "list[Column]":
    from benchfleet.cli.output import Column

    return [
        Column("id"),
        Column("changed (UTC)", "changed_at"),
        Column("state"),
        Column("change", "headline"),
        Column("series", numeric=True),
        Column("cause"),
        Column("what changed", lambda incident: ", ".join(map(str, incident.changes)) or None),
        Column("commits"),
        Column("in common", lambda incident: facets_text(incident.common)),
    ]


@app.command()
def show(
    incident_id: Annotated[str, typer.Argument(metavar="INCIDENT", help="An incident's id.")],
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Say what an incident's series have in common, what it spared, and how to find its commit.

    Example:
      benchfleet incidents show k7mq2xwd
    """
    from benchfleet.cli.output import Column, cell_text, print_rows
    from benchfleet_contract.alerts import Incident

    with lab_session() as lab:
        incident = lab.client.incident(incident_id)
    columns = [
        *_columns(),
        Column("affected", lambda each: facets_text(each.differing)),
        Column("spared", lambda each: facets_text(each.spared or {})),
        Column("reruns", "confirmations"),
        Column("series back", lambda each: each.returned or None),
        Column("closed (UTC)", "closed_at"),
        Column("set by", "triaged_by"),
        Column("link", "commits_url"),
        Column("find the commit", "bisect"),
        Column("alerts", lambda each: f"benchfleet alerts --incident {each.id}" if each.alerts else None),
    ]
    if output_format is not Format.TABLE or choice.is_made():
        print_rows(Incident, [incident], columns, output_format)
        return
    for column in columns:
        if text := cell_text(column.of(incident)):
            print(f"{column.header:<17}{text}")


@app.command()
def ack(ids: IncidentIds) -> None:
    """Acknowledge incidents and their alerts, those still to come too.

    Example:
      benchfleet incidents ack k7mq2xwd
    """
    _set_state(ids, "acknowledged")


@app.command()
def dismiss(ids: IncidentIds) -> None:
    """Dismiss incidents and their alerts: they are noise, or don't matter.

    Example:
      benchfleet incidents dismiss k7mq2xwd
    """
    _set_state(ids, "dismissed")


@app.command()
def reopen(ids: IncidentIds) -> None:
    """Undo `ack` or `dismiss`.

    Example:
      benchfleet incidents reopen k7mq2xwd
    """
    _set_state(ids, "open")


def _set_state(ids: list[str], state: "AlertState") -> None:
    with lab_session() as lab:
        for each in lab.client.set_incident_state(ids, state):
            closed = " It is closed, since its level has returned." * (each.state == "closed")
            say(f"{each.id} ({each.series} series, {each.headline}) and its alerts are {state}.{closed}")
