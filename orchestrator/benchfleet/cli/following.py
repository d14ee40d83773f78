"""Follows a sweep to its end and reports on it."""

import shlex
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from typing import TypeVar

import typer

from benchfleet.analysis.grouping import shared_params
from benchfleet.analysis.networks import in_races
from benchfleet.analysis.verdicts import reasons_to_suspect
from benchfleet.cells import amount, first_few
from benchfleet.cli import choice, columns
from benchfleet.cli.columns import telling_params
from benchfleet.cli.interrupts import EXIT_INTERRUPTED
from benchfleet.cli.options import Format
from benchfleet.cli.output import Column, cell_text, print_rows, print_table
from benchfleet.cli.profiles import print_profiles
from benchfleet.cli.progress import job_title, show_progress
from benchfleet.cli.terminal import say
from benchfleet.client import Client
from benchfleet.client.running import Watcher
from benchfleet.client.sweeps import SweepMethods
from benchfleet.lab.session import LabSession
from benchfleet_contract.accuracy import accuracy_of
from benchfleet_contract.analysis.verdict import SUSPECT_CODES
from benchfleet_contract.base import Message
from benchfleet_contract.budgets import Breach
from benchfleet_contract.cases import OPTIONS_TO_ADD
from benchfleet_contract.errors import NotFoundError
from benchfleet_contract.gates import exit_status
from benchfleet_contract.metrics import ACCURACY_METRICS, BUILT_IN, leading, meter_of
from benchfleet_contract.results import SAMPLE_FIELDS, Result
from benchfleet_contract.sweeps import Job, SweepRequest

_MOST_EXPLAINED = 10
Row = TypeVar("Row", Result, Job)
_MAX_NAMED = 5
_MAX_TITLES_WIDTH = 100
_SLOWEST_OPERATORS = 10


class Terminal(Watcher):
    def __init__(self, on_cancel: Callable[[str], object] | None = None) -> None:
        self._on_cancel = on_cancel

    def say(self, message: str) -> None:
        say(message)

    def follow(self, client: SweepMethods, sweep: str) -> None:
        with closing(
            client.progress(sweep, on_outage=lambda error: say(f"{error}. Still waiting."))
        ) as updates:
            show_progress(updates)

    def cancelled(self, sweep: str) -> None:
        if self._on_cancel:
            self._on_cancel(sweep)


def run_to_end(
    lab: LabSession, request: SweepRequest, on_cancel: Callable[[str], object] | None = None
) -> str:
    """Returns the sweep's id. An interrupt cancels it and exits."""
    try:
        return lab.client.run_request(request, Terminal(on_cancel))
    except KeyboardInterrupt:
        raise typer.Exit(EXIT_INTERRUPTED) from None


def check_columns(request: SweepRequest) -> None:
    keyed = {f"metric.{name}" for name in BUILT_IN}
    for each in request.cases:
        keyed |= {f"metric.{name}" for name in each.case.declared_metrics}
        keyed |= {f"param.{key}" for key in each.case.series_params()}
        keyed |= {f"label.{key}" for key in each.labels}
    choice.check(Result, columns.of_results([]), keyed)


def report(client: Client, sweep: str, output_format: Format) -> int:
    """Print the results, then what a reader should know. Returns the exit status."""
    results: list[Result] = []

    def with_samples() -> Iterator[Result]:
        for each in client.results.stream(sweep=sweep, samples=True):
            results.append(each.model_copy(update=dict.fromkeys((*SAMPLE_FIELDS, "profile"))))
            yield each

    is_data = output_format in (Format.JSON, Format.CSV)
    if not is_data:
        results += client.results.stream(sweep=sweep, profile=True)
    is_plain_table = output_format is Format.TABLE and not choice.is_made()
    shared, rows = split_shared(results) if is_plain_table else ({}, results)
    print_rows(Result, with_samples() if is_data else rows, columns.of_results, output_format)
    if shared:
        print(f"In every row: {cell_text(shared)}", flush=True)
    if is_plain_table and any(leading(result.metrics) for result in results):
        from benchfleet.cli.chart import print_depth_curves

        print_depth_curves([result for result in rows if leading(result.metrics)])
    raced = in_races(results)
    if raced and output_format in (Format.TABLE, Format.MARKDOWN):
        from benchfleet.analysis.comparison.ranking import rank
        from benchfleet.cli.comparison_tables import print_standings

        print()
        print_standings(rank(raced, ["runtime"]), output_format)
    print_each_output(results, output_format)
    print_profiles(results, output_format, _SLOWEST_OPERATORS)

    names_by_caveat: dict[str, dict[str, None]] = defaultdict(dict)
    for result in results:
        for caveat in result.caveats:
            if caveat.code not in SUSPECT_CODES:
                under = f" under {result.runtime}" if raced else ""
                names_by_caveat[caveat.message][result.name + under] = None
        if meter := meter_of(result.environment):
            names_by_caveat[f"Energy is from the meter {meter}."][result.name] = None
        if accuracy := accuracy_of(result.environment):
            names_by_caveat[f"Accuracy is against {accuracy.basis}."][result.name] = None
    for message, names in names_by_caveat.items():
        say(f"Note on {first_few(list(names), _MAX_NAMED)}: {message}")
    for line in explain_suspects(results):
        say(line)

    counts = client.sweep(sweep).counts
    if counts["succeeded"] and not results:  # A comparison, whose runs are not listed.
        with suppress(NotFoundError):
            for found in client.ab_verdicts(sweep):
                say(
                    f"Job {found.job}, {found.name}: {found.word}" + f"; {found.estimate}" * bool(found.pairs)
                )
    jobs_by_reason = defaultdict(list)
    for job in client.jobs(sweep=sweep, state="skipped") if counts["skipped"] else []:
        jobs_by_reason[job.error].append(job)
    for reason, jobs in jobs_by_reason.items():
        say(skipped_text(jobs, reason))
    failed = list(client.jobs(sweep=sweep, state="failed")) if counts["failed"] else []
    runtimes = {each.runtime for each in results} | {job.runtime for job in failed}
    for job in failed:
        title = job_title(job, job.runtime if len(runtimes) > 1 else None)
        say(f"Job {job.id} failed ({title}): {job.error}\n  Its log: benchfleet logs {job.id}")
    if command := completed_command(failed):
        say(f"Run: {command}")
    if counts["cancelled"]:
        for reason in dict.fromkeys(job.error for job in client.jobs(sweep=sweep, state="cancelled")):
            if reason:
                say(f"Cancelled: {reason}")
        say(f"Cancelled jobs: {counts['cancelled']}. To queue them again: benchfleet retry {sweep}")
    breaches = client.breaches(sweep)
    for line in explain_breaches(breaches):
        say(line)
    return exit_status({each.gate for each in breaches}) or int(bool(counts["failed"] or counts["cancelled"]))


