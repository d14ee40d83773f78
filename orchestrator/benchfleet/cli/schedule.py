"""`benchfleet schedule` and its subcommands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from benchfleet.cli import choice
from benchfleet.cli.choice import Column
from benchfleet.cli.options import DEFAULT_LIMIT, AllOption, Format, FormatOption, LimitOption
from benchfleet.cli.session import lab_session
from benchfleet.cli.terminal import say
from benchfleet_contract.errors import InputError, NotFoundError

if TYPE_CHECKING:
    from benchfleet.client import Client
    from benchfleet.lab.session import LabSession
    from benchfleet_contract.schedules import Schedule

app = typer.Typer(no_args_is_help=True, help="Run sweeps by the clock, such as every night.")
ScheduleName = Annotated[str, typer.Argument(metavar="NAME", help="The schedule's name.")]
_CRON = typer.Option(metavar="EXPR", help="When: minute hour day month weekday, such as '30 2 * * *'.")
_TIMEZONE = typer.Option(metavar="ZONE", help="The clock that --cron goes by, such as Europe/Berlin.")
_PROJECT = typer.Option(metavar="NAME", help="The project of its results; by default, the schedule's name.")
_SNAPSHOT = typer.Option("--snapshot", help="Copy the sweep's paths now, and measure that copy every time.")
_NO_SERVER = "Schedules fire only while `benchfleet serve` is running."


@app.command()
def add(
    sweep: Annotated[str, typer.Argument(metavar="SWEEP.yaml", help="A sweep file, or a model.")],
    cron: Annotated[str, _CRON],
    timezone: Annotated[str, _TIMEZONE] = "UTC",
    name: Annotated[str | None, typer.Option(help="Its name, in place of the sweep's.")] = None,
    project: Annotated[str | None, _PROJECT] = None,
    snapshot: Annotated[bool, _SNAPSHOT] = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Schedule a sweep. The coordinator reads its paths and addresses at each firing.

    Example:
      benchfleet schedule add nightly.yaml --cron '30 2 * * *' --timezone Europe/Berlin
    """
    _check_columns()
    with lab_session() as lab:
        _find_devices(lab)
        added = lab.client.add_schedule(
            sweep, cron, timezone=timezone, name=name, project=project, snapshot=snapshot
        )
        _show(lab, added, output_format)


@app.command("list")
def list_schedules(every: AllOption = False, output_format: FormatOption = Format.TABLE) -> None:
    """List schedules, with their next run and any trouble with their last.

    Example:
      benchfleet schedule list
    """
    with lab_session() as lab:
        _print(lab.client.schedules(), output_format)


