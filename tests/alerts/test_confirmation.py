import hashlib
from itertools import count

import pytest

from benchfleet.coordinator.alerts.announcing import CONFIRMATION_HOLD, watch_results
from benchfleet.coordinator.alerts.confirming import LONGEST_CONFIRMATION, MOST_FOR_A_CAUSE
from benchfleet.store import carried_alerts
from benchfleet.store.paging import PageRequest
from benchfleet.store.tables import alerts, notices
from benchfleet_contract.errors import InputError
from tests.support.bench import ARTIFACT, MODEL_SHA256, OWNER_SECRET, case, device
from tests.support.bench_client import client_of
from tests.support.nights import QUIET, SLOW, store_nights


class Farm:
    """One phone, whose speed the test decides."""

    def __init__(self, bench):
        self.bench, self.client, self._runs = bench, client_of(bench), count()
        bench.beat(device("pixel", backends=["cpu", "webgpu"]), device("other"), runs_code_of="owner")
        self.new_model = self.upload("m.onnx", b"another model")

    def upload(self, name, content):
        sha256 = hashlib.sha256(content).hexdigest()
        self.bench.call("PUT", f"/artifacts/{sha256}", content=content)
        return {
            "source": f"/{name}",
            "entry": name,
            "files": [{"name": name, "sha256": sha256, "size": len(content)}],
        }

    def nights(self, levels, version="1", names=("m",), environment=None, **settings):
        cases = [case(name, devices=["pixel"], **settings) for name in names]
        for level in levels:
            self.bench.call("POST", "/sweeps", OWNER_SECRET, json={"name": "night", "cases": cases})
            measured = {"runtime_version": version, "environment": environment or {}}
            self.bench.run_all(samples_ms=[level, level * 1.001] * 10, **measured)

    def step(self, **after):
        self.nights(QUIET[:4], names=after.get("names", ("m",)))
        self.nights(SLOW, **after)
        watch_results(self.bench.coordinator)

    def rerun(self, time_of, drifting=False):
        """Be the worker until nothing is left. Returns the cases that it was given."""
        given = []
        while started := self.bench.start_all():
            for job in started:
                assert job["device_key"] == "android:pixel"
                given.append(job["case"])
                sides = [(None, job["case"])]
                if job["case"]["against"]:
                    sides = [("A", job["case"]), ("B", job["case"]["against"])] * 15
                runs = [self._run(side, each, time_of(each), drifting) for side, each in sides]
                self.bench.step(job["attempt"], "finish", status="succeeded", measurements=runs)
            watch_results(self.bench.coordinator)
        return given

    def _run(self, side, asked, level, drifting):
        level *= 1 + next(self._runs) % 3 / 1000
        nodes = {"stem": 2, "head": level - 2}
        profile = [
            {"name": name, "op_type": "Conv", "provider": "CPU", "ms": ms} for name, ms in nodes.items()
        ]
        return {
            "backend": asked["backend"],
            "runtime_version": asked["runtime_version"] or "1",
            "samples_ms": [level * (1 + (n - 30) / (100 if drifting else 1e6)) for n in range(60)],
            "cooldown_s": 0,
            "side": side,
            "profile": profile if asked["profile"] else None,
        }

    @property
    def alert(self):
        (alert,) = self.client.alerts()
        return alert

    @property
    def outcome(self):
        alert = self.alert
        return alert.state, alert.cause, alert.confirmation.state

    @property
    def notices(self):
        with self.bench.coordinator.database.read() as tx:
            return [row.body for row in tx.execute(notices.select())]


BOTH_ENGINES = pytest.mark.parametrize("engine", ["sqlite", "postgresql"])


@pytest.fixture
def engine():
    return "sqlite"


@pytest.fixture
def database_url(engine, request, tmp_path):
    """Most of these tests are of rules that no engine bears on."""
    if engine == "sqlite":
        return f"sqlite:///{tmp_path}/lab.db"
    return request.getfixturevalue("postgres").new_database()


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
        carried_alerts.restore(tx, [each.model_validate_json(each.model_dump_json()) for each in carried])
    assert farm.alert == known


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
        bench.submit(case(devices=["pixel"], runtime_library=build))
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
    assert len(farm.rerun(lambda asked: 10 if asked["runtime_version"] == "1" else 15)) == MOST_FOR_A_CAUSE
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
