"""`benchfleet results` and `benchfleet history`."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

import typer

from benchfleet.cli import choice
from benchfleet.cli.filters import with_filters
from benchfleet.cli.options import DEFAULT_LIMIT, AllOption, Format, FormatOption, LimitOption
from benchfleet.cli.session import lab_session
from benchfleet.cli.terminal import say

if TYPE_CHECKING:
    from benchfleet.cli.output import Column
    from benchfleet_contract.results import Result

SamplesOption = Annotated[bool, typer.Option("--samples", help="Include every sample.")]
_HISTORY_LIMIT = 1000


@with_filters
def results(
    filters: dict[str, Any],
    samples: SamplesOption = False,
    profile: Annotated[bool, typer.Option("--profile", help="Include each operator's time.")] = False,
    limit: LimitOption = DEFAULT_LIMIT,
    every: AllOption = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """List stored results, newest first.

    Examples:
      benchfleet results --name 'resnet*' --device kind=gpu --since 7d
      benchfleet results --backend cpu --param threads=4 --latest
      benchfleet results --sweep SWEEP --profile
      benchfleet results --label build=1.10 --samples --all --format json
    """
    from benchfleet.cli import output
    from benchfleet.cli.profiles import print_profiles
    from benchfleet.spool import Spool
    from benchfleet_contract.results import Result

    profiled = Spool[Result]()

    def fetch(most: int | None) -> Iterator[Result]:
        for number, each in enumerate(
            lab.client.results.stream(samples=samples, profile=profile, limit=most, **filters), 1
        ):
            if profile and each.profile and number != most:  # The last only shows that there are more.
                profiled.append(each)
            yield each

    with lab_session() as lab:
        shown = output.print_listing(
            Result,
            fetch,
            None if every else limit,
            lambda rows: _columns(rows, samples, filters.get("metric")),
            output_format,
        )
    print_profiles(profiled, output_format)
    if profile and shown and not profiled:
        say("None of these results has a profile. To record one: benchfleet run MODEL --profile")


@with_filters
def history(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A benchmark's name, or a glob.")],
    filters: dict[str, Any],
    samples: SamplesOption = False,
    limit: LimitOption = _HISTORY_LIMIT,
    every: AllOption = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Show a benchmark over time, oldest first, with a chart of each series.

    Examples:
      benchfleet history resnet50 --device 'pixel*' --since 90d
      benchfleet history minilm --param threads=4 --format csv
      benchfleet history asr --metric wer
    """
    from benchfleet.cli import chart, output
    from benchfleet.spool import Spool
    from benchfleet_contract.results import Result

    with lab_session() as lab:
        most = None if every else limit + 1
        found = Spool(lab.client.history.stream(name=name, samples=samples, limit=most, **filters))
    is_cut = len(found) == most
    shown = islice(found, int(is_cut), None)
    if output_format is Format.TABLE and not (samples or choice.is_made()):
        chart.print_histories(shown, filters.get("metric"))
    else:
        output.print_rows(
            Result, shown, lambda rows: _columns(rows, samples, filters.get("metric")), output_format
        )
    if not found:
        say("No results.")
    elif is_cut:
        newest = "result" if limit == 1 else f"{limit} results"
        say(f"Showing the newest {newest}; there are older ones. Use --all or --limit.")


def metrics(output_format: FormatOption = Format.TABLE) -> None:
    """List the metrics that --metric takes, with their units and which way is better."""
    from benchfleet.cli import output
    from benchfleet_contract.metrics import KnownMetric

    with lab_session() as lab:
        known = lab.client.metrics()
    columns = [output.Column(field) for field in ("name", "unit", "better")]
    output.print_rows(KnownMetric, known, columns, output_format)


def _columns(rows: Sequence["Result"], samples: bool, metric: str | None) -> list["Column"]:
    from benchfleet.cli import columns
    from benchfleet.cli.output import Column

    listed = [
        Column("measured (UTC)", "measured_at"),
        *columns.of_results(rows, metric),
        *(Column(field, optional=True) for field in ("project", "labels")),
        Column("excluded", lambda result: "yes" if result.excluded else None),
    ]
    if not samples:
        return listed

    def samples_of(name: str) -> Column:
        return Column(f"samples {name}", lambda result: (result.metric_samples or {}).get(name))

    sampled = dict.fromkeys(name for row in rows for name in row.metric_samples or ())
    return [*listed, Column("samples ms", "samples_ms"), *map(samples_of, sampled)]
