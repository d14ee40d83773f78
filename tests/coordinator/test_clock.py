"""A clock that jumps: ignored while the jump is short, and recovered from once it was believed."""

from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest

from benchfleet.coordinator import clock_jumps
from benchfleet.coordinator.schedules.timekeeper import Timekeeper
from benchfleet.store import clock
from benchfleet.upkeep.collection import collect
from benchfleet_contract.settings import Settings
from tests.support.bench import LEASE_S, case, device

JUMP_S = 400 * 86_400


@pytest.fixture
def host(monkeypatch):
    host = SimpleNamespace(uptime=100.0, offset=1.8e9)
    monkeypatch.setattr(clock, "uptime_s", lambda: host.uptime)
    monkeypatch.setattr(clock, "time", SimpleNamespace(time=lambda: host.uptime + host.offset))
    return host


@pytest.mark.parametrize("jump_s", [JUMP_S, -3600])
def test_a_jump_is_believed_only_if_it_lasts_and_its_return_at_once(host, jump_s):
    lab = clock.Clock(is_local=True)

    def error_after(seconds, step=0):
        host.offset += step
        lab.now()
        host.uptime += seconds
        return round(lab.now().timestamp() - host.uptime - 1.8e9)

    assert error_after(1) == 0
    assert error_after(20, jump_s) == 0
    assert error_after(clock.HOLD_S, -jump_s) == 0
    assert error_after(clock.HOLD_S, jump_s) == jump_s
    assert error_after(1, -jump_s) == 0


def test_the_databases_clock_wins_over_a_process_whose_clocks_all_jump(host):
    lab = clock.Clock(is_local=False)
    for second, step in enumerate([0, JUMP_S, -JUMP_S]):
        host.uptime += 1 + step
        lab.correct(1.7e9 + second, host.uptime)
        assert lab.now().timestamp() == 1.7e9 + second


def pass_time(bench, seconds):
    bench.wait(seconds)
    clock_jumps.watch_clock(bench.coordinator)
    clock_jumps.note_latest_result(bench.coordinator)
    bench.beat()
    for thread in Timekeeper().fire_schedules(bench.coordinator):
        thread.join()


def measure(bench, ms):
    bench.submit(case(labels={"branch": "main"}))
    bench.run_all(samples_ms=[ms] * 3)


def latest(bench, **filters):
    return [each["median_ms"] for each in bench.get("/results", name="m", latest=True, **filters)]


@pytest.fixture
def lab(bench):
    bench.beat(device("pixel", "cpu"))
    nightly = {"sweep": {"name": "nightly", "cases": [case("night")]}, "cron": "0 2 * * *"}
    bench.call("POST", "/schedules", json=nightly)
    pass_time(bench, 0)
    measure(bench, 1)
    return bench


def test_all_is_mended_after_a_leap_that_was_believed(lab, tmp_path):
    due_at = lab.get("/schedules/nightly")["next_run"]
    lab.beat(device("pixel", "cpu"), device("spare"))
    lab.call("PATCH", "/devices/spare", json={"drained": True})
    waiting = lab.submit(case("waits", devices=["spare"]))
    pass_time(lab, JUMP_S)
    lab.submit(case(devices=["pixel"], labels={"branch": "main"}))
    lab.run_all(samples_ms=[2] * 3)
    assert collect(lab.coordinator, Settings(home=tmp_path), is_served=True) == []
    pass_time(lab, 20)
    pass_time(lab, -JUMP_S)
    lab.submit(case(devices=["pixel"], labels={"branch": "main"}))
    lab.run_all(samples_ms=[3] * 3)

    assert latest(lab) == latest(lab, label="branch=main") == [3]
    assert {each["measured_at"][:13] for each in lab.get("/results")} == {"2026-03-01T12"}
    assert lab.jobs(waiting)[0]["state"] == "queued"
    assert lab.get("/schedules/nightly")["next_run"] == due_at
    assert [each["outcome"] for each in lab.get("/schedules/nightly/firings")] == ["fired"]


@pytest.mark.parametrize("step_s", [8 * 3600, -3600])
def test_results_take_the_dates_of_a_correction_that_was_doubted_at_first(lab, host, monkeypatch, step_s):
    lab.wait(10)
    host.offset = lab.time.timestamp() - host.uptime
    monkeypatch.setattr(lab.coordinator.database, "clock", doubting := clock.Clock(is_local=True))
    doubting.now()
    host.offset += step_s
    doubting.now()
    lab.wait(5)
    measure(lab, 2)
    doubted, earlier = (datetime.fromisoformat(each["measured_at"]) for each in lab.get("/results"))
    host.uptime += clock.HOLD_S
    doubting.now()
    for _ in range(2):
        lab.scheduler.upkeep()
    dates = [datetime.fromisoformat(each["measured_at"]) for each in lab.get("/results")]
    assert dates == [doubted + timedelta(seconds=step_s), earlier]
    assert latest(lab) == latest(lab, label="branch=main") == [2]


@pytest.mark.parametrize("back_s", [3600, JUMP_S])
def test_a_clock_that_is_set_back_keeps_no_job_and_spoils_no_history(lab, back_s):
    pass_time(lab, 14.5 * 3600)
    lab.run_all()
    dates = [each["measured_at"] for each in lab.get("/results")]
    measure(lab, 2)
    sweep = lab.submit(case("orphan"))
    lab.start_all()
    pass_time(lab, -back_s)
    lab.scheduler._reap_from = lab.time
    lab.wait(LEASE_S + 1)
    lab.dispatch()
    assert lab.jobs(sweep)[0]["state"] == "queued"
    lab.beat()
    measure(lab, 3)
    assert latest(lab) == [3]
    assert set(dates) < {each["measured_at"] for each in lab.get("/results")}

    pass_time(lab, back_s)
    pass_time(lab, 1)
    assert [each["outcome"] for each in lab.get("/schedules/nightly/firings")] == ["fired"]
    assert lab.get("/schedules/nightly")["next_run"][:10] == f"{lab.time + timedelta(days=1):%F}"
