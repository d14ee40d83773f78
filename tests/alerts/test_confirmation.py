import pytest

from benchfleet.coordinator.alerts.announcing import CONFIRMATION_HOLD, watch_results
from benchfleet.coordinator.alerts.confirming import LONGEST_CONFIRMATION
from benchfleet.coordinator.alerts.grouping import RERUNS_FOR_AN_INCIDENT
from benchfleet.store import carried_alerts
from benchfleet.store.paging import PageRequest
from benchfleet.store.tables import alerts
from benchfleet_contract.errors import InputError
from tests.support.bench import ARTIFACT, MODEL_SHA256, case, device
from tests.support.engines import BOTH_ENGINES, database_url, engine  # noqa: F401
from tests.support.farm import Farm
from tests.support.nights import QUIET, SLOW, store_nights


@pytest.fixture
def farm(bench):
    return Farm(bench)


def is_old_model(asked):
    return asked["model"]["files"][0]["sha256"] == MODEL_SHA256


@BOTH_ENGINES
def test_a_slower_model_is_confirmed_once_unseen_and_behind_users(farm, bench):
    farm.step(model=farm.new_model)
    assert farm.outcome == ("open", "model", "pending")
    assert farm.notices == []
    bench.submit(case("idle", devices=["pixel"], priority=-1_000_000))
    watch_results(bench.coordinator)
    first, _ = farm.rerun(lambda asked: 10 if is_old_model(asked) else 15)
    assert first["name"] == "idle"
    assert farm.outcome == ("open", "model", "confirmed")
    (check,), slowest = farm.alert.confirmation.checks, farm.alert.operators[0]
    assert 1.4 < check.low < check.ratio < check.high < 1.6
    assert (slowest.name, round(slowest.change_ms)) == ("head", 5)
    (notice,) = farm.notices
    assert "cause: model, confirmed: model 1.50x" in notice and "Conv head (+" in notice
    assert [len(bench.get(path)) for path in ("/sweeps", "/jobs", "/results")] == [8, 8, 8]


@BOTH_ENGINES
def test_of_two_changes_the_guilty_one_is_named_and_stays_so(farm, bench):
    farm.step(model=farm.new_model, version="2")
    assert farm.alert.cause is None
    models, runtimes = farm.rerun(lambda asked: 10 if asked["runtime_version"] == "1" else 15)
    assert models["runtime_version"] is models["against"]["runtime_version"] is None
    assert runtimes["model"] == runtimes["against"]["model"] == ARTIFACT
    farm.nights([16, 16], model=farm.new_model, version="2")
    assert farm.outcome == ("open", "runtime", "confirmed")
    assert [check.verdict for check in farm.alert.confirmation.checks] == ["same", "slower"]

    with bench.coordinator.database.write() as tx:
        carried = carried_alerts.listing(tx, PageRequest(9)).items
    known = farm.alert
    with bench.coordinator.database.write() as tx:
        tx.execute(alerts.delete())
        carried_alerts.restore(
            tx, [each.model_validate_json(each.model_dump_json()) for each in carried], bench.time
        )
    assert farm.alert == known


@pytest.mark.parametrize(
    ("old", "new", "outcome", "verdicts"),
    [
        (100, 150, ("open", "model", "confirmed"), ["worse"]),
        (150, 150, ("open", "device", "confirmed"), ["same", "worse"]),
        (100, 100, ("dismissed", "model", "noise"), ["same", "same"]),
        (None, None, ("open", "model", "inconclusive"), ["failed", "unsure"]),
    ],
)
def test_a_step_in_memory_is_judged_by_memory_though_the_time_is_the_same(farm, old, new, outcome, verdicts):
    farm.nights(QUIET[:4], memory=100)
    farm.nights(QUIET[:2], memory=150, model=farm.new_model)
    watch_results(farm.bench.coordinator)
    given = farm.rerun(lambda _: 10, memory_of=lambda asked: old if is_old_model(asked) else new)
    assert (farm.alert.metric, farm.outcome) == ("peak_memory_mb", outcome)
    assert [check.verdict for check in farm.alert.confirmation.checks] == verdicts
    assert not any(asked.get("profile") for asked in given)


def test_a_step_that_has_no_ratio_is_left_open(farm):
    farm.nights(QUIET[:4], memory=0)
    farm.nights(QUIET[:3], memory=150)
    watch_results(farm.bench.coordinator)
    assert (farm.alert.state, farm.alert.confirmation) == ("open", None)
    with pytest.raises(InputError, match="peak_memory_mb"):
        farm.client.confirm_alerts(farm.alert.id)


