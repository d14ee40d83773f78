import pytest

from benchfleet.coordinator.corrections import shared
from benchfleet.store import pooling, series_edits, stale_series
from benchfleet_contract.errors import AccessError, InputError, NotFoundError
from tests.corrections.conftest import report, run
from tests.support.bench import case
from tests.support.bench_client import client_of

FAST, SLOW = [10.1, 9.9, 10.0, 10.2, 9.8, 10.0], [20.1, 19.9, 20.0, 20.2, 19.8]


def shape(client, **filters):
    return sorted((each.project, each.name, each.results) for each in client.series(**filters))


def test_a_benchmark_renamed_as_it_slowed_raises_its_alert_once_merged(ann):
    ann.import_file(report("old", FAST))
    ann.import_file(report("new", SLOW, 7))
    assert ann.alerts() == []
    (kept,) = ann.series(name="new")
    count = ann.rename_series("old", "new", reason="renamed upstream")
    assert (count.series, count.merged, count.results) == (1, 1, 6)
    assert [(each.id, each.results) for each in ann.series()] == [(kept.id, 11)]
    (alert,) = ann.alerts()
    assert alert.change_pct == pytest.approx(100, abs=3)
    (edit,) = ann.edits()
    assert (edit.by, edit.action, edit.reason) == ("ann", "rename", "renamed upstream")


def test_ids_and_alert_states_last_through_renames_moves_and_merges(ann):
    ann.import_file(report("a", FAST + SLOW))
    (before,), (alert,) = ann.series(), ann.alerts()
    ann.set_alert_state(alert.id, "acknowledged")
    ann.rename_series("a", "b")
    ann.move_series("team", name="b")
    assert [(each.id, each.project, each.name) for each in ann.series()] == [(before.id, "team", "b")]
    ann.import_file(report("b", SLOW, 12))
    assert ann.move_series("ann", project="team").merged == 1
    assert [(each.id, each.state, each.project) for each in ann.alerts()] == [
        (alert.id, "acknowledged", "ann")
    ]


def test_a_merge_in_steps_that_is_interrupted_and_searched_meanwhile_ends_the_same(bench, ann, monkeypatch):
    monkeypatch.setattr(series_edits, "RESULTS_PER_STEP", 4)
    ann.import_file(report("old", FAST + SLOW))
    ann.import_file(report("new", SLOW, 12))
    (alert,) = ann.alerts()
    ann.set_alert_state(alert.id, "acknowledged")
    turns = [bench.coordinator.database.write]
    with monkeypatch.context() as patch, pytest.raises(IndexError):
        patch.setattr(bench.coordinator.database, "write_slice", lambda: turns.pop()())
        ann.rename_series("old", "new")
    assert shape(ann) == [("ann", "new", 9), ("ann", "old", 7)]
    ann.import_file(report("new", [20.0], 17))
    assert ann.rename_series("old", "new").merged == 1
    assert shape(ann) == [("ann", "new", 17)]
    assert [(each.id, each.state, each.name) for each in ann.alerts()] == [(alert.id, "acknowledged", "new")]


def test_a_renamed_series_is_searched_again_only_under_another_threshold(ann, admin, monkeypatch):
    ann.import_file(report("a", FAST + SLOW))
    admin.set_alert_threshold("lax", 150)
    (alert,) = ann.alerts()
    with monkeypatch.context() as patch:
        patch.delattr(stale_series, "results_from")
        ann.rename_series("a", "b")
    assert ann.alerts() == [alert.model_copy(update={"name": "b"})]
    ann.rename_series("b", "lax")
    assert ann.alerts() == []


def test_the_lab_is_pooled_again_only_if_series_change_company(bench, ann):
    run(bench), run(bench, on="moto")
    ann.alerts()

    def marks():
        with bench.coordinator.database.read() as tx:
            return pooling.due(tx).series

    before = marks()
    ann.rename_series("m", "n")
    assert marks() == before
    ann.rename_series("n", "o", device="moto")
    assert marks() == before + 1


