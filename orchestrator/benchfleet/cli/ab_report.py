"""Prints the verdict of a paired comparison."""

from benchfleet.cli.columns import BUDGET_HEADINGS
from benchfleet.cli.options import Format
from benchfleet.cli.output import Column, cell_text, print_rows
from benchfleet.cli.profiles import print_profile
from benchfleet.cli.terminal import say
from benchfleet_contract.pairs import PairedVerdict

_SLOWEST_OPERATORS = 10


def print_verdict(verdict: PairedVerdict, output_format: Format) -> None:
    if output_format is Format.JSON:
        print(verdict.model_dump_json(), flush=True)
    else:
        change = ("ratio", "low", "high") if verdict.difference is None else ("difference", "interval")
        unit = verdict.unit if verdict.metric == "median_ms" else verdict.metric
        numbers = {field: field for field in (*change, "pairs")} | {
            f"A {unit}": "a_value",
            f"B {unit}": "b_value",
        }
        fields = {"verdict": "verdict", **numbers, "A": "a", "B": "b", "device": "device"}
        columns = [Column(title, field, title in numbers) for title, field in fields.items()]
        print_rows(PairedVerdict, [verdict], columns, output_format)
    for side, title, profile in (("A", verdict.a, verdict.profile_a), ("B", verdict.b, verdict.profile_b)):
        if profile:
            print_profile(profile, f"{side} ({cell_text(title)})", output_format, _SLOWEST_OPERATORS)
    for caveat in verdict.caveats:
        say(f"Note: {caveat.message}")
    for each in verdict.budgets:
        if each.reason:
            say(f"{BUDGET_HEADINGS[each.gate]}: side B: {each.reason}.")
    if verdict.verdict == "unsure":
        say("The budget ran out first. Raise --max-pairs, --max-time or --margin, or use a quieter device.")