def test_the_device_is_blamed_when_the_old_case_is_slow_too(farm):
    farm.step(model=farm.new_model)
    _, *plain = farm.rerun(lambda _: 15)
    assert all(is_old_model(asked) and not asked["against"] for asked in plain)
    assert farm.outcome == ("open", "device", "confirmed")


@BOTH_ENGINES
def test_noise_is_dismissed_in_silence_and_so_is_its_end(farm, bench):
    farm.step()
    farm.rerun(lambda _: 10)
    assert farm.outcome == ("dismissed", None, "noise")
    farm.nights(QUIET[:3])
    watch_results(bench.coordinator)
    farm.rerun(lambda _: 10)
    assert [alert.state for alert in farm.client.alerts()] == ["dismissed"] * 2
    assert farm.notices == []


@pytest.mark.parametrize("state", ["acknowledged", "open"])
def test_a_persons_word_stands(farm, state):
    farm.step()
    farm.client.set_alert_state(farm.alert.id, state)
    farm.rerun(lambda _: 10)
    assert farm.outcome == (state, None, "noise")
    assert farm.notices == []


def test_doubt_dismisses_nothing(farm, bench):
    farm.step(model=farm.new_model)
    (job,) = bench.start_all()
    bench.step(job["attempt"], "finish", status="job_fault", error="it crashed")
    watch_results(bench.coordinator)
    farm.rerun(lambda _: 10)
    assert farm.outcome == ("open", "model", "inconclusive")
    assert "it crashed" in farm.notices[0]

    assert farm.client.confirm_alerts(farm.alert.id)[0].confirmation.state == "inconclusive"
    farm.client.confirm_alerts(farm.alert.id, again=True)
    farm.rerun(lambda _: 10, drifting=True)
    assert farm.outcome == ("open", "model", "inconclusive")
    assert "too few runs were sound" in farm.alert.confirmation.reason


@pytest.mark.parametrize(("after", "why"), [({"version": "2+git"}, "pinned"), ({"warmup": 0}, "warmup")])
def test_a_change_that_cannot_be_tested_is_not_noise(farm, after, why):
    farm.step(**after)
    farm.rerun(lambda _: 10)
    assert (farm.alert.state, farm.alert.confirmation.state) == ("open", "inconclusive")
    assert why in farm.alert.confirmation.reason


@pytest.mark.parametrize("part", ["torch", "browser"])
def test_an_upgrade_that_cannot_be_undone_is_not_put_down_to_the_device(farm, bench, part):
    farm.nights(QUIET[:4], environment={part: "1"})
    farm.nights(SLOW, environment={part: "2"})
    watch_results(bench.coordinator)
    farm.rerun(lambda _: 15)
    assert farm.outcome == ("open", "runtime", "inconclusive")
    assert f"the old {part}" in farm.alert.confirmation.reason


def test_a_gpus_profile_names_no_operator(farm, bench):
    farm.nights(QUIET[:4], backend="webgpu")
    farm.nights(SLOW, backend="webgpu", model=farm.new_model)
    watch_results(bench.coordinator)
    farm.rerun(lambda asked: 10 if is_old_model(asked) else 15)
    assert (farm.outcome, farm.alert.operators) == (("open", "model", "confirmed"), [])


def test_a_library_is_rerun_only_where_its_submitter_may_run_code(farm, bench):
    farm.nights(QUIET[:4], runtime_library=farm.upload("lib.so", b"old"))
    build = farm.upload("lib.so", b"new")
    bench.beat(runs_code_of="anyone")
    for level in SLOW:
        bench.submit(case(devices=["pixel"], runtime_library=build), project="owner")
        bench.run_all(samples_ms=[level] * 20)
    bench.beat(runs_code_of="owner")
    watch_results(bench.coordinator)
    assert "--allow-code" in farm.alert.confirmation.reason
    bench.beat(runs_code_of="anyone")
    farm.client.confirm_alerts(farm.alert.id, again=True)
    farm.rerun(lambda asked: 15 if asked["runtime_library"] == build else 10)
    assert farm.outcome == ("open", "runtime", "confirmed")


def test_a_device_that_never_answers_holds_nothing_for_ever(farm, bench):
    farm.step()
    bench.wait(CONFIRMATION_HOLD.total_seconds())
    watch_results(bench.coordinator)
    assert "confirmation pending" in farm.notices[0]
    bench.wait(LONGEST_CONFIRMATION.total_seconds())
    watch_results(bench.coordinator)
    bench.beat()
    assert (farm.outcome, bench.dispatch()) == (("open", None, "inconclusive"), [])


