"""A series over time, and a rate over the context's depth, drawn in text."""

import shutil
import sys
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from string import ascii_uppercase

from benchfleet.analysis.changes import changes_along
from benchfleet.analysis.levels import all_charted, charted, heading, lines_along, metrics_of
from benchfleet.cli.columns import telling_params
from benchfleet.cli.output import cell_text
from benchfleet.spool import Spool
from benchfleet_contract.analysis.verdict import SUSPECT_CODES
from benchfleet_contract.metrics import BUILT_IN, TTFT, KnownMetric
from benchfleet_contract.results import Result

_HEIGHT = 9
_WIDEST_STEP = 6
# The axis spans at least this share of the level, so that a flat series looks flat.
_LEAST_SPAN = 0.1
_IN_ASCII = str.maketrans("●│┤└─┊█", "*|++-:#")
_DEPTH, _MOST_CURVES, _LONGEST_BAR = "context_depth", 12, 40


def print_histories(results: Iterable[Result], metric: str | None = None) -> None:
    """Only one series is in memory at a time."""
    width = max(40, shutil.get_terminal_size().columns)
    spool, places = Spool[Result](), defaultdict(list)
    for index, result in enumerate(results):
        spool.append(result)
        places[result.series].append(index)
    for number, own in enumerate(places.values()):
        _print("\n" * bool(number) + "\n".join(draw([spool[each] for each in own], width, metric)) + "\n")


def print_depth_curves(results: Sequence[Result]) -> None:
    """A bar for each depth, of the rate that the results lead with."""
    for line in lines_along(results, _DEPTH)[:_MOST_CURVES]:
        metric, first = charted(line), line[0]
        points = [(each, value) for each in line if (value := each.value(metric.name))]
        rest = {key: value for key, value in telling_params(first).items() if key != _DEPTH}
        case = " ".join(filter(None, map(cell_text, (first.name, rest, first.device, first.backend))))
        rows, highest = (
            [f"\n{cell_text(metric.name)} against {_DEPTH}: {case}"],
            max((v for _, v in points), default=1),
        )
        for each, value in points:
            bar = "█" * round(_LONGEST_BAR * value / highest)
            rows.append(
                f"{each.params[_DEPTH]:>7} ┤{bar} {cell_text(value)}" + " (suspect)" * _is_suspect(each)
            )
        _print("\n".join(rows) + "\n")


def _print(text: str) -> None:
    sys.stdout.write(text if sys.stdout.encoding.lower().startswith("utf") else text.translate(_IN_ASCII))
    sys.stdout.flush()


def draw(results: Sequence[Result], width: int, chosen: str | None) -> Iterator[str]:
    """One series, oldest first."""
    last, metrics = results[-1], all_charted(results, chosen)
    branch = {"branch": last.labels["branch"]} if "branch" in last.labels else {}
    title: tuple[object, ...] = (
        last.name,
        telling_params(last) | branch,
        last.device,
        last.runtime,
        last.backend,
    )
    title += (last.project and f"in {last.project}",)
    yield from textwrap.wrap("  ".join(filter(None, map(cell_text, title))), width)
    unnamed = {*BUILT_IN, metrics[0].name} - {TTFT}
    if not chosen and (others := [name for name in metrics_of(results) if name not in unnamed]):
        yield from textwrap.wrap(f"--metric also shows: {cell_text(', '.join(others))}", width)
    for metric in metrics:
        yield from _draw_metric(results, width, metric)


def _draw_metric(results: Sequence[Result], width: int, metric: KnownMetric) -> Iterator[str]:
    last = results[-1]
    points = {n: value for n, each in enumerate(results) if (value := each.value(metric.name)) is not None}
    if not points:
        yield f"{len(results)} without a time"
        return
    values = list(points.values())
    figures = {"first": values[0], "last": values[-1], "lowest": min(values), "highest": max(values)}
    summary = ", ".join(f"{word} {cell_text(value)}" for word, value in figures.items())
    what = cell_text(heading(metric, directed=True))
    if len(results) == 1:
        yield f"1 result, {_when(last)}: {cell_text(heading(metric))} {cell_text(values[0])}" + _verdict(last)
        return
    yield from textwrap.wrap(f"{len(results)} results, {what}: {summary}", width)
    changes = changes_along(results, metric.name)
    letters = dict(zip(changes, cycle(ascii_uppercase)))
    yield from _plot(results, points, letters, width)
    for index, changed in changes.items():
        line = f"{letters[index]}  {_when(results[index])}  {cell_text('; '.join(map(str, changed)))}"
        yield from textwrap.wrap(line, width, subsequent_indent="   ")
    if suspects := list(filter(_is_suspect, results)):
        yield from textwrap.wrap(f"?  suspect: {_reasons(suspects)}".rstrip(": "), width)
    if any(result.validity != "unknown" for result in results):
        counts = Counter(result.validity for result in results)
        yield ", ".join(f"{counts[word]} {word}" for word in ("valid", "suspect", "unknown") if counts[word])
    if missing := len(results) - len(points):
        yield f"Not drawn: {missing} without a {cell_text(metric.name).removesuffix('_ms')}."


def _plot(
    results: Sequence[Result], points: dict[int, float], letters: dict[int, str], width: int
) -> Iterator[str]:
    low, high = min(points.values()), max(points.values())
    margin = max(0, (max(high, -low) * _LEAST_SPAN or 1) - (high - low)) / 2
    low, high = low - margin if low < 0 else max(0, low - margin), high + margin
    ticks = {
        row: cell_text(low + (high - low) * row / (_HEIGHT - 1)) for row in (0, _HEIGHT // 2, _HEIGHT - 1)
    }
    gutter = max(map(len, ticks.values()))
    steps = len(results) - 1
    reach = max(1, min(width - gutter - 3, steps * _WIDEST_STEP))
    marks: dict[int, str] = {}
    for index, letter in letters.items():
        column = index * reach // steps
        marks[column] = "+" if column in marks else letter
    cells: dict[int, dict[int, str]] = defaultdict(dict)
    for index, value in points.items():
        row, column = round((value - low) / (high - low) * (_HEIGHT - 1)), index * reach // steps
        if cells[row].get(column) != "●":
            cells[row][column] = "?" if _is_suspect(results[index]) else "●"
    for row in reversed(range(_HEIGHT)):
        drawn = "".join(cells[row].get(n, "┊" if n in marks else " ") for n in range(reach + 1))
        yield f"{ticks.get(row, ''):>{gutter}} {'┤' if row in ticks else '│'}{drawn}".rstrip()
    yield " " * gutter + " └" + "".join(marks.get(n, "─") for n in range(reach + 1))
    first, last = _when(results[0]), _when(results[-1])
    yield " " * (gutter + 2) + f"{first} to {last}".replace(
        " to ", " to ".center(reach + 1 - len(first + last))
    )


def _when(result: Result) -> str:
    return cell_text(result.measured_at) or "undated"


def _verdict(result: Result) -> str:
    words = ": ".join(filter(None, [result.validity, _reasons([result])]))
    return "" if result.validity == "unknown" else f" ({words})"


def _reasons(results: Sequence[Result]) -> str:
    return ", ".join(code for code in SUSPECT_CODES if any(code in each.warnings for each in results))


def _is_suspect(result: Result) -> bool:
    return result.validity == "suspect"
