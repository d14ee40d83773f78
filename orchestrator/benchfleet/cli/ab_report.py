"""Prints the verdicts of a paired comparison."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from benchfleet.cells import first_few, inert
from benchfleet.cli import choice
from benchfleet.cli.columns import BUDGET_HEADINGS, telling_params
from benchfleet.cli.comparison_tables import paragraph
from benchfleet.cli.options import Format
from benchfleet.cli.output import Column, cell_text, print_rows
from benchfleet.cli.profiles import print_profile
from benchfleet.cli.terminal import say
from benchfleet_contract.comparisons import shared_unit
from benchfleet_contract.pairs import PairedVerdict, by_urgency, headline, overall_gate

_SLOWEST_OPERATORS = 10
_MOST_NAMED = 5
# GitHub refuses a comment of over 65,536 characters.
_MOST_COMMENT_ROWS, _MOST_COMMENT_NOTES, _MOST_NOTE_CHARS = 150, 20, 500
_SPENT = "The budget ran out first. Raise --max-pairs, --max-time or --margin, or use a quieter device."
_MARKS = {"fail": "FAILS: ", "unsure": "CAN'T TELL: "}


def print_verdict(verdict: PairedVerdict, output_format: Format) -> None:
    if output_format is Format.JSON and not choice.is_made():
        print(verdict.model_dump_json(), flush=True)
    else:
        if output_format is Format.MARKDOWN and verdict.gate:
            paragraph(headline([verdict]), output_format, bold=True)
        change = ("ratio", "low", "high") if verdict.difference is None else ("difference", "interval")
        unit = verdict.unit if verdict.metric == "median_ms" else verdict.metric
        numbers = {field: field for field in (*change, "pairs")} | {
            f"A {unit}": "a_value",
            f"B {unit}": "b_value",
        }
        fields = {"verdict": "verdict", **numbers, "A": "a", "B": "b", "device": "device"}
        columns = [Column(title, field, title in numbers) for title, field in fields.items()]
        print_rows(PairedVerdict, [verdict], columns, output_format)
    _print_profiles(verdict, output_format)
    for caveat in verdict.caveats:
        say(f"Note: {caveat.message}")
    if verdict.gate in _MARKS:
        say(_reason(verdict))
    elif verdict.verdict == "unsure":
        say(_SPENT)


def print_suite(rows: Sequence[PairedVerdict], output_format: Format) -> None:
    """What stops the gate comes first. A comment holds its notes, which otherwise go to standard error."""
    notes = list(_notes(by_urgency(rows)))
    if output_format in (Format.JSON, Format.CSV):
        print_rows(PairedVerdict, rows, (), output_format)
        say(headline(rows))
    else:
        shown = by_urgency(rows)[: _MOST_COMMENT_ROWS if output_format is Format.MARKDOWN else None]
        paragraph(headline(rows), output_format, bold=True)
        print_rows(PairedVerdict, shown, _columns(rows), output_format)
        print()
        if more := len(rows) - len(shown):
            paragraph(f"{more:,} more cases are left out.", output_format)
        paragraph(_legend(rows), output_format)
        for row in shown:
            _print_profiles(row, output_format)
    if output_format is Format.MARKDOWN:
        for note in notes[:_MOST_COMMENT_NOTES]:
            paragraph(note[:_MOST_NOTE_CHARS], output_format)
        notes = notes[_MOST_COMMENT_NOTES:]
    for note in notes:
        say(note)
    names_by_caveat: dict[str, dict[str, None]] = {}
    for row in rows:
        for caveat in row.caveats:
            names_by_caveat.setdefault(caveat.message, {})[str(row.name)] = None
    for message, names in names_by_caveat.items():
        say(f"Note on {first_few(list(names), _MOST_NAMED)}: {message}")


def junit_xml(rows: Sequence[PairedVerdict]) -> str:
    """A case past the gate is a failure, and one that it can't tell an error."""
    suite, titles = ElementTree.Element("testsuite", name="benchfleet ab"), _titles(rows)
    saw_nothing = overall_gate(rows) == "unsure" and not any(row.gate for row in rows)
    for row, title in zip(rows, titles, strict=True):
        group = _as_xml(f"benchfleet.{row.device or 'ab'}")
        case = ElementTree.SubElement(suite, "testcase", classname=group, name=_as_xml(title))
        kind = None if row.pairs else "skipped"
        if row.gate == "fail" or row.verdict == "failed":
            kind = "failure"
        elif row.gate == "unsure" or row.has_failed or saw_nothing:
            kind = "error"
        text = _as_xml(_reason(row))
        if kind:
            ElementTree.SubElement(case, kind, message=text.partition("\n")[0]).text = text
        else:
            ElementTree.SubElement(case, "system-out").text = text
    kinds = Counter(case[0].tag for case in suite)
    counts = {"tests": len(rows), "failures": kinds["failure"], "errors": kinds["error"]}
    root = ElementTree.Element("testsuites", {name: str(count) for name, count in counts.items()})
    suite.attrib |= root.attrib | {"skipped": str(kinds["skipped"])}
    root.append(suite)
    ElementTree.indent(root)
    # ASCII with character references reads the same whatever encoding standard output has.
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root).decode() + "\n"