def test_one_cause_is_rerun_in_only_a_few_series(farm):
    farm.step(version="2", names="abcd")
    assert (
        len(farm.rerun(lambda asked: 10 if asked["runtime_version"] == "1" else 15)) == RERUNS_FOR_AN_INCIDENT
    )
    assert [alert.cause for alert in farm.client.alerts()] == ["runtime"] * 4
    assert len(farm.notices) == 1


def test_imported_results_are_never_rerun(farm, bench):
    store_nights(bench, QUIET + SLOW)
    watch_results(bench.coordinator)
    with pytest.raises(InputError, match="imported"):
        farm.client.confirm_alerts(farm.alert.id)
    assert (farm.alert.confirmation, bench.dispatch()) == (None, [])


def test_a_large_step_shows_even_in_suspect_results_unless_sound_ones_deny_it(bench):
    suspect = {"source": "measured", "validity": "suspect"}
    for name, factor in {"sixfold": 6, "slight": 1.5, "passing": 6}.items():
        store_nights(bench, QUIET, name, **suspect | ({"validity": "valid"} if name == "passing" else {}))
        store_nights(bench, [level * factor for level in QUIET], name, **suspect)
    store_nights(bench, QUIET, "passing", source="measured", validity="valid")
    store_nights(bench, QUIET, "mixed", source="measured", validity="valid")
    for validity in ("suspect", "valid"):
        store_nights(bench, [60, 61, 59], "mixed", source="measured", validity=validity)
    assert sorted(alert["name"] for alert in bench.get("/alerts")) == ["mixed", "sixfold"]


def test_new_inputs_are_a_cause_of_their_own(farm):
    short, long = farm.upload("q.npz", b"16"), farm.upload("q.npz", b"256")
    farm.nights(QUIET[:4], inputs=short, environment={"shapes": {"ids": [1, 16]}})
    farm.nights(SLOW, inputs=long, environment={"shapes": {"ids": [1, 256]}})
    assert (farm.alert.cause, [change.what for change in farm.alert.changes]) == (
        "inputs",
        ["inputs", "shapes"],
    )
    watch_results(farm.bench.coordinator)
    farm.rerun(lambda asked: 10 if asked["inputs"] == short else 15)
    assert farm.outcome == ("open", "inputs", "confirmed")
    assert [check.what for check in farm.alert.confirmation.checks] == ["inputs"]
    assert "shapes 1x16 -> 1x256" in farm.notices[0] and "model" not in farm.notices[0]


@pytest.mark.parametrize("guilty", ["model", "inputs", "inseparable"])
def test_a_new_model_and_new_inputs_are_tried_apart_where_they_can_be(farm, guilty):
    short, long = farm.upload("q.npz", b"16"), farm.upload("q.npz", b"256")
    farm.nights(QUIET[:4], inputs=short)
    farm.nights(SLOW, inputs=long, model=farm.new_model)
    watch_results(farm.bench.coordinator)
    assert farm.alert.cause is None

    def time_of(asked):
        is_old = {"model": is_old_model(asked), "inputs": asked["inputs"] == short}
        if guilty == "inseparable" and is_old["model"] != is_old["inputs"]:
            return None
        return 10 if is_old.get(guilty, is_old["model"]) else 15

    farm.rerun(time_of)
    assert farm.outcome == ("open", "inputs" if guilty == "inputs" else "model", "confirmed")


def test_shapes_that_the_worker_chose_differently_are_not_put_down_to_the_device(farm):
    farm.nights(QUIET[:4], environment={"shapes": {"ids": [1, 16]}})
    farm.nights(SLOW, environment={"shapes": {"ids": [1, 256]}})
    watch_results(farm.bench.coordinator)
    farm.rerun(lambda asked: 10 if asked["shapes"] == {"ids": [1, 16]} else 15)
    assert farm.outcome == ("open", "shapes", "confirmed")


def test_a_functions_files_are_not_its_model(farm, bench):
    phone = device("pixel") | {"offers": [{"runtime": "python", "backend": "cpu"}]}
    bench.beat(phone, runs_code_of="owner")
    function = {"runtime": "python", "function": "setup", "model": farm.upload("f.py", b"def setup(): ...")}
    small, large = farm.upload("data.npy", b"small"), farm.upload("data.npy", b"large")
    farm.nights(QUIET[:4], files=[small], **function)
    farm.nights(SLOW, files=[large], **function)
    watch_results(bench.coordinator)
    assert [change.what for change in farm.alert.changes] == ["files"]
    farm.rerun(lambda asked: 10 if asked["files"] == [small] else 15)
    assert farm.outcome == ("open", "files", "confirmed")


