"""The entry point: every command, and the one place where errors become messages."""

import atexit
import gc
import io
import sys
from typing import Annotated, NoReturn

import typer

from benchfleet.cli import (
    ab,
    alerts,
    bisect,
    compare,
    devices,
    doctor,
    exclusion,
    exporting,
    importing,
    incidents,
    pick,
    queue,
    report,
    results,
    run,
    runtimes,
    schedule,
    series,
    serve,
    token,
    upkeep,
    worker,
)
from benchfleet.cli.choice import offer_columns
from benchfleet.cli.interrupts import EXIT_INTERRUPTED
from benchfleet.cli.options import SettingsCommand
from benchfleet.cli.terminal import RedactingStream, say
from benchfleet_contract.errors import BenchfleetError, InputError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (run.run, run.submit, ab.ab, bisect.bisect):
    app.command(cls=SettingsCommand, rich_help_panel="Benchmark")(command)
for following in (run.wait, queue.cancel, queue.retry):
    app.command(rich_help_panel="Benchmark")(following)
for listing in (results.results, results.history, compare.compare, queue.sweeps, queue.jobs, queue.logs):
    app.command(rich_help_panel="Look")(listing)
for looking in (pick.pick, results.metrics, runtimes.runtimes, report.report):
    app.command(rich_help_panel="Look")(looking)
app.command("import", rich_help_panel="Keep history")(importing.import_files)
for keeping in (importing.imports, exporting.export, exclusion.exclude, exclusion.include):
    app.command(rich_help_panel="Keep history")(keeping)
for correcting in (exclusion.delete, exclusion.edits):
    app.command(rich_help_panel="Keep history")(correcting)
for service in (serve.serve, worker.worker, doctor.doctor, upkeep.backup, upkeep.restore, upkeep.gc):
    app.command(rich_help_panel="Run a lab")(service)
app.add_typer(schedule.app, name="schedule", rich_help_panel="Benchmark")
app.add_typer(incidents.app, name="incidents", rich_help_panel="Look")
app.add_typer(alerts.app, name="alerts", rich_help_panel="Look")
app.add_typer(series.app, name="series", rich_help_panel="Keep history")
app.add_typer(devices.app, name="devices", rich_help_panel="Run a lab")
app.add_typer(token.app, name="token", rich_help_panel="Run a lab")
offer_columns(app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"benchfleet {version('benchfleet')}")
        raise typer.Exit


@app.callback()
def benchfleet(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Benchmark ML inference on this machine, or across a lab of GPU hosts and phones.

    Start with: benchfleet run model.onnx
    """


def main() -> None:
    # Imports make a great many objects that all stay, and collecting among them slows start-up and exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # httpx does without its own command, for which it would import Click, Pygments and much of Rich.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr = RedactingStream(sys.stderr)
    try:
        app(prog_name="benchfleet")
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)
    except BenchfleetError as error:
        _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    except ValueError as error:
        from pydantic import ValidationError

        if not isinstance(error, ValidationError):
            raise
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"]))
        _fail(f"{f'BENCHFLEET_{field.upper()}' if error.title == 'Settings' else field}: {problem['msg']}", 2)


def _fail(message: str, status: int) -> NoReturn:
    say(f"Error: {message}")
    sys.exit(status)