def explain_breaches(breaches: Sequence[Breach]) -> Iterator[str]:
    for each in breaches[:_MOST_EXPLAINED]:
        title = " ".join(filter(None, map(cell_text, (each.name, telling_params(each), each.backend))))
        place = f" on {cell_text(each.device)}" if each.device else ""
        heading = columns.BUDGET_HEADINGS[each.gate] if each.result else "Not within budget"
        yield f"{heading}: {title}{place}: {each.reason}."
    if more := len(breaches[_MOST_EXPLAINED:]):
        yield f"And {more} more. A result's reasons are in `budgets`, with --format json."


class _OutputScores(Message):
    result: Result
    output: str
    scores: dict[str, float]


def print_each_output(results: Sequence[Result], output_format: Format) -> None:
    """Beneath a table, which has only the worst of a model's outputs."""
    rows = [
        _OutputScores(result=result, output=name, scores=scores)
        for result in results
        if (accuracy := accuracy_of(result.environment)) and len(accuracy.outputs) > 1
        for name, scores in accuracy.outputs.items()
    ]
    if rows and output_format in (Format.TABLE, Format.MARKDOWN):
        print("\nAccuracy of each output:\n")
        print_table(rows, _output_columns(), output_format)


def _output_columns() -> list[Column]:
    def score(name: str) -> Column:
        unit = ACCURACY_METRICS[name].unit
        return Column(name, lambda row: amount(row.scores[name], unit) if name in row.scores else None, True)

    return [
        Column("name", lambda row: row.result.name),
        Column("params", lambda row: telling_params(row.result)),
        Column("device", lambda row: row.result.device),
        Column("backend", lambda row: row.result.backend),
        Column("output"),
        *map(score, ACCURACY_METRICS),
    ]


def completed_command(jobs: list[Job]) -> str | None:
    """The command that is running, with the options that its jobs were refused for lacking."""
    added: dict[tuple[str, str], tuple[str, str]] = {}
    for job in jobs:
        _, found, options = (job.error or "").rpartition(f"\n{OPTIONS_TO_ADD}")
        with suppress(ValueError):  # A long error is cut short.
            words = shlex.split(options) if found else []
            for option, value in zip(words[::2], words[1::2], strict=True):
                added.setdefault((option, value.partition("=")[0]), (option, value))
    if not added or sys.argv[1:2] not in (["run"], ["ab"]):
        return None
    return shlex.join(["benchfleet", *sys.argv[1:], *(word for pair in added.values() for word in pair)])


def skipped_text(jobs: list[Job], reason: str | None) -> str:
    shared, distinct = split_shared(jobs)
    titles = list(dict.fromkeys(map(job_title, distinct)))
    if not shared and len(first_few(titles, _MAX_NAMED)) <= _MAX_TITLES_WIDTH:
        return f"Skipped {first_few(titles, _MAX_NAMED)}: {reason}"
    lines = [f"Skipped {len(jobs)} {'job' if len(jobs) == 1 else 'jobs'}: {reason}"]
    if shared:
        lines.append(f"All have {cell_text(shared)}")
    lines += titles[:_MAX_NAMED]
    if len(jobs) > _MAX_NAMED:
        lines.append(f"and {len(jobs) - _MAX_NAMED} more")
    return "\n  ".join(lines)


def split_shared(rows: Sequence[Row]) -> tuple[dict[str, object], list[Row]]:
    """The shared params, and copies of the rows without them. One or two stay in their rows."""
    shared = shared_params([telling_params(row) for row in rows])
    if not shared:
        return {}, list(rows)
    return shared, [
        row.model_copy(
            update={"params": {key: value for key, value in row.params.items() if key not in shared}}
        )
        for row in rows
    ]


def explain_suspects(results: Sequence[Result]) -> Iterator[str]:
    suspects = [result for result in results if result.validity == "suspect"]
    is_mixed = len({result.runtime for result in results}) > 1
    for result in suspects[:_MOST_EXPLAINED]:
        parts = (result.name, telling_params(result), result.runtime if is_mixed else None, result.backend)
        title = " ".join(filter(None, map(cell_text, parts)))
        tries = f", after {result.environment['try']} tries" if "try" in result.environment else ""
        yield f"Suspect: {title} on {cell_text(result.device)}{tries}"
        for caveat in reasons_to_suspect(result):
            yield f"  {caveat.code}: {caveat.message}"
    if more := len(suspects[_MOST_EXPLAINED:]):
        yield f"Suspect: {more} more. Their reasons are in `caveats`, with --format json."
