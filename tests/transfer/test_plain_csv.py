import io
import json
from collections import Counter
from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchfleet.importers.plain_csv.values import read_number
from benchfleet.transfer import judging
from benchfleet.transfer.files import opened
from benchfleet_contract.errors import InputError
from benchfleet_contract.transfer import ImportOptions

CLEAN = "name,device,measured_at,mean_ms\na,Pixel 8,2026-02-01,1234.5\nb,Pixel 8,2026-02-13,0.125\n"


def read(text, **options):
    with opened(
        io.BytesIO(text if isinstance(text, bytes) else text.encode()), ImportOptions(**options)
    ) as items:
        return list(items)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("Pixel 8", '"Pixel\n8"'),
        "```csv\n" + CLEAN.replace("\na,", "\n,,,ms\n,,MB,(ms)\na,") + "Total,,,7\n```\n",
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "Nightly numbers,,,\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        CLEAN.replace("name,device,measured_at,mean_ms", "Name,DEVICE, Measured At ,Mean (ms)"),
        CLEAN.replace("\nb,", "\nname,device,measured_at,mean_ms\nb,"),
        CLEAN.replace("1234.5", '"1,234.5"'),
        CLEAN.replace("1234.5", "1 234.5 ms"),
        CLEAN.replace("2026-02-01", "01/02/2026").replace("2026-02-13", "13/02/2026"),
        CLEAN.replace("2026-02-01", "2/1/26").replace("2026-02-13", "2/13/26 12:00 AM"),
        CLEAN.replace("2026-02-01", "1 Feb 2026").replace("2026-02-13", "2026/02/13 02:00 GMT+2"),
        CLEAN.replace("2026-02-01", "1769904000").replace("2026-02-13", "46066"),
    ],
)
def test_reads_like_the_clean_file(text):
    clean = read(CLEAN)
    assert [(row["measured_at"], row["mean_ms"]) for row in clean] == [
        ("2026-02-01T00:00:00Z", 1234.5),
        ("2026-02-13T00:00:00Z", 0.125),
    ]
    assert read(text) == clean


def test_ambiguity_names_the_line_the_value_and_the_option():
    dates, numbers = "name,measured_at,mean_ms\n\na,01/02/2026,1\n", 'name,mean_ms\na,"1,234"\n'
    with pytest.raises(InputError, match=r"line 3: '01/02/2026'.*--date-order"):
        read(dates)
    with pytest.raises(InputError, match=r"line 2: '1,234'.*--decimal"):
        read(numbers)
    assert [read(dates, date_order=each)[0]["measured_at"][5:10] for each in ("dmy", "mdy")] == [
        "02-01",
        "01-02",
    ]
    assert [read(numbers, decimal=each)[0]["mean_ms"] for each in ("point", "comma")] == [1234, 1.234]
    assert read("name;mean_ms\na;1.234\nb;0,5\n")[0]["mean_ms"] == 1234


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("c,p,,fast", "not a number"),
        ("c,p,,-1", "mean_ms"),
        ("c,p,,1e999", "finite"),
        ("c,p,,", "no timing"),
        (",p,,1", "name"),
        ("c,p,,1,5", "5 cells"),
        ("c,p,March 2026,1", "not a whole date"),
        ("c,p,2026-02-30,1", "not a date"),
        ("c,p,1 Feb 2026 10:00 CST,1", "zone"),
        ("c\x1b[0m,p,,7", "control character"),
    ],
)
def test_a_bad_row_is_reported_and_the_rest_is_read(row, reason):
    first, last, bad = read(CLEAN.replace("\nb,", f"\n{row}\nb,"))
    assert [first, last] == read(CLEAN)
    assert bad.line == 3 and reason in bad.reason


def test_other_columns():
    (row,) = read("ID,name,mean_ms,Threads,Git Commit,p95_ms,backend\n7,'=a,1,4,abc,2,cuda\n")
    assert (row["name"], row["backend"], row["params"]) == ("=a", "cuda", {"threads": 4})
    assert row["labels"] == {"id": "7", "git_commit": "abc", "p95_ms": "2"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("name,mean_ms\n", "no results"),
        ("name,mean_ms,Mean ms\na,1,2\n", "two columns"),
        ("name,latency_ms\na,1\n", "none of the columns"),
        (CLEAN.encode("utf-32"), "UTF-8"),
        (CLEAN.replace("Pixel", "Café").encode("cp1252"), "UTF-8"),
    ],
)
def test_unreadable_files(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@given(st.floats(0, 1e9), st.integers(0, 6))
def test_grouped_numbers_read_back_with_either_mark(number, places):
    written = f"{number:,.{places}f}"
    swapped = written.translate(str.maketrans(",.", ".,"))
    assert (
        read_number(written, lambda _: "point")
        == read_number(swapped, lambda _: "comma")
        == round(number, places)
    )


def test_an_id_is_a_hash_of_the_row_in_json_and_of_its_repeats(monkeypatch):
    """As every release has made it, wherever a batch ends."""
    monkeypatch.setattr(judging, "MAX_BATCH_ROWS", 3)
    rows = [
        'é "a",,1e-7,,,',
        'b,2026-01-01T01:00+01:00,1e22,1 2.5,"{""n"": 1}","{""z"": [1.0, null], ""a"": true}"',
        'b,2026-01-01T01:00+01:00,1e22,1 2.5,"{""n"": true}","{""z"": [1, null], ""a"": 1}"',
        'b,,0,[],"{""n"": 1.0}",',
    ]
    text = "name,date,mean_ms,samples_ms,params,environment\n" + "\n".join(rows * 2 + rows[:1] * 4)
    seen = Counter()
    for result in read(text, labels={"on": "ü"}):
        content = {key: value for key, value in result.items() if key not in ("id", "rank")}
        digest = sha256(json.dumps(content, sort_keys=True).encode()).digest()[:16]
        seen[digest] += 1
        assert result["id"] == "r" + sha256(b"%b%d" % (digest, seen[digest])).hexdigest()[:20]
    assert list(seen.values()) == [6, 2, 2, 2]


def test_a_column_named_as_a_field_of_our_own_files_is_a_label():
    (result,) = read("name,mean_ms,gate,budgets\nm,1,green,tight\n")
    assert result["labels"] == {"gate": "green", "budgets": "tight"}


def test_each_bad_row_of_a_batch_has_its_own_line():
    items = read("name,min_ms,max_ms\na,1,2\nb,-1,2\nc,3,2\nd,x,2\n,1,2\ne,1,1e31\nf,1,2\n")
    assert [each["name"] for each in items if isinstance(each, dict)] == ["a", "f"]
    assert [each.line for each in items if not isinstance(each, dict)] == [3, 4, 5, 6, 7]
