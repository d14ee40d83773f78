"""`benchfleet ab`."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from benchfleet.cli.compare import parse_percent
from benchfleet.cli.interrupts import raise_on_signals
from benchfleet.cli.options import Format
from benchfleet.cli.session import lab_session
from benchfleet.cli.terminal import say
from benchfleet.notation import values
from benchfleet.notation.written import Word
from benchfleet_contract.errors import InputError
from benchfleet_contract.gates import exit_status

if TYPE_CHECKING:
    from benchfleet.lab.session import LabSession
    from benchfleet_contract.pairs import PairedVerdict, Pairing


class ReportFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"
    JUNIT = "junit"


MetricOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="What to compare. By default, the time or a language model's decode rate."
    ),
]
MarginOption = Annotated[
    str | None, typer.Option(metavar="PERCENT", help="A smaller difference is none. By default, 3%.")
]
MaxPairsOption = Annotated[
    int | None,
    typer.Option(metavar="N", help="Say unsure after this many pairs. By default, 60; up to 240 in a suite."),
]
MaxTimeOption = Annotated[
    str | None,
    typer.Option(metavar="SECONDS", help="Start no pair of a case after this long. By default, 10m."),
]


def ab(
    context: typer.Context,
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="A [B]", help="Models (a path, https:// or hf://), or two sweep files."),
    ] = None,
    metric: MetricOption = None,
    margin: MarginOption = None,
    max_pairs: MaxPairsOption = None,
    max_time: MaxTimeOption = None,
    fail_above: Annotated[
        str | None,
        typer.Option(metavar="PERCENT", help="Exit 3 if B is worse by more or failed, 4 if unsure."),
    ] = None,
    allow_missing: Annotated[
        bool, typer.Option("--allow-missing", help="Let the gate pass cases that BASE has and HEAD lacks.")
    ] = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML here.")] = None,
    output_format: Annotated[
        ReportFormat,
        typer.Option(
            "--format", case_sensitive=False, metavar="FORMAT", help="table, json, csv, markdown or junit."
        ),
    ] = ReportFormat.TABLE,
) -> None:
    """Find out whether B is slower or worse than A, by shuffled pairs of runs on one device.

    Give two models, one model and one option with two values, or two sweep files to pair case by case.
    The ratio is B's value over A's.

    Examples:
      benchfleet ab old.onnx new.onnx --fail-above 5%
      benchfleet ab main/suite.yaml pr/suite.yaml --fail-above 5% --format markdown --junit ab.xml
      benchfleet ab old.onnx new.onnx --metric peak_memory_mb
      benchfleet ab q8_0.gguf q4_0.gguf --metric prefill_tokens_per_s
      benchfleet ab model.onnx --threads 1,4
      benchfleet ab model.onnx --runtime-version 1.30,1.32 --device 'pixel*'
    """
    raise_on_signals()
    threshold = None if fail_above is None else parse_percent(fail_above)
    pairing = read_pairing(margin, max_pairs, max_time, threshold, metric, allow_missing=allow_missing)
    if junit:  # A bad path is told before the runs, and no earlier report passes for this one.
        junit.parent.mkdir(parents=True, exist_ok=True)
        junit.write_text("")
    rows = run_paired(targets or [], context.obj, pairing)
    from benchfleet.cli.ab_report import junit_xml, print_suite, print_verdict
    from benchfleet.sweeps.suites import are_suites
    from benchfleet_contract.pairs import headline, overall_gate

    if junit:
        junit.write_text(junit_xml(rows))
    is_lone = len(rows) == 1 and not are_suites(targets or [])
    if output_format is ReportFormat.JUNIT:
        print(junit_xml(rows), end="", flush=True)
        say(headline(rows))
    elif is_lone and rows[0].pairs:
        print_verdict(rows[0], Format(output_format))
    elif is_lone and output_format is not ReportFormat.MARKDOWN:
        say(f"Error: Job {rows[0].job} has no verdict: {rows[0].note or 'side A lacks the metric'}")
        say(f"  Its log: benchfleet logs {rows[0].job}")
    else:
        print_suite(rows, Format(output_format))
    if status := exit_status([overall_gate(rows)]):
        raise typer.Exit(status)
    if threshold is None and (any(row.has_failed for row in rows) or not any(row.pairs for row in rows)):
        raise typer.Exit(1)


def run_paired(
    targets: Sequence[str],
    options: Mapping[str, Sequence[str]],
    pairing: "Pairing",
    lab: "LabSession | None" = None,
) -> list["PairedVerdict"]:
    """A verdict for each case of two models, functions, commands or sweep files.

    `options` are those of `run`, as typed. Where side B fails the verdict is `failed`, and where side A does
    `incomparable`; `note` says why. An interrupt cancels the sweep and exits.
    """
    from benchfleet.sweeps.pairs import paired_request
    from benchfleet.sweeps.suites import are_suites, suite_request

    request = None if are_suites(targets) else paired_request(targets, options, pairing)
    from benchfleet.cli.following import completed_command, run_to_end

    with nullcontext(lab) if lab else lab_session(request.cases[0].case if request else None) as opened:
        if request is None:
            opened.start_worker()
            request = suite_request(targets, options, pairing, opened.client)
        sweep = run_to_end(opened, request)
        if command := completed_command(opened.client.jobs(sweep=sweep, state="failed")):
            say(f"Run: {command}")
        return opened.client.ab_verdicts(sweep)


def read_pairing(
    margin: str | None,
    max_pairs: int | None,
    max_time: str | None,
    threshold: float | None,
    metric: str | None = None,
    *,
    allow_missing: bool = False,
) -> "Pairing":
    from benchfleet.sweeps.pairs import pairing_of

    try:
        seconds = None if max_time is None else values.seconds(Word(max_time, "--max-time"))
    except ValueError as error:
        raise InputError(f"--max-time: {error}, not {max_time!r}") from None
    return pairing_of(
        metric=metric,
        margin_pct=None if margin is None else parse_percent(margin, "--margin"),
        gate_pct=threshold,
        max_pairs=max_pairs,
        max_time=seconds,
        allow_missing=allow_missing,
    )