@app.command()
def update(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The schedule's name, or its sweep file.")],
    sweep: Annotated[str | None, typer.Argument(metavar="[SWEEP.yaml]", help="The new sweep.")] = None,
    cron: Annotated[str | None, _CRON] = None,
    timezone: Annotated[str | None, _TIMEZONE] = None,
    project: Annotated[str | None, _PROJECT] = None,
    snapshot: Annotated[bool, _SNAPSHOT] = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Read a schedule's sweep file again, or change its project or when it fires.

    With a name alone, it reads the file that the schedule was last given.

    Examples:
      benchfleet schedule update nightly.yaml
      benchfleet schedule update nightly --cron '0 4 * * 1-5'
    """
    _check_columns()
    with lab_session() as lab:
        if sweep is None:
            known = {schedule.name: schedule.file for schedule in lab.client.schedules()}
            if name not in known and Path(name).expanduser().is_file():
                name, sweep = _name_for_file(lab.client, name, known), name
            elif snapshot or (cron, timezone, project) == (None, None, None):
                sweep = _last_file(lab, lab.client.schedule(name))
        if sweep is not None:
            _find_devices(lab)
        changed = lab.client.update_schedule(
            name, sweep, cron=cron, timezone=timezone, project=project, snapshot=snapshot
        )
        _show(lab, changed, output_format)


@app.command()
def pause(name: ScheduleName, output_format: FormatOption = Format.TABLE) -> None:
    """Stop a schedule from firing. A sweep that it has started goes on.

    Example:
      benchfleet schedule pause nightly
    """
    _check_columns()
    with lab_session() as lab:
        _show(lab, lab.client.pause_schedule(name), output_format)


@app.command()
def resume(name: ScheduleName, output_format: FormatOption = Format.TABLE) -> None:
    """Let a paused schedule fire again, from its next due time.

    Example:
      benchfleet schedule resume nightly
    """
    _check_columns()
    with lab_session() as lab:
        _show(lab, lab.client.resume_schedule(name), output_format)


@app.command()
def run(name: ScheduleName, output_format: FormatOption = Format.TABLE) -> None:
    """Fire a schedule now, and print the sweep's id.

    Example:
      benchfleet wait $(benchfleet schedule run nightly)
    """
    from benchfleet.cli.output import print_queued
    from benchfleet_contract.sweeps import Sweep

    choice.check(Sweep)
    with lab_session() as lab:
        lab.start_worker()
        sweep = lab.client.run_schedule(name)
        print_queued(sweep, output_format)
        if lab.embedded:
            say(f"Nothing runs it until `benchfleet wait {sweep.id}` or `benchfleet serve`.")


@app.command()
def firings(
    name: ScheduleName,
    limit: LimitOption = DEFAULT_LIMIT,
    every: AllOption = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """List what became of a schedule's due times, newest first.

    Example:
      benchfleet schedule firings nightly
    """
    from benchfleet.cli.columns import counts_text
    from benchfleet.cli.output import print_listing
    from benchfleet_contract.schedules import Firing

    columns = [
        Column("due (UTC)", lambda firing: firing.due_at or "by hand"),
        Column("at (UTC)", "at"),
        Column("outcome"),
        Column("jobs", lambda firing: counts_text(firing.counts)),
        Column("budgets", "budget_tally"),
        *(Column(field) for field in ("sweep", "reason")),
    ]
    with lab_session() as lab:
        most = None if every else limit
        print_listing(
            Firing, lambda n: lab.client.firings.stream(name, limit=n), most, columns, output_format
        )


@app.command()
def remove(name: ScheduleName) -> None:
    """Remove a schedule. Its sweeps and results stay.

    Example:
      benchfleet schedule remove nightly
    """
    with lab_session() as lab:
        lab.client.remove_schedule(name)
    say(f"Removed {name}.")


def _find_devices(lab: "LabSession") -> None:
    from benchfleet_contract.settings import Settings

    # With a broker, the server that fires the schedule won't use this machine's devices.
    if not Settings().broker_url:
        lab.start_worker()


def _name_for_file(client: "Client", file: str, known: dict[str, str | None]) -> str:
    from benchfleet.sources.snapshots import EVERY_FOLDER
    from benchfleet.sweeps.request import build_request

    path = Path(file).expanduser().resolve()
    names = [name for name, last in known.items() if last and Path(last).resolve() == path]
    if len(names) > 1:
        raise InputError(f"The schedules {', '.join(names)} all come from {file}. Put a name before it.")
    return names[0] if names else build_request(file, {}, EVERY_FOLDER).name


def _last_file(lab: "LabSession", schedule: "Schedule") -> str:
    from benchfleet_contract.settings import Settings

    settings = Settings()
    # Its submitter chose that file, and may write it: it would be read and run with the owner's rights.
    if not schedule.from_owner and (lab.embedded or not (settings.url or settings.token)):
        raise InputError(
            f"Schedule {schedule.name} is {schedule.submitter}'s. "
            "To take it over, give a sweep file that you trust after its name."
        )
    if not schedule.file or not Path(schedule.file).is_file():
        raise NotFoundError(
            f"The sweep file of {schedule.name} is not on this machine. Give it after the schedule's name."
        )
    say(f"Reading {schedule.file}")
    return schedule.file


def _show(lab: "LabSession", schedule: "Schedule", output_format: Format) -> None:
    _print([schedule], output_format)
    if lab.embedded and schedule.next_run:
        say(_NO_SERVER)


def _print(schedules: list["Schedule"], output_format: Format) -> None:
    from benchfleet.cli.output import print_listing
    from benchfleet_contract.schedules import Schedule

    print_listing(Schedule, lambda _: schedules, None, _columns(), output_format)


def _check_columns() -> None:
    from benchfleet_contract.schedules import Schedule

    choice.check(Schedule, _columns())


def _columns() -> list[Column]:
    from benchfleet.cli.columns import counts_text

    return [
        *(Column(field) for field in ("name", "cron", "timezone", "state")),
        Column("project", lambda schedule: schedule.project if schedule.project != schedule.name else None),
        Column("files", lambda schedule: "snapshot" if schedule.snapshot else None),
        Column("next run (UTC)", "next_run"),
        Column("last run (UTC)", "last_run", optional=True),
        Column("outcome", "last_outcome", optional=True),
        Column("jobs", lambda schedule: counts_text(schedule.last_counts), optional=True),
        Column("sweep", "last_sweep", optional=True),
        Column("submitter", optional=True),
        Column("problem"),
    ]
