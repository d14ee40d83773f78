"""A CSV's columns as metrics."""

import io

import pytest

from benchfleet.cli.output import write_csv, write_json
from benchfleet_contract.errors import InputError
from benchfleet_contract.results import Result
from benchfleet_contract.transfer import ImportOptions
from tests.support.bench_client import client_of
from tests.support.dashboard import sign_in, visitor
from tests.transfer.test_round_trip import other  # noqa: F401

TIMED = "name,date,median_ms,WER (%),precision\na,2026-01-01,2.5,7.5,0.9\na,2026-01-02,2.5,-1,0\n"
UNTIMED = "name,date,wer,precision\na,2026-01-01,7.5,0.9\na,2026-01-02,-1,0\n"
OPTIONS = ImportOptions(metrics=["wer:lower:%", "precision:higher"])
VALUES = [{"wer": 7.5, "precision": 0.9}, {"wer": -1, "precision": 0}]


def values(client):
    found = sorted(client.results(), key=lambda each: each.measured_at)
    return [{name: v.value for name, v in each.metrics.items() if name != "median_ms"} for each in found]


@pytest.mark.parametrize(
    "text",
    [
        TIMED,
        UNTIMED + "Total,,-6.5,0.9\n",
        UNTIMED.replace(",", ";").replace(".", ",").replace("7,5", "7,500 %"),
    ],
)
def test_columns_become_metrics_once(client, saved, text):
    assert [client.import_file(saved(text), OPTIONS).added for _ in range(2)] == [2, 0]
    assert values(client) == VALUES
    newest = client.results()[0]
    assert (newest.labels, newest.params) == ({}, {})
    assert (newest.metrics["wer"].unit, newest.metrics["precision"].better) == ("%", "higher")


def test_a_file_that_was_imported_without_them_gets_their_values(client, saved):
    client.import_file(saved(TIMED))
    summaries = [client.import_file(saved(TIMED), OPTIONS) for _ in range(2)]
    assert [(each.added, each.completed) for each in summaries] == [(0, 2), (0, 0)]
    assert values(client) == VALUES
    with pytest.raises(InputError, match="wer"):
        client.import_file(saved(TIMED), ImportOptions(metrics=["wer:higher"]))


@pytest.mark.parametrize(("cell", "unread"), [("", 0), ("NaN", 0), ("inf", 1), ("1e99", 1), ("93%", 1)])
def test_a_bad_value_is_told_and_costs_nothing_else(client, saved, cell, unread):
    told = []
    summary = client.import_file(saved(TIMED.replace("0.9", cell)), OPTIONS, on_unread=told.append)
    assert (summary.added, summary.unread) == (2, unread)
    assert [(each.line, "precision" in each.reason) for each in told] == [(2, True)]
    assert values(client) == [{"wer": 7.5}, VALUES[1]]


def test_a_built_in_metric_needs_no_timing_and_keeps_its_direction(client, saved):
    client.import_file(saved("name,items/s,items_per_s\na,,3\n"), ImportOptions(metrics=["items_per_s"]))
    assert client.results()[0].metrics["items_per_s"].better == "higher"


@pytest.mark.parametrize("metric", ["cer", "name", "wer:up", "median_ms:higher"])
def test_a_wrong_choice_is_refused(client, saved, metric):
    with pytest.raises(InputError, match=metric.partition(":")[0]):
        client.import_file(saved(TIMED), ImportOptions(metrics=[metric]))


@pytest.mark.parametrize("write", [write_json, lambda text, rows: write_csv(text, Result, rows)])
def test_listings_carry_metrics(client, other, saved, write):  # noqa: F811
    client.import_file(saved(UNTIMED), OPTIONS)
    write(text := io.StringIO(), client.results())
    assert client.import_file(saved(text.getvalue())).added == 0
    client_of(other).import_file(saved(text.getvalue()))
    here, there = ([(r.id, r.labels, r.metrics) for r in lab.results()] for lab in (client, client_of(other)))
    assert here == there


def test_values_that_arrive_later_are_searched_and_their_step_is_drawn(bench, client, saved):
    nights = "".join(f"a,2026-01-{day:02},2.5,{5 if day < 12 else 9}\n" for day in range(1, 29))
    file = saved("name,date,load_ms,wer\n" + nights)
    client.import_file(file)
    client.import_file(file, ImportOptions(metrics=["wer"]))
    assert [(each.metric, each.worse) for each in client.alerts()] == [("wer", True)]
    assert "step, " in sign_in(visitor(bench), bench.secret("root", "admin")).get("/history").text
