import numpy as np
import pytest

from benchfleet.analysis.change_points.drift import find_drifts
from benchfleet.coordinator.alerts import search
from benchfleet.coordinator.alerts.announcing import IMPORT_QUIET, watch_results
from benchfleet.store.tables import notices
from benchfleet_contract.errors import InputError
from benchmarks._nights import NOISES, alerts_in, make_creep, make_set
from tests.support.bench_client import client_of
from tests.support.dashboard import sign_in, visitor
from tests.support.nights import store_nights


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path}/lab.db"


def shaped(nights, corners, noise=0.015, seed=0):
    """`corners` are the levels, by night."""
    level = np.interp(range(nights), list(corners), list(corners.values()))
    return (level * np.random.default_rng(seed).lognormal(0, noise, nights)).tolist()


def told(bench):
    watch_results(bench.coordinator)
    bench.wait(IMPORT_QUIET.total_seconds())
    watch_results(bench.coordinator)
    with bench.coordinator.database.read() as tx:
        return [notice.body for notice in tx.execute(notices.select())]


def test_creeps_are_found_and_flat_or_stepped_series_are_not():
    kinds = [*enumerate((*NOISES, "heavy") * 6)]
    assert sum(len(alerts_in(make_creep(*each))[1]) == 1 for each in kinds) >= 0.9 * len(kinds)
    assert not any(alerts_in(make_creep(*each, flat=True))[1] for each in kinds)
    assert not any(alerts_in(timings)[1] for _, timings, _ in make_set(0, 48))


@pytest.mark.parametrize(
    ("corners", "sizes", "steps"),
    [
        ({50: 10, 200: 12, 350: 10}, [20, -17], []),
        ({50: 10, 200: 12, 201: 10}, [20], [201]),
        ({0: 10, 199: 11, 200: 13, 399: 14.3}, [21], [200]),
        ({149: 10, 150: 10.5, 189: 10.5, 190: 11}, [], [150, 190]),
    ],
)
def test_a_drift_is_told_apart_from_turns_and_real_steps(corners, sizes, steps):
    found, drifts = alerts_in(shaped(400, corners))
    assert [100 * (drift.after / drift.before - 1) for drift in drifts] == pytest.approx(sizes, abs=2)
    assert [step.index for step in found] == pytest.approx(steps, abs=1)


def test_a_step_that_reruns_bore_out_never_gives_way():
    values = shaped(150, {0: 10, 149: 12})
    assert find_drifts(values, [70])[0].stairs == {70}
    assert not find_drifts(values, [70], fixed=[70])[0].stairs


def test_a_staircase_is_one_drift(bench):
    values = np.array(shaped(150, {0: 10}, noise=0.003)) * 1.015 ** (np.arange(150) // 15)
    store_nights(bench, values.tolist())
    store_nights(bench, [10 * 1.01 ** (night // 15) for night in range(150)], "exact")
    found = [(alert["kind"], round(alert["change_pct"] / 5)) for alert in bench.get("/alerts")]
    assert sorted(found) == [("drift", 2), ("drift", 3)]


def test_a_drift_keeps_its_id_state_and_start_and_is_told_once(bench):
    values = shaped(500, {200: 10, 499: 14})
    store_nights(bench, values[:300])
    (first,) = bench.get("/alerts")
    assert (first["kind"], first["worse"], first["changed_at"][:7]) == ("drift", True, "2025-07")
    assert "drift" in told(bench)[0]
    for night in range(300, 500, 20):
        store_nights(bench, values[night : night + 20])
        (alert,) = bench.get("/alerts")
        assert (alert["id"], alert["changed_at"][:7]) == (first["id"], "2025-07")
        if night == 400:
            assert len(told(bench)) == 1
            client_of(bench).set_alert_state([first["id"]], "acknowledged")
    assert (alert["state"], alert["change_pct"]) == ("acknowledged", pytest.approx(40, abs=3))
    assert [(each["kind"], each["alerts"]) for each in bench.get("/incidents")] == [("drift", [first["id"]])]
    dashboard = sign_in(visitor(bench), bench.secret("root", "admin"))
    assert all("drift" in dashboard.get(path).text for path in ("/history", "/alerts", "/incidents"))
    with pytest.raises(InputError, match="drift"):
        client_of(bench).confirm_alerts([first["id"]])


def test_a_creep_too_slow_for_one_search_is_found_by_a_longer_one(bench, monkeypatch):
    values = shaped(900, {0: 10, 899: 11}, noise=0.03)
    store_nights(bench, values[:200])
    for night in range(200, 800, 100):
        assert not bench.get("/alerts") or night > 400
        store_nights(bench, values[night : night + 100])
    monkeypatch.setattr(search, "_FAR_EVERY", 1)
    store_nights(bench, values[800:])
    assert [(each["kind"], round(each["change_pct"] / 10)) for each in bench.get("/alerts")] == [("drift", 1)]


def test_a_score_that_falls_through_zero_drifts_and_the_alert_goes_with_its_results(bench):
    scores = [
        {"score": {"value": each - 9, "unit": "", "better": "higher"}} for each in shaped(90, {0: 10, 89: 8})
    ]
    rows = [
        {"id": f"r{night}", "name": "m", "source": "csv", "median_ms": 1, "metrics": score}
        | {"measured_at": f"{np.datetime64('2025-01-01') + night}T00:00:00Z"}
        for night, score in enumerate(scores)
    ]
    bench.call("POST", "/imports", json={"file": "a.csv", "tool": "csv", "results": rows})
    (alert,) = bench.get("/alerts")
    assert (alert["kind"], alert["metric"], alert["worse"]) == ("drift", "score", True)
    client_of(bench).exclude(*(f"r{night}" for night in range(10, 90)))
    assert bench.get("/alerts") == []
