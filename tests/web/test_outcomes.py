"""What pages and listings say of a sweep, or a schedule's night, that went wrong."""

import re
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from benchfleet.cli import schedule
from benchfleet.web.report import report_parts
from tests.schedules.nights import add, firings, serve_at
from tests.support.bench import case, device
from tests.support.bench_client import client_of


def night(bench, *endings):
    """A night of two jobs, which end one after the other in these ways."""
    bench.beat(device("pixel"))
    add(bench, case("a", devices=["pixel"]), case("b", devices=["pixel"]))
    serve_at(bench, "03-02T02:30:00")
    sweep = firings(bench)[0]["sweep"]
    for ending in endings:
        if ending == "cancel":
            bench.call("POST", f"/sweeps/{sweep}/cancel")
            continue
        (assignment,) = bench.start_all()
        if ending == "succeed":
            bench.succeed(assignment)
        elif ending == "fail":
            bench.step(assignment["attempt"], "finish", status="job_fault", error="It crashed.")
    return sweep


@pytest.mark.parametrize(
    ("endings", "heading", "badge", "problem"),
    [
        (["succeed", "succeed"], "Finished", "succeeded", None),
        (["fail", "fail"], "Failed", "failed", "2 of 2 failed"),
        (["succeed", "fail"], "Finished with failures", "partly failed", "1 of 2 failed"),
        (["cancel"], "Cancelled", "cancelled", "2 of 2 cancelled"),
        (["succeed", "cancel"], "Cancelled", "cancelled", "1 of 2 cancelled"),
        (["start", "cancel"], "Cancelling", "cancelled", "2 of 2 cancelled"),
        (["fail"], "In progress", "running", "1 of 2 failed"),
        ([], "In progress", "queued", None),
    ],
)
def test_pages_say_what_became_of_the_jobs(bench, web, endings, heading, badge, problem):
    sweep, client = night(bench, *endings), client_of(bench)
    for page in (web.get(f"/sweeps/{sweep}").text, "".join(report_parts(client, client.sweep(sweep)))):
        assert re.search(r"<p><strong>(.*?)</strong>", page)[1] == heading
    schedules = web.get("/schedules").text
    assert re.search(r'<td><span class="badge ([^"]+)">\1<', schedules)[1] == badge
    for page in (schedules, web.get("/").text):
        assert problem in page if problem else "its last sweep" not in page


def test_listings_show_the_failures_of_a_night_that_fired(bench, monkeypatch, capsys):
    sweep = night(bench, "fail", "fail")
    (listed,), (firing,) = bench.get("/schedules"), firings(bench)
    assert listed["last_outcome"] == firing["outcome"] == "fired"
    assert listed["last_counts"] == firing["counts"] == bench.get(f"/sweeps/{sweep}")["counts"]
    assert sweep in listed["problem"]
    monkeypatch.setattr(
        schedule, "lab_session", lambda: nullcontext(SimpleNamespace(client=client_of(bench)))
    )
    schedule.firings("nightly")
    assert "2 failed" in capsys.readouterr().out
    schedule.list_schedules()
    assert "2 of 2 failed" in capsys.readouterr().out

    bench.call("POST", f"/sweeps/{sweep}/retry")
    bench.run_all()
    assert bench.get("/schedules")[0]["problem"] is None
