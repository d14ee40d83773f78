"""Prints the profiles of results."""

from collections.abc import Iterable

from benchfleet.cli.options import Format
from benchfleet.cli.output import Column, cell_text, markdown_text, print_table
from benchfleet_contract.profiles import Profile
from benchfleet_contract.results import Result


def print_profiles(results: Iterable[Result], output_format: Format, slowest: int | None = None) -> None:
    """Beneath a table of `results`. JSON and CSV hold their profiles already."""
    for result in results:
        if result.profile:
            parts = (result.name, result.device, result.backend, result.params)
            subject = f"{' '.join(map(cell_text, parts)).strip()} (result {cell_text(result.id)})"
            print_profile(result.profile, subject, output_format, slowest)


def print_profile(profile: Profile, subject: str, output_format: Format, slowest: int | None) -> None:
    if output_format not in (Format.TABLE, Format.MARKDOWN):
        return
    shown, times = profile[:slowest], [operator.ms for operator in profile if operator.ms is not None]
    is_whole = len(times) == len(profile)
    total_ms, chosen = (sum(times), "slowest") if is_whole else (0, "first")
    which = f"The {len(shown)} {chosen} of {len(profile)} operators" if shown != profile else "Operators"
    title = f"{which} of {subject}:"
    print(f"\n{markdown_text(title)}\n" if output_format is Format.MARKDOWN else f"\n{title}")
    print_table(shown, _columns(total_ms), output_format)


def _columns(total_ms: float) -> list[Column]:
    return [
        Column("operator", lambda operator: operator.name, names_row=True),
        Column("type", lambda operator: operator.op_type),
        Column("provider", lambda operator: operator.provider.removesuffix("ExecutionProvider")),
        Column("ms", lambda operator: None if operator.ms is None else f"{operator.ms:.3f}", numeric=True),
        Column("share", lambda row: f"{row.ms / total_ms:.1%}" if total_ms else None, numeric=True),
    ]