def rebuilt_nights(farm, levels, **more):
    """A new model each night. Returns the last."""
    for level in levels:
        model = farm.upload("m.onnx", str(farm.bench.time).encode())
        farm.nights([level], model=model, **more)
        watch_results(farm.bench.coordinator)
    return model


@pytest.mark.parametrize("factor", [4.3, 1.7, 0.3])
def test_a_jump_in_a_model_that_is_rebuilt_every_night_is_rerun_and_told_at_once(farm, factor):
    newest = rebuilt_nights(farm, [*QUIET, 10 * factor])
    assert farm.outcome == ("open", "model", "pending")
    farm.rerun(lambda asked: 10 * factor if asked["model"] == newest else 10)
    first = farm.alert.id
    for _ in range(5):
        rebuilt_nights(farm, [10 * factor])
        assert (farm.alert.id, farm.outcome) == (first, ("open", "model", "confirmed"))
    assert len(farm.notices) == 1


def test_a_second_jump_the_night_after_is_an_alert_of_its_own(farm):
    rebuilt_nights(farm, [*QUIET, 43])
    farm.client.set_alert_state(farm.alert.id, "dismissed")
    rebuilt_nights(farm, [129])
    found = [(alert.state, round(alert.change_pct), alert.supported) for alert in farm.client.alerts()]
    assert found == [("open", 200, True), ("dismissed", 330, True)]


def test_a_spike_is_rerun_in_silence_and_hides_no_step_just_after_it(farm):
    rebuilt_nights(farm, [*QUIET * 2, 43])
    farm.rerun(lambda _: 10)
    assert (farm.outcome, farm.notices) == (("dismissed", "model", "noise"), [])
    newest = rebuilt_nights(farm, [10, 43])
    farm.rerun(lambda asked: 43 if asked["model"] == newest else 10)
    assert [alert.state for alert in farm.client.alerts()] == ["open", "dismissed"]
    assert len(farm.notices) == 1


def test_a_jump_that_was_taken_for_noise_is_rerun_again_if_it_lasts(farm, bench):
    farm.nights([*QUIET, 43])
    watch_results(bench.coordinator)
    farm.rerun(lambda _: 10)
    assert farm.outcome == ("dismissed", None, "noise")
    farm.nights([43, 43.5])
    watch_results(bench.coordinator)
    farm.rerun(lambda _: 43)
    assert (farm.outcome, len(farm.notices)) == (("open", "device", "confirmed"), 1)


def test_noise_covers_no_larger_step(farm, bench):
    farm.nights(QUIET * 3)
    farm.nights([12, 12.1], version="2")
    watch_results(bench.coordinator)
    farm.rerun(lambda _: 10)
    assert farm.alert.confirmation.state == "noise"
    farm.nights([16.6] * 8, version="2")
    (fresh,) = farm.client.alerts(state="open")
    assert fresh.after_ms == pytest.approx(16.6, rel=0.01)


@BOTH_ENGINES
@pytest.mark.parametrize("reruns_are_suspect", [False, True])
def test_an_alert_on_suspect_runs_says_so_and_takes_its_size_from_the_reruns(farm, bench, reruns_are_suspect):
    busy = {"caveats": [{"code": "busy", "message": "Other work ran."}]}
    for level, model in [*((level, ARTIFACT) for level in QUIET), (280, farm.new_model)]:
        bench.submit(case(devices=["pixel"], model=model))
        bench.run_all(samples_ms=[level] * 20, **busy)
    watch_results(bench.coordinator)
    assert (farm.alert.suspect, round(farm.alert.change_pct)) == (True, 2700)
    farm.rerun(lambda asked: 5 if is_old_model(asked) else 22, **busy if reruns_are_suspect else {})
    alert = farm.alert
    assert (farm.outcome, alert.suspect) == (("open", "model", "confirmed"), True)
    assert (alert.change_pct, alert.before_ms, alert.after_ms) == pytest.approx((340, 5, 22), rel=0.01)
    assert [check.suspect for check in alert.confirmation.checks] == [reruns_are_suspect]
    (notice,) = farm.notices
    assert notice.count("suspect") == 1 + reruns_are_suspect and "2700" not in notice
