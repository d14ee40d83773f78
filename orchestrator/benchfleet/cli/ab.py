"""`benchfleet ab`."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from benchfleet.cli import choice
from benchfleet.cli.interrupts import raise_on_signals
from benchfleet.cli.options import Format
from benchfleet.cli.session import lab_session
from benchfleet.cli.terminal import say
from benchfleet_contract.gates import exit_status

if TYPE_CHECKING:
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
    from benchfleet.sweeps.pairs import read_pairing

    pairing = read_pairing(margin, max_pairs, max_time, fail_above, metric, allow_missing=allow_missing)
    if junit:  # A bad path is told before the runs, and no earlier report passes for this one.
        junit.parent.mkdir(parents=True, exist_ok=True)
        junit.write_text("")
    from benchfleet_contract.pairs import PairedVerdict

    choice.check(PairedVerdict)
    rows = _run_paired(targets or [], context.obj, pairing)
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
    if fail_above is None and (any(row.has_failed for row in rows) or not any(row.pairs for row in rows)):
        raise typer.Exit(1)


def _run_paired(
    targets: Sequence[str], options: Mapping[str, Sequence[str]], pairing: "Pairing"
) -> list["PairedVerdict"]:
    from benchfleet.sweeps.pairs import paired_request
    from benchfleet.sweeps.suites import are_suites, suite_request

    request = None if are_suites(targets) else paired_request(targets, options, pairing)
    from benchfleet.cli.following import completed_command, run_to_end

    with lab_session(request.cases[0].case if request else None) as lab:
        sweep = run_to_end(lab, request or suite_request(targets, options, pairing, lab.client))
        if command := completed_command(lab.client.jobs(sweep=sweep, state="failed")):
            say(f"Run: {command}")
        return lab.client.ab_verdicts(sweep)
