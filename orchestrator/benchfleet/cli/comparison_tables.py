"""Comparisons, as people read them in a terminal or a pull request."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from benchfleet.analysis.comparison.runs import FIELDS, axes_of
from benchfleet.analysis.levels import STATISTICS
from benchfleet.cli import choice
from benchfleet.cli.options import Format
from benchfleet.cli.output import Column, cell_text, markdown_text, print_rows, print_table
from benchfleet.cli.terminal import say
from benchfleet_contract.comparisons import Change, Comparison, Standing, legend, shared_unit

_MOST_PIVOT_COLUMNS = 6
_MOST_NAMED = 5
_NO_INTERVAL = "one run on a side, and too little history to show how runs vary. Run it again for one."


class _PivotRow(BaseModel):
    case: str
    cells: dict[str, str]


def print_comparison(
    rows: Sequence[Comparison], base: str, head: str, threshold: float | None, output_format: Format
) -> None:
    bare = sum(bool(row.figure) and not row.interval for row in rows)
    notes = [f"No interval for {bare} of {len(rows)} cases: {_NO_INTERVAL}"] if bare else []
    notes += _gate_notes(rows, threshold)
    if output_format in (Format.JSON, Format.CSV):
        print_rows(Comparison, rows, (), output_format)
        for note in notes:
            say(note)
        return
    every = [_axes(row) for row in rows]
    shared = {
        axis: value for axis, value in every[0].items() if all(each.get(axis) == value for each in every)
    }
    shared.pop("name", None)
    differences = {_differences(row) for row in rows if row.differs or row.figure}
    common_difference = differences.pop() if len(differences) == 1 else ""
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in Counter(r.verdict for r in rows).items())
    if threshold is not None:
        gates = Counter(row.gate for row in rows)
        verdicts += f"; {gates['fail']} failing the {threshold:g}% gate"
        verdicts += f", {gates['unsure']} that it can't tell" * bool(gates["unsure"])
    metrics, unit = {_subject(row) for row in rows if row.metric}, shared_unit(rows)
    subject = f", {next(iter(metrics))}" if len(metrics) == 1 and metrics != {"time"} else ""
    paragraph(f"{head} against {base}{subject}: {verdicts}", output_format, bold=True)
    if context := "; ".join(filter(None, (common_difference, cell_text(shared)))):
        paragraph(context, output_format)
    if grid := _grid([row for row in rows if row.figure], shared, len(metrics) > 1):
        _print_pivot(grid, output_format)

    def verdict(row: Comparison) -> str:
        word = "missing" if row.missing else row.verdict
        if row.gate == "fail" and word == "unsure":
            word = f"{row.worse}, with no interval"
        word = {"fail": f"FAILS: {word}", "unsure": f"CAN'T TELL: {word}"}.get(row.gate or "", word)
        return word + " (suspect)" * row.suspect

    columns = (
        Column("case", lambda row: _case(_axes(row), shared), names_row=True),
        Column("between", lambda row: None if common_difference else _differences(row)),
        Column("metric", lambda row: row.metric if len(metrics) > 1 else None),
        Column(f"base {unit}".rstrip(), lambda row: row.base_value, numeric=True),
        Column(f"head {unit}".rstrip(), lambda row: row.head_value, numeric=True),
        Column("ratio", lambda row: row.figure if row.difference is None else None, numeric=True),
        Column("difference", lambda row: None if row.difference is None else row.figure, numeric=True),
        Column("95% interval", lambda row: row.interval, numeric=True),
        Column("runs", lambda row: f"{row.base_runs}/{row.head_runs}", numeric=True, optional=True),
        Column("verdict", verdict),
        Column("note", _note),
    )
    print_rows(Comparison, rows, columns, output_format)
    print()
    paragraph(legend(rows), output_format)
    for note in notes:
        paragraph(note, output_format)


def _gate_notes(rows: Sequence[Comparison], threshold: float | None) -> list[str]:
    """Why the gate stopped, and what would settle it."""
    stopped: dict[tuple[str | None, str | None], list[str]] = defaultdict(list)
    for row in rows:
        if row.gate in ("fail", "unsure"):
            stopped[row.gate, row.remedy].append(str(row.name))
    notes, worse = [], next((row.worse for row in rows if row.gate == "fail" and row.figure), "")
    for (gate, remedy), names in stopped.items():
        shown = list(dict.fromkeys(names))
        cases = ", ".join(shown[:_MOST_NAMED]) + " and others" * (len(shown) > _MOST_NAMED)
        what = "Can't tell" if gate == "unsure" else "Failed" if remedy else f"Over {threshold:g}% {worse}"
        notes.append(f"{what}: {len(names)} of {len(rows)} cases ({cases}). {remedy or ''}".rstrip())
    return notes


def print_standings(rows: Sequence[Standing], output_format: Format) -> None:
    if output_format in (Format.JSON, Format.CSV) or choice.is_made():
        print_rows(Standing, rows, (), output_format)
        return
    shared = {
        axis: value for axis, value in rows[0].case.items() if all(r.case.get(axis) == value for r in rows)
    }
    is_mixed = len({_subject(row) for row in rows if row.metric}) > 1
    is_pooled = any(axis.startswith("device.") for axis in rows[0].variant)
    names_backends = "runtime" in rows[0].variant and len({row.backend for row in rows} - {None}) > 1
    cells = []
    for row in rows:
        standing = " *" if row.winner else f" ({_times(row, 2)})" if row.figure else ""
        doubt = "~" * (row.is_within_noise and not row.winner) + "?" * row.suspect
        heading = " ".join(
            cell_text(value if isinstance(value, str) and axis in FIELDS else {axis: value})
            for axis, value in row.variant.items()
        )
        count = f" [{row.devices}]" * is_pooled
        backend = f" {cell_text(row.backend)}" * (
            names_backends and "backend" not in {*row.case, *row.variant}
        )
        # A lone row takes no title from what its columns differ in, or each would get a row to itself.
        case = _case(row.case, shared) or cell_text(shared.get("name") or shared.get("device") or "all")
        case = f"{_case(row.case, shared)} {row.metric}".strip() if is_mixed else case
        cells.append((case, heading, cell_text(row.value) + standing + doubt + count + backend))
    statistics = (", " if is_mixed else " or ").join(
        dict.fromkeys(
            row.metric.replace("_", " ") if row.is_time else row.metric for row in rows if row.metric
        )
    )
    paragraph(f"{statistics}  {cell_text(shared)}".strip(), output_format, bold=True)
    _print_pivot(cells, output_format)
    marks = ["* fastest", "(2.00x) twice the fastest's time"]
    if other := next((row for row in rows if not row.is_time), None):
        direction = "a rate's highest, a time's lowest" if any(row.is_time for row in rows) else None
        marks = [
            f"* best ({direction or f'{other.better} is better'})",
            "in brackets, the change from the best",
        ]
    marks += [
        meaning for meaning in ("~ within noise of it", "? suspect") if any(meaning[0] in c[2] for c in cells)
    ]
    marks += [
        "[3] the geometric mean of 3 devices" if rows[0].difference is None else "[3] the mean of 3 devices"
    ] * is_pooled
    paragraph(", ".join(marks), output_format)
    for row, (case, heading, _) in zip(rows, cells, strict=True):
        if row.note:
            paragraph(f"{case}, {heading}: {'' if row.figure else 'not ranked; '}{row.note}", output_format)
    if not is_pooled and (bare := sum(bool(row.figure) and not (row.interval or row.winner) for row in rows)):
        paragraph(f"No interval for {bare} of the ratios: {_NO_INTERVAL}", output_format)


def _grid(
    rows: Sequence[Comparison], shared: Mapping[str, Any], is_mixed: bool
) -> list[tuple[str, str, str]]:
    """The ratios, with the axis that saves the most rows across the top. Empty unless there is a grid."""
    every = [_axes(row) | ({"metric": row.metric} if is_mixed else {}) for row in rows]
    best: list[tuple[str, str, str]] = []
    fewest = len(rows)
    for across in dict.fromkeys(axis for axes in every for axis in reversed(axes)):
        cells = [
            (_case(axes, [*shared, across]), cell_text({across: axes.get(across, "-")}), _ratio(row))
            for axes, row in zip(every, rows, strict=True)
        ]
        down, headings = {cell[0] for cell in cells}, {cell[1] for cell in cells}
        one_each = len({cell[:2] for cell in cells}) == len(cells)
        if one_each and 1 < len(down) < fewest and len(headings) <= _MOST_PIVOT_COLUMNS:
            best, fewest = cells, len(down)
    return best


def _print_pivot(cells: Sequence[tuple[str, str, str]], output_format: Format) -> None:
    table: dict[str, dict[str, str]] = defaultdict(dict)
    for case, heading, text in cells:
        table[case][heading] = text

    def column(heading: str) -> Column:
        return Column(heading, lambda row: row.cells.get(heading), numeric=True)

    columns = [
        Column("case", names_row=True),
        *map(column, dict.fromkeys(cell[1] for cell in cells)),
    ]
    print_table([_PivotRow(case=case, cells=row) for case, row in table.items()], columns, output_format)
    print()


def paragraph(text: str, output_format: Format, *, bold: bool = False) -> None:
    line = cell_text(text)
    if output_format is Format.MARKDOWN:
        line = f"**{markdown_text(line)}**" if bold else markdown_text(line)
    print(line, end="\n\n" if output_format is Format.MARKDOWN or bold else "\n")


def _subject(row: Change) -> str | None:
    return "time" if row.metric in STATISTICS else row.metric


def _axes(row: Comparison) -> dict[str, Any]:
    axes = axes_of(dict(row), row.params)
    return {axis: value for axis, value in axes.items() if axis not in row.differs}


def _case(axes: Mapping[str, Any], without: Iterable[str]) -> str:
    rest = {axis: value for axis, value in axes.items() if axis not in without}
    return f"{cell_text(rest.pop('name', None))} {cell_text(rest)}".strip()


def _differences(row: Comparison) -> str:
    return ", ".join(
        f"{axis} {' -> '.join('none' if side is None else str(side) for side in sides)}"
        for axis, sides in row.differs.items()
    )


def _times(row: Change, digits: int) -> str:
    return f"{row.ratio:.{digits}f}x" if row.difference is None else str(row.figure)


def _ratio(row: Comparison) -> str:
    return _times(row, 3) + f" {row.verdict}" * (row.verdict != "unsure") + " (suspect)" * row.suspect


def _note(row: Comparison) -> str:
    notes = [row.note] if row.note else []
    if row.statistic in STATISTICS[1:]:
        notes.append(f"by {str(row.statistic).removesuffix('_ms')}")
    if row.interval_from == "history":
        notes.append("interval from history")
    return "; ".join(notes)
