import numpy as np
import pytest

from benchfleet.coordinator import alerts
from benchfleet.coordinator.alerts.announcing import IMPORT_QUIET, watch_results
from benchfleet.store.tables import alerts as alert_rows
from benchfleet.store.tables import notices
from benchfleet_contract.errors import InputError
from benchfleet_contract.metrics import BUILT_IN, FIELDS, Metric
from tests.support.bench_client import client_of
from tests.support.engines import BOTH_ENGINES, database_url, engine  # noqa: F401
from tests.support.nights import QUIET, SLOW, store_nights

SCORE = Metric(better="higher")


def store(bench, metric, values, name="m", meaning=SCORE, **fields):
    for value in map(float, values):
        own = {"metrics": {metric: BUILT_IN.get(metric, meaning).of(value)}}
        store_nights(bench, [10], name, **({metric: value} if metric in FIELDS else own), **fields)


def found(bench, **filters):
    return sorted((each["name"], each["metric"], each["worse"]) for each in bench.get("/alerts", **filters))


@BOTH_ENGINES
def test_a_step_shows_whatever_the_sign_and_without_noise(bench):
    steps = {
        "slight": (0.761, 0.752, -1.1827),
        "fine": (0.9999, 0.998, -0.19),
        "from zero": (0, 3, None),
        "to zero": (3, 0, -100),
        "negative": (-20, -25, -25),
        "across": (-0.5, 0.5, 200),
        "vast": (-1e30, 1e30, 200),
    }
    for name, (before, after, _) in steps.items():
        store(bench, "précision", [before] * 6 + [after] * 3, name)
    store(bench, "précision", [0] * 9, "flat")
    store(bench, "précision", [0.7613] * 6 + [0.7611] * 3, "last digit")
    store(bench, "précision", [0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 1], "flickering")
    listed = client_of(bench).alerts()
    assert {each.name: (each.before, each.after, each.change_pct) for each in listed} == steps
    for each in listed:
        assert (each.metric, each.kind, each.worse) == ("précision", "step", each.after < each.before)
        assert each.before_ms is each.statistic is None


def test_noise_about_zero_is_no_step_but_a_shift_in_it_is(bench):
    noise = np.random.default_rng(1).normal(0, 0.1, 40)
    store(bench, "bias", noise, "noise")
    store(bench, "bias", noise + (np.arange(40) >= 25), "shift")
    assert found(bench) == [("shift", "bias", False)]


@BOTH_ENGINES
def test_one_slowdown_is_one_alert_until_a_threshold_watches_more(bench):
    for ms in QUIET + SLOW:
        store_nights(bench, [ms], p90_ms=ms * 1.1, p99_ms=ms * 2, load_ms=ms * 9, items_per_s=1000 / ms)
    assert found(bench) == [("m", "median_ms", True)]
    client = client_of(bench)
    for metric in ("p99_ms", "items_per_s"):
        client.set_alert_threshold("m*", 10, metric=metric)
    client.set_alert_threshold("m*", 60)
    assert found(bench) == [("m", "items_per_s", True), ("m", "p99_ms", True)]
    assert [each.after_ms for each in client.alerts(metric="p99_ms")] == [30]
    client.set_alert_threshold("m*", None, metric="p99_ms")
    assert found(bench) == [("m", "items_per_s", True)]
    for ask in (client.alerts, lambda metric: client.set_alert_threshold("m", 1, metric=metric)):
        with pytest.raises(InputError, match="p99_ms"):
            ask(metric="p99ms")


@pytest.mark.parametrize("levels", [(0, 1, 1000), (1000, 1, 0), (0, -0.01, -50)])
def test_a_large_level_hides_no_step_at_zero(bench, levels):
    first, second, third = levels
    store(bench, "errors", [first] * 6 + [second] * 6 + [third] * 8)
    steps = {(each.before, each.after) for each in client_of(bench).alerts()}
    assert steps == {(first, second), (second, third)}


def test_memory_and_size_need_a_step_that_matters_and_no_quiet_machine(bench):
    for name, (metric, before, after) in {
        "wobble": ("peak_memory_mb", 100, 103),
        "upgraded": ("peak_memory_mb", 14.1, 15.3),
        "tiny": ("peak_memory_mb", 4, 4.5),
        "leak": ("peak_memory_mb", 100, 110),
        "renamed": ("model_size_mb", 0.002, 0.0021),
        "pruned": ("model_size_mb", 14, 13.5),
    }.items():
        store(bench, metric, [before] * 6 + [after] * 3, name, validity="suspect")
    store(bench, "frames_per_s", [60] * 6 + [50] * 3, "disturbed", validity="suspect")
    assert found(bench) == [("leak", "peak_memory_mb", True), ("pruned", "model_size_mb", False)]
    assert not any(alert["suspect"] for alert in bench.get("/alerts"))


def test_a_notification_names_the_metric_and_the_way(bench):
    store(bench, "errors", [0] * 6 + [4] * 3, meaning=Metric())
    watch_results(bench.coordinator)
    bench.time += IMPORT_QUIET
    watch_results(bench.coordinator)
    with bench.coordinator.database.read() as tx:
        (notice,) = tx.execute(notices.select())
    assert "1 worse" in notice.title and "errors +4, worse (0 to 4)" in notice.body


@BOTH_ENGINES
def test_an_export_carries_each_metrics_alert_and_an_old_one_is_of_time(bench):
    for ms, score in zip(QUIET + SLOW, [0] * 6 + [-1] * 3, strict=True):
        store_nights(bench, [ms], statistic="mean_ms", metrics={"score": SCORE.of(score)})
    listed = bench.get("/alerts")
    assert found(bench, metric="median_ms") == [("m", "mean_ms", True)]
    of_time, of_score = bench.get("/export/alerts")
    old = {
        key: of_time[key] for key in of_time.keys() - {"kind", "metric", "unit", "before", "after", "worse"}
    }
    with bench.coordinator.database.write() as tx:
        tx.execute(alert_rows.delete())
    carried = {"alerts": [old, of_score], "thresholds": [{"name": "*", "min_change_pct": 7}]}
    bench.call("POST", "/imports/surroundings", json=carried)
    assert bench.get("/alerts") == listed
    store_nights(bench, [15], statistic="mean_ms", metrics={"score": SCORE.of(-1)})
    alerts.refresh(bench.coordinator)
    assert bench.get("/alerts") == listed
    assert bench.get("/alerts/thresholds") == [{"name": "*", "metric": "median_ms", "min_change_pct": 7}]


@BOTH_ENGINES
def test_accuracy_is_watched_on_each_reference_apart(bench):
    for name, later in {"same reference": "a", "another": "b"}.items():
        store(bench, "cosine", [0.9999] * 6, name, environment={"accuracy_basis": "a"})
        store(bench, "cosine", [0.9985] * 4, name, environment={"accuracy_basis": later})
    store(bench, "snr_db", [200] * 6 + [130] * 4, "rounding")
    assert found(bench) == [("same reference", "cosine", True)]
