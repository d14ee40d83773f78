import pytest

from benchfleet.coordinator.alerts import findings
from benchfleet.store import stale_series
from benchfleet.store.tables import results
from benchfleet_contract.errors import AccessError, NotFoundError
from tests.support.nights import QUIET, SLOW, store_nights


def exclude(bench, ids, excluded=True):
    with bench.coordinator.database.write() as tx:
        tx.execute(results.update().where(results.c.uid.in_(ids)).values(excluded=excluded))
        tx.execute(stale_series.MARK)


def set_state(bench, ids, state, **more):
    return bench.call("PATCH", "/alerts", json={"ids": ids, "state": state}, **more).json()


def names(bench, **filters):
    return sorted(alert["name"] for alert in bench.get("/alerts", **filters))


def test_an_alert_names_the_point_the_levels_and_the_model(bench):
    before = store_nights(bench, QUIET, model_sha256="a" * 64)
    after = store_nights(bench, SLOW, model_sha256="b" * 64)
    (alert,) = bench.get("/alerts")
    expected = {
        "changed_at": "2025-01-07T00:00:00Z",
        "change_pct": 50,
        "before_ms": 10,
        "after_ms": 15,
        "before_result": before[-1],
        "after_result": after[0],
        "state": "open",
        "cause": "model",
        "changes": [{"what": "model", "before": "a" * 12, "after": "b" * 12}],
    }
    assert {key: alert[key] for key in expected} == expected


def test_a_cause_is_named_only_when_it_alone_changed(bench):
    old = {"runtime_version": "1", "environment": {"driver": "550", "os": "14"}}
    new = {
        "nothing": {},
        "runtime": {"runtime_version": "2"},
        "device": {"environment": {"driver": "560", "os": "15"}},
        "both": {"runtime_version": "2", "environment": {"driver": "560"}},
    }
    for name, fields in new.items():
        store_nights(bench, QUIET, name, **old)
        store_nights(bench, SLOW, name, **old | fields)
    causes = {alert["name"]: alert["cause"] for alert in bench.get("/alerts")}
    assert causes == {"nothing": None, "runtime": "runtime", "device": "device", "both": None}


def test_results_that_do_not_count_raise_nothing(bench):
    left_out = {
        "validity": "suspect",
        "excluded": True,
        "final": False,
        "purpose": "health",
        "measured_at": None,
    }
    for field, value in left_out.items():
        store_nights(bench, QUIET, field)
        store_nights(bench, SLOW, field, **{field: value})
    store_nights(bench, [0] * 6 + SLOW, "zero")
    store_nights(bench, QUIET, "unlike", statistic="min_ms")
    store_nights(bench, SLOW, "unlike", statistic="mean_ms")
    store_nights(bench, QUIET + SLOW, "counted", statistic="p90_ms")
    assert names(bench) == ["counted"]


def test_a_dismissed_alert_stays_so_as_the_series_grows_and_its_point_moves(bench):
    store_nights(bench, QUIET * 2)
    slow = store_nights(bench, SLOW * 2)
    (alert,) = bench.get("/alerts")
    set_state(bench, [alert["id"]], "dismissed")
    exclude(bench, slow[:2])
    store_nights(bench, SLOW * 2 + QUIET)
    recovery, same = bench.get("/alerts")
    assert (same["id"], same["state"], same["after_result"]) == (alert["id"], "dismissed", slow[2])
    assert (recovery["state"], round(recovery["change_pct"])) == ("open", -33)
    assert (
        bench.get("/alerts", state="open") == bench.get("/alerts", since="2025-01-20T00:00:00") == [recovery]
    )


def test_an_alert_goes_with_its_evidence_and_comes_back_as_itself(bench):
    slow = store_nights(bench, QUIET + SLOW)[-3:]
    found = bench.get("/alerts")
    exclude(bench, slow)
    assert bench.get("/alerts") == []
    exclude(bench, slow, False)
    assert bench.get("/alerts") == found != []


