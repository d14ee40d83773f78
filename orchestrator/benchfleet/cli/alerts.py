"""`benchfleet alerts` and its subcommands."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from benchfleet.cli import choice
from benchfleet.cli.filters import with_step_filters
from benchfleet.cli.interrupts import raise_on_signals
from benchfleet.cli.options import DEFAULT_LIMIT, AllOption, Format, FormatOption, LimitOption
from benchfleet.cli.session import lab_session
from benchfleet.cli.terminal import say
from benchfleet_contract.errors import BenchfleetError, InputError

if TYPE_CHECKING:
    from benchfleet.cli.output import Column
    from benchfleet_contract.alerts import AlertState

app = typer.Typer()
AlertIds = Annotated[list[str], typer.Argument(metavar="ALERT...", help="Alerts' ids.")]


@app.callback(invoke_without_command=True)
@with_step_filters
def alerts(
    context: typer.Context,
    filters: dict[str, Any],
    state: Annotated[
        Literal["open", "acknowledged", "dismissed"] | None, typer.Option(help="Only in this state.")
    ] = None,
    incident: Annotated[str | None, typer.Option(metavar="ID", help="Only this incident's.")] = None,
    limit: LimitOption = DEFAULT_LIMIT,
    every: AllOption = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """List the steps and drifts found in time, memory, size and your own metrics, latest first.

    Example:
      benchfleet alerts --state open --device kind=android --since 30d
    """
    if context.invoked_subcommand:
        return
    from benchfleet.cli.output import print_listing
    from benchfleet_contract.alerts import Alert

    with lab_session() as lab:
        print_listing(
            Alert,
            lambda rows: lab.client.alerts.stream(**filters, state=state, incident=incident, limit=rows),
            None if every else limit,
            _columns(),
            output_format,
        )


def _columns() -> "list[Column]":
    from benchfleet.cli.columns import telling_params
    from benchfleet.cli.output import Column

    return [
        Column("id"),
        Column("changed (UTC)", "changed_at"),
        Column("project", optional=True),
        Column("name"),
        Column("params", telling_params),
        Column("device"),
        Column("backend", optional=True),
        Column("branch", optional=True),
        Column("metric"),
        Column("kind"),
        Column("change", lambda alert: f"{alert.change} {alert.direction}", numeric=True),
        Column("runs", lambda alert: "suspect" if alert.suspect else None),
        Column("before", numeric=True, optional=True),
        Column("after", numeric=True, optional=True),
        Column("unit", optional=True),
        Column("state", lambda alert: alert.state + ("" if alert.supported else ", no longer found")),
        Column("set by", "triaged_by", optional=True),
        Column("what changed", lambda alert: ", ".join(map(str, alert.changes)) or None),
        Column("cause"),
        Column("commits"),
        Column("incident", optional=True),
        Column("confirmation"),
        Column("operators", lambda alert: ", ".join(map(str, alert.operators[:3])) or None),
    ]


@app.command()
def confirm(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ALERT]...", help="Without any, those not yet rerun.")
    ] = None,
    again: Annotated[bool, typer.Option("--again", help="Even if they have been rerun before.")] = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Rerun before against after, and name the cause or dismiss the alert as noise.

    `serve` does this unasked. Ctrl-C stops the waiting, and the same command takes it up again.

    Example:
      benchfleet alerts confirm k7mq2xwd
    """
    if again and not ids:
        raise InputError("--again needs the ids of the alerts to rerun.")
    raise_on_signals()
    from benchfleet.cli.confirming import confirm_and_wait
    from benchfleet.cli.output import print_rows
    from benchfleet_contract.alerts import Alert

    choice.check(Alert, _columns())
    with lab_session() as lab:
        confirmed = confirm_and_wait(lab, ids or [], again=again)
    print_rows(Alert, confirmed, _columns(), output_format)
    if not confirmed:
        say("No alert waits to be confirmed.")


@app.command()
def ack(ids: AlertIds) -> None:
    """Acknowledge alerts: the step is real, and someone knows.

    Example:
      benchfleet alerts ack k7mq2xwd
    """
    _set_state(ids, "acknowledged")


@app.command()
def dismiss(ids: AlertIds) -> None:
    """Dismiss alerts: the step is noise, or doesn't matter.

    Example:
      benchfleet alerts dismiss k7mq2xwd
    """
    _set_state(ids, "dismissed")


@app.command()
def reopen(ids: AlertIds) -> None:
    """Undo `ack` or `dismiss`.

    Example:
      benchfleet alerts reopen k7mq2xwd
    """
    _set_state(ids, "open")


def _set_state(ids: list[str], state: "AlertState") -> None:
    with lab_session() as lab:
        for alert in lab.client.set_alert_state(ids, state):
            say(f"{alert.id} ({alert.name}, {alert.headline}) is {state}.")


@app.command()
def threshold(
    glob: Annotated[str | None, typer.Argument(metavar="GLOB", help="Benchmarks' names.")] = None,
    size: Annotated[str | None, typer.Argument(metavar="PERCENT", help="Such as 5%.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Go back to the default.")] = False,
    metric: Annotated[str, typer.Option(metavar="NAME", help="The metric to watch.")] = "median_ms",
    every: AllOption = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Set the smallest step that raises an alert, and list the thresholds.

    Examples:
      benchfleet alerts threshold 'mobilenet*' 5%
      benchfleet alerts threshold '*' 30% --metric load_ms
      benchfleet alerts threshold 'mobilenet*' --remove
    """
    if (size is not None) + remove != (glob is not None):
        raise InputError("Give a glob and then either a size, such as 5%, or --remove.")
    percent = None if size is None else _percent(size)
    from benchfleet.cli.output import Column, print_listing
    from benchfleet_contract.alerts import Threshold

    columns = [
        Column("name"),
        Column("metric"),
        Column("smallest step", lambda row: f"{row.min_change_pct:g}%", numeric=True),
    ]
    choice.check(Threshold, columns)
    with lab_session() as lab:
        if glob is not None:
            lab.client.set_alert_threshold(glob, percent, metric=metric)
        print_listing(Threshold, lambda _: lab.client.alert_thresholds(), None, columns, output_format)


def _percent(text: str) -> float:
    try:
        return float(text.strip().removesuffix("%"))
    except ValueError:
        raise InputError(f"A threshold is a percentage such as 5% or 0.5%, not {text!r}.") from None


@app.command("notify-test")
def notify_test() -> None:
    """Send a message to each address in the coordinator's BENCHFLEET_NOTIFY_URLS.

    Example:
      benchfleet alerts notify-test
    """
    with lab_session() as lab:
        deliveries = lab.client.test_notifications()
    for number, delivery in enumerate(deliveries, 1):
        say(f"Address {number} ({delivery.service}): {'delivered' if delivery.delivered else 'failed'}")
    if not all(delivery.delivered for delivery in deliveries):
        raise BenchfleetError("Not every address took the message. The coordinator's log says why.")
