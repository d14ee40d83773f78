"""`?format=csv` on every page."""

import codecs
import csv
import io
import json

import anyio
import pytest

from benchfleet.importers.plain_csv import PlainCsv
from benchfleet.importers.plain_csv.layout import find_header
from benchfleet.store.paging import Page
from benchfleet.web import exports
from benchfleet.web.pages import history
from benchfleet_contract.results import Result
from benchfleet_contract.transfer import ImportOptions
from tests.queries import made
from tests.support.bench import case, device
from tests.support.dashboard import exported


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(exports, "MAX_PAGE_ROWS", 7)
    monkeypatch.setattr(history, "POINTS_PER_SERIES", 2)


def test_history_has_every_match_and_a_column_for_each_label(bench, web, small_pages):
    stored = [
        made.result(name=f"net{n}", day=day, params={"n": n % 2}, labels={"build": f"1.{day}0"})
        for n in range(9)
        for day in range(5)
    ]
    stored.append(made.result(name="old", day=-1, labels={"name": "=cmd()", "café": "crème"}))
    made.store(bench, stored)
    for filters, wanted in [
        ({}, stored),
        ({"cursor": 3}, stored),
        ({"name": "net*", "param": "n=1"}, [each for each in stored if each.params.get("n")]),
        ({"label": "build=1.10"}, [each for each in stored if each.labels.get("build") == "1.10"]),
        (
            {"until": "2026-01-02", "device": "phone"},
            [each for each in stored if each.measured_at.day % 31 < 3],
        ),
    ]:
        rows = exported(web, "/history", **filters)
        assert sorted(row["id"] for row in rows) == sorted(each.id for each in wanted), filters
        columns = {key for key in rows[0] if key.startswith("label.")}
        assert columns == {f"label.{key}" for each in wanted for key in each.labels}
    newest, *_, oldest = exported(web, "/history")
    assert (newest["label.build"], newest["label.café"]) == ("1.40", "")
    assert (oldest["name"], oldest["label.name"], oldest["label.café"]) == ("old", "'=cmd()", "crème")
    assert "crème" in oldest["labels"]


def test_alerts_and_sweeps_go_past_a_page(bench, web, small_pages):
    steps = [
        made.result(10 + 10 * (day >= 8) + day % 3 / 50, f"n{n}", day) for n in range(9) for day in range(16)
    ]
    made.store(bench, steps)
    assert len({row["id"] for row in exported(web, "/alerts", limit=2)}) == 9
    assert len(exported(web, "/alerts", name="n[12]")) == 2
    bench.beat(device("box", "cpu"))
    old = bench.submit(case())
    bench.wait(2 * 86400)
    bench.beat()
    recent = [bench.submit(case()) for _ in range(52)][::-1]
    assert [row["id"] for row in exported(web, "/sweeps", limit=2)] == [*recent, old]
    assert [row["id"] for row in exported(web, "/")] == recent


def test_every_page_marks_its_encoding_and_spreads_its_labels(bench, web, small_pages):
    bench.beat(device("box", "cpu"))
    bench.call("PATCH", "/devices/box", json={"set_labels": {"salle": "été"}})
    sweep = bench.submit(*(case(threads=n, labels={f"k{n}": "é"}) for n in range(1, 10)))
    bench.run_all()
    result = bench.get("/results")[0]
    pages = ["/", "/devices", "/sweeps", "/history", "/compare", "/alerts", "/schedules"]
    for address in [*pages, f"/sweeps/{sweep}", f"/jobs/{sweep}.1", f"/results/{result['id']}"]:
        assert web.get(f"{address}?format=csv").content.startswith(codecs.BOM_UTF8), address
    for rows in ("results", "jobs"):
        assert [row["label.k9"] for row in exported(web, f"/sweeps/{sweep}", rows=rows)] == [""] * 8 + ["é"]
    assert exported(web, "/devices")[0]["label.salle"] == "été"
    assert "verdict" in web.get("/devices?format=csv&rows=checks&checks_of=box").text


@pytest.mark.parametrize("address", ["/history?label=x", "/alerts?device==", "/sweeps/absent?"])
def test_a_bad_filter_gets_an_error_and_no_file(web, address):
    reply = web.get(f"{address}&format=csv")
    assert reply.status_code in (400, 404)
    assert "content-disposition" not in reply.headers


def test_rows_are_read_only_as_they_are_sent():
    row, fetched = made.result(), []

    def endless(page):
        fetched.append(page)
        assert len(fetched) < 10
        return Page([row] * page.limit, len(fetched))

    reply = exports.export("all", Result, exports.Every(endless), label_keys=[])
    assert b"\nr" in anyio.run(reply.body_iterator.__anext__)
    assert len(fetched) == 1


def test_an_export_is_imported_with_each_label_once(bench, web):
    labels = {"branch": "main", "Note é": '-O3 \u202e"\x85'}
    made.store(bench, [made.result(labels=labels)])
    text = web.get("/history?format=csv").content.decode("utf-8-sig")
    assert "\u202e" not in text
    assert json.loads(next(csv.DictReader(io.StringIO(text)))["labels"]) == labels
    (row,) = PlainCsv(lambda: io.StringIO(text), find_header(text), ImportOptions())
    fields = row.meant or row.literal
    assert fields["labels"].items() >= labels.items()
    assert not [key for key in fields["labels"] if key.startswith("label")]