def _as_xml(text: str) -> str:
    """XML can't hold control characters, even as references."""
    return re.sub("[\ufffe\uffff]", "\ufffd", inert(text))


def _titles(rows: Sequence[PairedVerdict]) -> list[str]:
    """With a runtime, backend or metric only where it tells namesakes apart."""
    plain = [f"{cell_text(row.name)} {cell_text(telling_params(row))}".rstrip() for row in rows]
    uses = Counter((title, row.device) for title, row in zip(plain, rows, strict=True))
    return [
        " ".join(filter(None, [title, row.runtime, row.backend, row.metric]))
        if uses[title, row.device] > 1
        else title
        for title, row in zip(plain, rows, strict=True)
    ]


def _columns(rows: Sequence[PairedVerdict]) -> list[Column]:
    measured = [row for row in rows if row.a_value is not None or row.b_value is not None]
    is_mixed, unit = len({row.metric for row in measured}) > 1, shared_unit(measured)
    titles = dict(zip(map(id, rows), _titles(rows), strict=True))
    return [
        Column("case", lambda row: titles[id(row)], names_row=True),
        Column("device"),
        Column("metric", lambda row: row.metric if is_mixed and row.b_value is not None else None),
        Column(f"base {unit}".rstrip(), "a_value", numeric=True),
        Column(f"head {unit}".rstrip(), "b_value", numeric=True),
        Column("ratio", lambda row: row.figure if row.difference is None else None, numeric=True),
        Column("difference", lambda row: None if row.difference is None else row.figure, numeric=True),
        Column("95% interval", "interval", numeric=True),
        Column("pairs", lambda row: row.pairs or None, numeric=True, optional=True),
        Column("verdict", lambda row: _MARKS.get(row.gate, "") + row.word),
    ]


def _legend(rows: Sequence[PairedVerdict]) -> str:
    metrics = ", ".join(dict.fromkeys(row.metric for row in rows if row.pairs)) or "value"
    sweep = str(rows[0].job).partition(".")[0]
    return f"The ratio is the head's {metrics} over the base's, from shuffled pairs in sweep {sweep}."


def _notes(rows: Sequence[PairedVerdict]) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for row, title in zip(rows, _titles(rows), strict=True):
        if row.gate in _MARKS or not row.pairs or row.word == "unsure":
            by_reason.setdefault(_reason(row), []).append(title + f" on {row.device}" * bool(row.device))
    return (f"{first_few(titles, _MOST_NAMED)}: {reason}" for reason, titles in by_reason.items())


def _reason(row: PairedVerdict) -> str:
    over = [f"{BUDGET_HEADINGS[each.gate]}: side B: {each.reason}." for each in row.budgets if each.reason]
    return " ".join([*over, _finding(row)])


def _finding(row: PairedVerdict) -> str:
    if row.has_failed:
        return f"{row.note}\n  Its log: benchfleet logs {row.job}"
    if row.missing:
        return f"{row.note}." + " If that is on purpose, give --allow-missing." * (row.gate == "unsure")
    if not row.pairs:
        return f"{row.note}." if row.note else "It is new, so it has nothing to be compared with."
    if row.gate_pct is None or (gate := row.gate_at(row.gate_pct)) == "pass":
        word = row.verdict if row.word == "over budget" else row.word  # The budgets have their own sentence.
        return _SPENT if row.word == "unsure" else f"{word}: {row.estimate}"
    if gate == "fail":
        return f"B is {row.worse}, and the estimate is past the {row.gate_pct:g}% gate: {row.estimate}."
    if row.is_past(row.gate_pct):
        return f"The gate can't tell: the estimate is past it but unsure: {row.estimate}. {_SPENT}"
    return "The gate can't tell: every run of a side is suspect. Mend what the notes say, and run it again."


def _print_profiles(verdict: PairedVerdict, output_format: Format) -> None:
    for side, title, profile in (("A", verdict.a, verdict.profile_a), ("B", verdict.b, verdict.profile_b)):
        if profile:
            print_profile(profile, f"{side} ({cell_text(title)})", output_format, _SLOWEST_OPERATORS)
