import json

import pytest

from benchfleet.cli.following import report
from benchfleet.cli.options import Format
from benchfleet.coordinator.alerts.announcing import watch_results
from benchfleet.store.tables import notices
from benchfleet.web.report import report_parts
from benchfleet_contract.errors import InputError
from tests.support.bench import case, device
from tests.support.bench_client import client_of
from tests.support.dashboard import sign_in, visitor

VARIANTS = {"<b>fp32": (10, 1), "int8": (4, 0.98)}


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path}/lab.db"


@pytest.fixture
def client(bench):
    bench.beat(device("pixel"))
    return client_of(bench)


def cases(*budgets):
    return [case(name, devices=["pixel"], budgets=budgets) for name in VARIANTS]


def measure(bench):
    while started := bench.start_all():
        ms, cosine = VARIANTS[started[0]["case"]["name"]]
        bench.succeed(started[0], [ms, ms + 0.01] * 10, metrics={"cosine": cosine}, peak_memory_mb=50)


def ran(bench, *budgets):
    sweep = bench.submit(*cases(*budgets))
    measure(bench)
    return sweep


def test_results_are_stored_and_marked_and_the_status_tells(bench, client, capsys):
    sweeps = [ran(bench, budget) for budget in ("p90_ms<=1s", "p90_ms<=5", "energy_mj<=5")]
    assert [report(client, sweep, Format.JSON) for sweep in sweeps] == [0, 3, 4]
    assert len({each.series for each in client.results()}) == 2
    capsys.readouterr()
    report(client, sweeps[1], Format.JSON)
    over, within = json.loads(capsys.readouterr().out)
    assert (over["gate"], within["gate"], over["budgets"][0]["budget"]) == ("fail", "pass", "p90_ms<=5")
    report(client, sweeps[1], Format.TABLE)
    header, _, first, second = capsys.readouterr().out.splitlines()
    assert all(name in header for name in ("median ms", "model_size_mb", "peak MB", "cosine"))
    assert "p90_ms<=5" in first and "p90_ms<=5" not in second and "0.980000" in second


def test_a_failed_job_is_past_its_budget_and_an_unfinished_one_unsure(bench, client):
    sweep = bench.submit(*cases("p90_ms<=5"))
    bench.step(bench.start_all()[0]["attempt"], "finish", status="job_fault", error="no")
    assert [each.gate for each in client.breaches(sweep)] == ["fail", "unsure"]
    assert [(each.result, each.gate) for each in client.pick(sweep)] == [(None, "unsure")]


def test_a_typo_is_refused_before_anything_runs(bench, client):
    body = {"name": "s", "cases": cases("p90ms<=5")}
    for path, sent in (
        ("/sweeps", body),
        ("/sweeps/plan", body),
        ("/schedules", {"sweep": body, "cron": "0 3 * * *"}),
    ):
        with pytest.raises(InputError, match="p90_ms"):
            bench.call("POST", path, json=sent)
    with pytest.raises(InputError, match="wer"):
        bench.submit(
            case(devices=["pixel"], budgets=["wer<=5ms"], runtime="python", function="f", metrics={"wer": {}})
        )


def test_pick_takes_the_sweeps_budgets_unless_given_others(bench, client):
    sweep = ran(bench, "cosine>=0.99")
    (own,), (other,) = client.pick(sweep), client.pick(sweep, "cosine ≥ 90%")
    assert (own.name, other.name, other.metrics["cosine"].value) == ("<b>fp32", "int8", 0.98)
    client.exclude(other.result)
    assert client.pick(sweep, "cosine>=0.9")[0].result == own.result
    with pytest.raises(InputError, match="cosine"):
        client.pick(sweep, "cosin>=0.9")


def test_the_page_and_the_report_name_the_pick_and_draw_the_front(bench, client):
    sweep = ran(bench, "cosine>=0.99")
    web = sign_in(visitor(bench), bench.secret("root", "admin"))
    for page in (web.get(f"/sweeps/{sweep}").text, "".join(report_parts(client, client.sweep(sweep)))):
        assert "pick is &lt;b&gt;fp32" in page and "Pareto front" in page and "<b>fp32" not in page


def test_a_page_that_is_cut_picks_from_the_whole_sweep(bench, client, monkeypatch):
    monkeypatch.setattr("benchfleet.web.pages.sweeps.MOST_RESULTS", 1)
    web = sign_in(visitor(bench), bench.secret("root", "admin"))
    assert "pick is int8" in web.get(f"/sweeps/{ran(bench, 'cosine>=0.9')}").text


def test_a_page_bounds_the_cases_that_it_lists_and_picks_from(bench, client, monkeypatch):
    web, sweep = sign_in(visitor(bench), bench.secret("root", "admin")), ran(bench, "cosine>=0.9")
    monkeypatch.setattr("benchfleet.web.choices.MOST_CASES", 1)
    page = web.get(f"/sweeps/{sweep}").text
    assert "have no row" in page and "the pick</span>" in page
    monkeypatch.setattr("benchfleet.web.pages.sweeps.MOST_TO_PICK_FROM", 1)
    page = web.get(f"/sweeps/{sweep}").text
    assert f"benchfleet pick {sweep}" in page and "pick is" not in page


def test_a_night_over_budget_is_shown_and_notified(bench, client):
    body = {"sweep": {"name": "nightly", "cases": cases("p90_ms<=5")}, "cron": "0 3 29 2 *"}
    bench.call("POST", "/schedules", json=body)
    client.run_schedule("nightly")
    measure(bench)
    watch_results(bench.coordinator)
    with bench.coordinator.database.read() as tx:
        (notice,) = tx.execute(notices.select())
    assert "1 over budget" in notice.title and "p90_ms<=5" in notice.body
    assert client.firings("nightly")[0].over_budget == 1
    assert "over budget" in client.schedule("nightly").problem
