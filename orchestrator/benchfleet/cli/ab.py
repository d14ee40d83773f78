"""`benchfleet ab`."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated

import typer

from benchfleet.cli.compare import parse_percent
from benchfleet.cli.interrupts import raise_on_signals
from benchfleet.cli.options import Format, FormatOption
from benchfleet.cli.session import lab_session
from benchfleet.cli.terminal import say
from benchfleet.notation import values
from benchfleet.notation.written import Word
from benchfleet_contract.errors import BenchfleetError, InputError
from benchfleet_contract.gates import exit_status, worst

if TYPE_CHECKING:
    from benchfleet.lab.session import LabSession
    from benchfleet_contract.pairs import PairedVerdict, Pairing


def ab(
    context: typer.Context,
    targets: Annotated[
        list[str] | None, typer.Argument(metavar="MODEL_A [MODEL_B]", help="Paths, https:// or hf://.")
    ] = None,
    metric: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="What to compare. By default, the time or a language model's decode rate."
        ),
    ] = None,
    margin: Annotated[
        str | None, typer.Option(metavar="PERCENT", help="A smaller difference is none. By default, 3%.")
    ] = None,
    max_pairs: Annotated[
        int | None, typer.Option(metavar="N", help="Say unsure after this many pairs. By default, 60.")
    ] = None,
    max_time: Annotated[
        str | None, typer.Option(metavar="SECONDS", help="Start no pair after this long. By default, 10m.")
    ] = None,
    fail_above: Annotated[
        str | None,
        typer.Option(metavar="PERCENT", help="Exit 3 if B is worse by more than this, 4 if unsure."),
    ] = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Find out whether B is slower or worse than A, by shuffled pairs of runs on one device.

    Give two models, or one model and one option with two values. The ratio is B's value over A's.

    Examples:
      benchfleet ab old.onnx new.onnx --fail-above 5%
      benchfleet ab old.onnx new.onnx --metric peak_memory_mb
      benchfleet ab q8_0.gguf q4_0.gguf --metric prefill_tokens_per_s
      benchfleet ab model.onnx --threads 1,4
      benchfleet ab model.onnx --runtime-version 1.30,1.32 --device 'pixel*'
    """
    raise_on_signals()
    threshold = None if fail_above is None else parse_percent(fail_above)
    pairing = read_pairing(margin, max_pairs, max_time, threshold, metric)
    (verdict,) = run_paired(targets or [], context.obj, pairing)
    from benchfleet.cli.ab_report import print_verdict

    if verdict.note:
        if verdict.gate is None:
            raise BenchfleetError(verdict.note)
        say(f"Error: {verdict.note}")
        raise typer.Exit(exit_status([verdict.gate]))
    print_verdict(verdict, output_format)
    if threshold is None or (gate := verdict.gate_at(threshold)) == "pass":
        raise typer.Exit(exit_status([verdict.gate]))
    if gate == "fail":
        say(f"B is {verdict.worse}, and the estimate is past the {threshold:g}% gate: {verdict.estimate}.")
    elif verdict.is_past(threshold):
        say(f"The gate can't tell: the estimate is past {threshold:g}% but unsure: {verdict.estimate}.")
    else:
        say("The gate can't tell: every run of a side is suspect. Mend what the notes say, and run it again.")
    raise typer.Exit(exit_status([verdict.gate]))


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

    request = paired_request(targets, options, pairing)
    from benchfleet.cli.following import completed_command, run_to_end
    from benchfleet_contract.pairs import PairedVerdict

    with nullcontext(lab) if lab else lab_session(request.cases[0].case) as opened:
        (job,) = opened.client.jobs(sweep=run_to_end(opened, request))
        if job.state == "succeeded":
            found = opened.client.ab_verdict(str(job.id))
        else:
            reason = f"{job.error}\n  Its log: benchfleet logs {job.id}" if job.error else "no verdict."
            note = f"Job {job.id} {job.state}: {reason}"
            if command := completed_command([job]):
                note += f"\nRun: {command}"
            is_head = (job.error or "").startswith("Side B")
            found = PairedVerdict(verdict="failed" if is_head else "incomparable", note=note)
    gate = None if pairing.gate_pct is None else found.gate_at(pairing.gate_pct)
    if (side_b := request.cases[0].case.against) and side_b.budgets:
        gate = worst([gate, *([each.gate for each in found.budgets] or [found.gate_at(0)])])
    return [found.model_copy(update={"name": job.name, "params": job.params, "gate": gate})]


def read_pairing(
    margin: str | None,
    max_pairs: int | None,
    max_time: str | None,
    threshold: float | None,
    metric: str | None = None,
) -> "Pairing":
    from pydantic import ValidationError

    from benchfleet_contract.analysis.paired import fewest_pairs
    from benchfleet_contract.pairs import Pairing

    if (
        threshold is not None
        and max_pairs is not None
        and max_pairs < (fewest := fewest_pairs(metric or Pairing().metric))
    ):
        raise InputError(f"A verdict takes --max-pairs {fewest} or more, so --fail-above could never trip.")
    margin_pct = Pairing().margin_pct if margin is None else parse_percent(margin, "--margin")
    if threshold is not None and threshold < margin_pct:
        if margin is not None:
            raise InputError("--margin is above --fail-above, so a change that should fail could be `same`.")
        margin_pct = threshold
    try:
        seconds = None if max_time is None else values.seconds(Word(max_time, "--max-time"))
    except ValueError as error:
        raise InputError(f"--max-time: {error}, not {max_time!r}") from None
    given = {"margin_pct": margin_pct, "gate_pct": threshold, "max_pairs": max_pairs, "max_time": seconds}
    try:
        return Pairing.model_validate(
            {k: v for k, v in (given | {"metric": metric}).items() if v is not None}
        )
    except ValidationError as error:
        problem = error.errors()[0]
        option = str(problem["loc"][0]).removesuffix("_pct").replace("_", "-")
        raise InputError(f"--{option}: {problem['msg']}") from None