def test_older_history_imported_later_keeps_the_alert(bench):
    store_nights(bench, QUIET + SLOW, first=100)
    (alert,) = bench.get("/alerts")
    store_nights(bench, QUIET * 5, first=0)
    assert [again["id"] for again in bench.get("/alerts")] == [alert["id"]]


def test_the_most_particular_threshold_holds(bench):
    for name in ("net/a", "net/b", "other"):
        store_nights(bench, QUIET + SLOW, name)
    store_nights(bench, [100] * 9 + [101] * 9, "slight")
    assert names(bench) == ["net/a", "net/b", "other"]
    for name, percent in {"net*": 60, "net/b": 10, "*": 0.5}.items():
        bench.call("PUT", "/alerts/thresholds", json={"name": name, "min_change_pct": percent})
    assert names(bench) == ["net/b", "other", "slight"]
    bench.call("DELETE", "/alerts/thresholds", params={"name": "net*"})
    assert names(bench, name="net*") == ["net/a", "net/b"]
    assert names(bench, device="pixel*") == []


def test_results_that_arrive_during_a_search_are_not_missed(bench, monkeypatch):
    store_nights(bench, QUIET)
    examine, late = findings.examine, [SLOW]

    def interrupted(*arguments):
        if late:
            store_nights(bench, late.pop())
        return examine(*arguments)

    monkeypatch.setattr(findings, "examine", interrupted)
    assert names(bench) == ["m"]


def test_a_refused_change_changes_nothing(bench):
    store_nights(bench, QUIET + SLOW)
    (alert,) = bench.get("/alerts")
    with pytest.raises(NotFoundError, match="nope"):
        set_state(bench, [alert["id"], "nope"], "dismissed")
    with pytest.raises(AccessError):
        set_state(bench, [alert["id"]], "dismissed", secret=bench.secret("eve", "read"))
    assert bench.get("/alerts") == [alert]


@pytest.mark.parametrize("state", ["dismissed", "acknowledged"])
@pytest.mark.parametrize(("seen", "nights_at_once"), [(10.4, 8), (10.4, 1), (13.5, 8), (13.5, 1)])
def test_a_persons_word_covers_only_the_step_that_was_seen(bench, state, seen, nights_at_once):
    store_nights(bench, [10, 10.02, 9.98, 10] * 10, runtime_version="1")
    store_nights(bench, [seen] * 2, runtime_version="2")
    (alert,) = bench.get("/alerts")
    set_state(bench, [alert["id"]], state)
    slow = []
    for _ in range(8 // nights_at_once):
        slow += store_nights(bench, [16.6] * nights_at_once, runtime_version="2")
        assert [each["change_pct"] for each in bench.get("/alerts", state=state)] == [alert["change_pct"]]
    fresh, old = bench.get("/alerts")
    assert old == alert | {"state": state, "triaged_by": "owner"}
    assert (fresh["state"], fresh["after_result"], fresh["changes"]) == ("open", slow[0], [])
    assert (fresh["before_ms"], fresh["after_ms"]) == (seen, 16.6)


def test_a_dismissed_step_cannot_creep(bench):
    store_nights(bench, [10] * 40, runtime_version="1")
    store_nights(bench, [10.4] * 2, runtime_version="2")
    (alert,) = bench.get("/alerts")
    set_state(bench, [alert["id"]], "dismissed")
    for night in range(1, 30):
        store_nights(bench, [10.4 * 1.01**night], runtime_version="2")
        assert [each["change_pct"] for each in bench.get("/alerts", state="dismissed")] == [4]


def test_a_lone_jump_that_cannot_be_rerun_or_is_suspect_waits_for_more(bench):
    store_nights(bench, [*QUIET, 43], "imported")
    store_nights(bench, [*QUIET, 43], "measured", source="measured")
    store_nights(bench, QUIET, "disturbed", source="measured")
    store_nights(bench, [43], "disturbed", source="measured", validity="suspect")
    store_nights(bench, [10, 43, 10, 10] * 5 + [43], "two modes", source="measured")
    assert names(bench) == ["measured"]
