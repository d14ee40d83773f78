import io

import numpy as np
import pytest

from benchfleet.analysis.change_points.pooling import Track, find_shared_steps
from benchfleet.coordinator.alerts.announcing import watch_results
from benchmarks.pooling import SETTINGS, is_found, make_lab, pooled
from tests.alerts.test_drift import told
from tests.support.bench import Bench
from tests.support.bench_client import client_of


@pytest.mark.parametrize("setting", [*SETTINGS.values(), (500, 0, lambda row: row % 5 > 0)])
def test_a_small_step_is_dated_and_has_just_its_series(setting):
    assert is_found(np.random.default_rng(0), *setting)


def test_noise_that_a_device_shares_and_a_few_bad_nights_are_no_step():
    for seed in range(8):
        lab = make_lab(np.random.default_rng(seed), 100, 50, 0.03)
        lab[::5, 30:33] *= 1.1
        assert pooled(lab) == []


def test_a_run_that_spans_midnight_is_one_night():
    lab = make_lab(np.random.default_rng(0), 100, 35, 0)
    lab[:, 30:] *= 1.03
    tracks = [Track(np.arange(35) * 86400.0 + 23 * 3600 + 72 * row, values) for row, values in enumerate(lab)]
    (step,) = find_shared_steps(tracks)
    assert [index for index, _ in step.members.values()] == [30] * 100


def store(bench, lab, nights):
    rows = [
        {"id": f"r{row}-{night}", "name": f"m{row // 2}", "device": f"d{row % 2}", "source": "csv"}
        | {"median_ms": values[night], "measured_at": f"{np.datetime64('2025-01-01') + night}T02:00:00Z"}
        for row, values in enumerate(lab.tolist())
        for night in nights
    ]
    for start in range(0, len(rows), 500):
        bench.call(
            "POST", "/imports", json={"file": "a.csv", "tool": "csv", "results": rows[start : start + 500]}
        )
    return told(bench)


def test_a_shared_step_is_one_incident_until_the_level_returns(bench):
    lab = 10 * np.random.default_rng(1).lognormal(0, 0.025, (48, 40))
    lab[::2, 20:32] *= 1.03
    assert store(bench, lab, range(20)) == []
    (notice,) = store(bench, lab, range(20, 25))
    (incident,) = bench.get("/incidents")
    assert (incident["changed_at"][:10], incident["alerts"], incident["series"]) == ("2025-01-21", [], 24)
    assert (incident["common"]["device"], incident["change_pct"]) == ("d0", pytest.approx(3, abs=0.7))
    assert "d0" in notice
    assert store(bench, lab, range(25, 32)) == [notice]
    store(bench, lab, range(32, 40))
    assert [(each["id"], each["state"]) for each in bench.get("/incidents")] == [(incident["id"], "closed")]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_step_that_some_series_show_alone_is_not_told_twice(bench):
    lab = 10 * np.random.default_rng(2).lognormal(0, np.linspace(0.003, 0.04, 40)[:, None], (40, 26))
    lab[:, 20:] *= 1.04
    assert len(store(bench, lab, range(26))) == 1
    (incident,) = bench.get("/incidents")
    assert 0 < len(incident["alerts"]) < incident["series"] == 40
    client_of(bench).set_alert_threshold("*", 20)
    assert bench.get("/incidents") == []


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("has_results", [False, True])
def test_an_export_carries_the_decision_on_a_shared_step(bench, tmp_path, has_results):
    lab = 10 * np.random.default_rng(1).lognormal(0, 0.025, (24, 25))
    lab[:, 20:] *= 1.03
    store(bench, lab, range(25))
    client, export = client_of(bench), io.StringIO()
    (settled,) = client.set_incident_state(client.incidents()[0].id, "acknowledged")
    client.export(export)
    with Bench(f"sqlite:///{tmp_path}/other.db", tmp_path / "other") as other:
        if has_results:
            store(other, lab, range(25))
        client_of(other).import_file(io.BytesIO(export.getvalue().encode()))
        watch_results(other.coordinator)
        (found,) = client_of(other).incidents()
    assert (found.state, found.triaged_at, found.alerts) == ("acknowledged", settled.triaged_at, [])
    assert has_results or found.id == settled.id