def test_filters_pick_whole_series(bench, ann, monkeypatch):
    monkeypatch.setattr(shared, "ROWS_PER_TURN", 1)
    first = run(bench)
    run(bench), run(bench, on="moto"), run(bench, "other", project="p")
    with pytest.raises(InputError, match="1 of the 2"):
        ann.move_series("p", sweep=first)
    with pytest.raises(InputError, match="--project"):
        ann.move_series("q")
    with pytest.raises(NotFoundError, match="m\\*"):
        ann.rename_series("m*", "n")
    assert ann.edits() == []
    ann.rename_series("m", "n", device="moto")
    assert shape(ann) == [("ann", "m", 2), ("ann", "n", 1), ("p", "other", 1)]
    assert shape(ann, sweep=first) == [("ann", "m", 2)]
    assert ann.move_series("p", project="ann").series == 2


def test_queued_and_failed_jobs_go_along(bench, ann):
    run(bench), run(bench, "stays")
    failed = bench.submit(case(devices=["pixel"]))
    bench.step(bench.start_all()[0]["attempt"], "finish", status="job_fault", error="bad")
    bench.submit(case(devices=["pixel"]), case("stays", devices=["pixel"]))
    bench.submit(case(devices=["pixel"], labels={"n": "2"}))
    bench.submit(case(devices=["pixel"]), by="bob")
    ann.rename_series("m", "n")
    ann.move_series("team", name="n")
    bench.run_all()
    assert shape(ann) == [("ann", "stays", 2), ("bob", "m", 1), ("team", "n", 3)]
    assert [job.name for job in ann.jobs(sweep=failed)] == ["n"]


def test_only_an_admin_or_the_submitter_of_every_result_may(bench, admin, ann, bob):
    run(bench), run(bench, by="bob"), run(bench, "n", by="bob", project="ann")
    before = shape(admin)
    for refused in (
        lambda: ann.rename_series("m", "x"),
        lambda: ann.rename_series("m", "n", project="ann"),
        lambda: ann.move_series("bob", project="ann", name="m"),
        lambda: bob.move_series("x", project="ann"),
    ):
        with pytest.raises(AccessError):
            refused()
    assert (shape(admin), admin.edits()) == (before, [])
    assert admin.rename_series("m", "n").merged == 1


def test_a_name_is_not_enough(bench, admin, ann):
    namesake = client_of(bench, bench.secret("owner", "submit"))
    bench.call("POST", "/sweeps", json={"name": "s", "cases": [case("ran", devices=["pixel"])]})
    admin.import_file(report("imported", FAST))
    run(bench, "hers")
    ann.import_file(report("her-import", FAST))
    admin.revoke_token("ann")
    successor = client_of(bench, admin.create_token("ann", "submit").secret)
    for client, names in ((namesake, ["ran", "imported"]), (successor, ["hers", "her-import"])):
        for name in names:
            result = admin.results(name=name)[0].id
            for refused in (client.delete, client.exclude):
                with pytest.raises(AccessError, match=result):
                    refused(result)
            with pytest.raises(AccessError):
                client.rename_series(name, "x")


def test_an_admins_exclusion_is_an_admins_to_undo(bench, admin, ann, bob):
    sweeps = [run(bench)]
    with pytest.raises(AccessError):
        bob.exclude(sweeps=sweeps)
    assert ann.exclude(sweeps=sweeps).changed == ann.include(sweeps=sweeps).changed == 1
    ann.exclude(sweeps=sweeps)
    admin.exclude(sweeps=sweeps, reason="hot")
    ann.exclude(sweeps=sweeps)
    with pytest.raises(AccessError, match="admin"):
        ann.include(sweeps=sweeps)
    assert not admin.results()
    admin.include(sweeps=sweeps)
    assert ann.exclude(sweeps=sweeps).changed == ann.include(sweeps=sweeps).changed == 1
    assert [(each.by, each.action) for each in admin.edits() if each.reason] == [("owner", "exclude")]
