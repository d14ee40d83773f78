"""`benchfleet results`."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from benchfleet.cli.options import (
    DEFAULT_LIMIT,
    AllOption,
    DeviceFilter,
    Format,
    FormatOption,
    LimitOption,
    SweepFilter,
    label_pairs,
)
from benchfleet.cli.session import lab_session
from benchfleet.sweeps.values import seconds
from benchfleet.sweeps.written import Word
from benchfleet_contract.errors import InputError


def results(
    name: Annotated[str | None, typer.Option(metavar="GLOB", help="Only these benchmarks.")] = None,
    selectors: DeviceFilter = None,
    label: Annotated[
        list[str] | None, typer.Option(metavar="K=V", help="Only with this label. Repeatable.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="An age such as 7d, or an ISO date or time (UTC).")
    ] = None,
    sweep: SweepFilter = None,
    samples: Annotated[bool, typer.Option("--samples", help="Include every sample.")] = False,
    limit: LimitOption = DEFAULT_LIMIT,
    every: AllOption = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """List stored results, newest first.

    Examples:
      benchfleet results --name 'resnet*' --device kind=gpu --since 7d
      benchfleet results --label build=1.10 --samples --all --format json
    """
    labels = label_pairs(label or ())
    earliest = None if since is None else parse_since(since, datetime.now(UTC))
    from benchfleet.cli import columns, output
    from benchfleet_contract.results import Result

    sample_columns = [output.Column("samples ms", lambda result: result.samples_ms)] if samples else []
    with lab_session() as lab:
        output.print_listing(
            Result,
            lambda rows: lab.client.results(
                name=name,
                device=selectors or (),
                labels=labels,
                since=earliest,
                sweep=sweep,
                samples=samples,
                limit=rows,
            ),
            None if every else limit,
            [*columns.RESULTS, *sample_columns],
            output_format,
        )


def parse_since(text: str, now: datetime) -> datetime:
    when = text.strip().lower().removesuffix(" ago")
    if when in ("today", "yesterday"):
        return now.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=when == "yesterday")
    try:
        if when[-1:].isalpha() and not when.endswith("z"):
            return now - timedelta(seconds=abs(seconds(Word(when, "--since"))))
        moment = datetime.fromisoformat(when.upper())
    except (ValueError, OverflowError):
        raise InputError(
            f"--since takes an age such as 12h or 7d, or a date such as 2026-01-31, not {text!r}"
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
