import csv
import io
import json
from datetime import UTC, datetime

import pytest
from pydantic import BaseModel

from benchfleet.cli.options import Format
from benchfleet.cli.output import Column, cell_text, print_listing, print_rows
from benchfleet.notation.moments import parse_since
from benchfleet_contract.errors import InputError


class Lap(BaseModel):
    name: str
    ms: float | None = -1.5
    labels: dict[str, str] = {}


COLUMNS = [
    Column("name", lambda lap: lap.name),
    Column("ms", lambda lap: lap.ms, numeric=True),
    Column("labels", lambda lap: lap.labels, optional=True),
]


@pytest.fixture
def printed(capsys):
    def printed(output_format, *laps):
        print_rows(Lap, laps, COLUMNS, output_format)
        return capsys.readouterr().out

    return printed


@pytest.mark.parametrize("output_format", Format)
def test_no_format_lets_an_escape_through(printed, output_format):
    text = printed(output_format, Lap(name="a\x1b[2J\x9b", labels={"k": "\x1b]0;title\x07"}))
    assert "2J" in text
    assert text.replace("\n", "").isprintable()


def test_a_piped_table_keeps_long_names_and_markup_whole(printed):
    name = "[bold]:smile:[/red]" + "n" * 300
    assert name in printed(Format.TABLE, Lap(name=name))


@pytest.fixture
def narrow(printed, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.setenv("TERM", "xterm")

    def rows(*laps):
        monkeypatch.setattr("sys.stdout.isatty", lambda: True)
        return [line.rstrip() for line in printed(Format.TABLE, *laps).splitlines()[2:]]

    return rows


def test_a_narrow_terminal_drops_optional_columns_and_keeps_numbers(narrow):
    assert narrow(Lap(name="Z" * 30, ms=12345.6, labels={"k": "v"})) == ["Z" * 30 + "  12346"]


def test_text_too_wide_for_its_row_goes_beneath_it_unbroken(narrow):
    name = f"{'a' * 25} {'b' * 25}"
    assert narrow(Lap(name=name, ms=12345.6)) == ["12346", f"  name: {'a' * 25}", f"  {'b' * 25}"]


def test_what_names_a_row_goes_above_it_when_too_wide(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    columns = [Column("case", lambda lap: lap.name, names_row=True), Column("ms", lambda lap: lap.ms, True)]
    print_rows(Lap, [Lap(name="a" * 38, ms=12345.6)], columns, Format.TABLE)
    assert [line.rstrip() for line in capsys.readouterr().out.splitlines()[2:]] == ["a" * 38, "12346"]


def test_csv_defuses_formulas_but_not_numbers(printed):
    text = printed(Format.CSV, Lap(name='=SUM(1,"2")', labels={"k": "v"}))
    assert list(csv.DictReader(io.StringIO(text))) == [
        {"name": '\'=SUM(1,"2")', "ms": "-1.5", "labels": '{"k": "v"}'}
    ]


def test_markdown_is_escaped(printed):
    assert printed(Format.MARKDOWN, Lap(name="a|b_c <i> _d_", ms=2)).splitlines() == [
        "| name | ms |",
        "|---|---:|",
        r"| a\|b_c \<i\> \_d\_ | 2.000 |",
    ]


def test_empty_listings_are_still_well_formed(printed):
    assert json.loads(printed(Format.JSON)) == []
    assert printed(Format.CSV) == "name,ms,labels\n"


@pytest.mark.parametrize(("limit", "shown", "warned"), [(2, 2, True), (3, 3, False), (None, 3, False)])
def test_a_cut_listing_says_so(capsys, limit, shown, warned):
    print_listing(Lap, lambda rows: ([Lap(name="a")] * 3)[:rows], limit, COLUMNS, Format.JSON)
    out, err = capsys.readouterr()
    assert (len(json.loads(out)), "--all" in err) == (shown, warned)


@pytest.mark.parametrize(("limit", "words"), [(1, "the first lap;"), (2, "the first 2 laps;")])
def test_a_cut_listing_counts_in_english(capsys, limit, words):
    print_listing(Lap, lambda rows: [Lap(name="a")] * rows, limit, COLUMNS, Format.JSON)
    assert words in capsys.readouterr().err


@pytest.mark.parametrize(
    ("number", "text"), [(0.00812345, "0.008123"), (12.3456, "12.35"), (1e6, "1000000"), (0.0, "0")]
)
def test_significant_digits(number, text):
    assert cell_text(number) == text


NOW = datetime(2026, 3, 10, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "day", "hour"),
    [
        ("7d", 3, 12),
        ("2 hours ago", 10, 10),
        ("yesterday", 9, 0),
        ("2026-03-01", 1, 0),
        ("2026-03-01T09:00+02:00", 1, 7),
    ],
)
def test_since(text, day, hour):
    assert parse_since(text, NOW) == datetime(2026, 3, day, hour, tzinfo=UTC)


@pytest.mark.parametrize("text", ["01/02/2026", "7", "", "1e30d"])
def test_an_unclear_since_is_refused(text):
    with pytest.raises(InputError, match="--since takes"):
        parse_since(text, NOW)
