"""Chosen columns, and listings that are too long or too large for one page."""

import json
import re

import pytest

from benchfleet.api import dependencies
from benchfleet.cli.progress import show_progress
from benchfleet.spool import Spool
from benchfleet.web import report
from benchfleet_contract.errors import InputError
from tests.support.bench import case, device
from tests.support.bench_client import client_of
from tests.support.engines import BOTH_ENGINES, database_url, engine  # noqa: F401


@pytest.fixture
def sweep(bench):
    bench.beat(device("a", "cpu"))
    sweep = bench.submit(*(case("x", params={"size": n}, labels={"build": "7"}) for n in range(6)))
    bench.run_all()
    return sweep


def test_columns_name_fields_headings_metrics_params_and_labels(command, sweep):
    line = (
        f"results --sweep {sweep} --limit 1 --columns size,label.build --columns 'median ms,metric.median_ms'"
    )
    expected = {"size": 0, "label.build": "7", "median ms": 2.0, "metric.median_ms": 2.0}
    assert json.loads(command(f"{line} --format json").stdout) == [expected]
    assert command(f"{line} --format csv").stdout.split("\n")[:2] == [",".join(expected), "0,7,2.0,2.0"]
    assert command(line).stdout.splitlines()[2].split() == ["0", "7", "2.000", "2.000"]
    assert command("history x --columns param.size").stdout.split()[2:] == list("012345")
    with pytest.raises(InputError, match=r"'param.sise'.*param.size"):
        command("results --columns name,param.sise")


@BOTH_ENGINES
def test_a_page_ends_at_its_bytes_and_no_row_is_lost(bench, sweep, monkeypatch):
    client = client_of(bench)
    whole = client.results(samples=True), client.history(samples=True)
    monkeypatch.setattr(dependencies, "MAX_PAGE_BYTES", 1)
    assert len(bench.call("GET", "/results", params={"samples": True}).json()) == 1
    assert (list(client.results.stream(samples=True)), client.history(samples=True)) == whole
    assert client.results(limit=4, samples=True) == whole[0][:4]


def test_a_spool_gives_back_what_it_holds_and_what_it_wrote():
    rows = ["x" * 2**19 + str(n) for n in range(5)]
    spool = Spool(rows, held=2)
    assert (list(spool), list(reversed(spool))) == (rows, rows[::-1])


def test_a_report_in_several_tables_has_every_case(bench, sweep, monkeypatch):
    monkeypatch.setattr(report, "MOST_AT_ONCE", 4)
    client = client_of(bench)
    page = "".join(report.report_parts(client, client.sweep(sweep))).partition("<h2>Samples")[0]
    tables = re.findall(r'<table class="times">.*?</table>', page, re.DOTALL)
    assert [re.findall(r"size=(\d)", each) for each in tables] == [list("0123"), list("45")]


def test_a_report_says_how_much_of_one_piece_of_work_it_leaves_out(bench, monkeypatch):
    monkeypatch.setattr(report, "MOST_AT_ONCE", 4)
    bench.beat(device("a", "cpu"))
    sweep = bench.submit(*(case("x", threads=n, params={"threads": n}) for n in range(1, 8)))
    bench.run_all()
    client = client_of(bench)
    page = "".join(report.report_parts(client, client.sweep(sweep)))
    assert "leave out 3 results" in page.partition('<table class="times">')[0]


def test_piped_progress_is_a_few_lines(bench, sweep, capsys):
    (progress,) = client_of(bench).progress(sweep)
    events = [each.model_copy(update={"phase": "measuring"}) for each in progress.events]
    show_progress([progress.model_copy(update={"events": events})] * 100)
    first, _, last = capsys.readouterr().err.splitlines()
    assert "measuring" in first and "6 succeeded" in last


def test_jobs_and_alerts_give_data_frames(bench, sweep):
    client = client_of(bench)
    jobs, alerts = client.jobs(sweep=sweep).to_dataframe(), client.alerts(since="7d").to_dataframe()
    assert jobs["param.size"].tolist() == list(range(6)) and str(jobs["finished_at"].dt.tz) == "UTC"
    assert alerts.empty and "metric" in alerts
