"""Sweeps that are stored, cancelled and retried in slices, by a coordinator that may die between two."""

import threading
from contextlib import contextmanager
from itertools import count

import pytest
from pydantic import ValidationError

from benchfleet.client.running import Watcher
from benchfleet.coordinator.attempts import finishing
from benchfleet.coordinator.schedules.firing import fire_due
from benchfleet.sources.reader import SourceReader
from benchfleet.store import jobs, schedules
from benchfleet.store.fair_lock import FairLock
from benchfleet.sweeps.request import build_request
from benchfleet_contract import sweeps
from benchfleet_contract.errors import ConflictError, UnavailableError
from benchfleet_contract.sweeps import SweepRequest
from tests.support import models
from tests.support.bench import ARTIFACT, LEASE_S, case, device
from tests.support.bench_client import client_of
from tests.support.parts import eventually

NAMES = [f"m{number}" for number in range(7)]
CASES = [case(name, devices=["phone"]) for name in NAMES]


@pytest.fixture
def lab(bench, monkeypatch):
    monkeypatch.setattr(jobs, "PER_SLICE", 2)
    monkeypatch.setattr(sweeps, "_MOST_UNPACKED", 2)
    bench.beat(device("phone"))
    bench.secret("ann", "submit")
    return bench


@contextmanager
def dying(lab, after_writes):
    database, writes = lab.coordinator.database, count()
    write = database.write

    def write_or_fail(**options):
        if next(writes) >= after_writes:
            raise UnavailableError("killed")
        return write(**options)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(UnavailableError):
        patch.setattr(database, "write", write_or_fail)
        yield


def states(lab, sweep):
    return [job["state"] for job in lab.jobs(sweep)]


def test_a_half_stored_sweep_runs_nothing_and_its_repeat_is_stored_once(lab):
    with dying(lab, after_writes=3):
        lab.submit(*CASES, request_id="r")
    [half] = lab.get("/sweeps")
    assert (half["preparing"], half["done"], half["counts"]["queued"]) == (True, False, 4)
    lab.submit(case("small", devices=["phone"]))
    assert lab.run_all() == ["small"]
    with pytest.raises(ConflictError, match=half["id"]):
        lab.call("POST", f"/sweeps/{half['id']}/retry")
    lab.wait(21)
    sweep = lab.submit(*CASES, request_id="r")
    assert lab.submit(*CASES, request_id="r") == sweep != half["id"]
    assert lab.run_all() == NAMES
    assert [(each["done"], each["counts"]["succeeded"]) for each in lab.get("/sweeps")] == [
        (True, 7),
        (True, 1),
    ]


def test_upkeep_finishes_a_cancel_and_a_retry_that_were_cut_off(lab):
    sweep = lab.submit(*CASES)
    for action, state in {"cancel": "cancelled", "retry": "queued"}.items():
        with dying(lab, after_writes=1):
            lab.call("POST", f"/sweeps/{sweep}/{action}")
        assert states(lab, sweep).count(state) == 2 and not lab.get(f"/sweeps/{sweep}")["done"]
        for _ in range(3):
            lab.scheduler.upkeep()
        assert set(states(lab, sweep)) == {state}
    assert lab.run_all() == NAMES and lab.get(f"/sweeps/{sweep}")["done"]


def test_a_revoked_tokens_code_never_starts_while_it_is_cancelled_in_slices(lab):
    lab.beat(runs_code_of="anyone")
    code = [case(name, devices=["phone"], runtime_library=ARTIFACT) for name in NAMES]
    sweep = lab.submit(*code, case("model", devices=["phone"]))
    lab.call("DELETE", "/tokens/ann")
    assert lab.run_all() == ["model"]
    for _ in range(3):
        lab.scheduler.upkeep()
    assert states(lab, sweep) == ["cancelled"] * len(code) + ["succeeded"]
    assert "ann" in lab.jobs(sweep)[-2]["error"] and lab.get(f"/sweeps/{sweep}")["done"]


def test_a_large_night_is_fired_whole_or_not_at_all(lab):
    lab.call("POST", "/schedules", json={"sweep": {"name": "night", "cases": CASES}, "cron": "0 2 * * *"})
    with dying(lab, after_writes=5):
        lab.call("POST", "/schedules/night/run")
    assert not lab.get("/schedules/night/firings") and not lab.dispatch()
    lab.wait(21)
    sweep = lab.call("POST", "/schedules/night/run").json()["id"]
    assert lab.run_all() == NAMES
    assert [each["id"] for each in lab.get("/sweeps")] == [sweep]


def test_a_replaced_devices_jobs_move_in_slices_and_none_is_doubled(lab):
    lab.wait(LEASE_S)
    lab.beat(device("phone"), device("new"))
    sweep = lab.submit(*CASES, case(NAMES[-1], devices=["new"]))
    with dying(lab, after_writes=1):
        lab.call("POST", "/devices/phone/replace", json={"new": "new"})
    assert [job["device"] for job in lab.jobs(sweep)].count("phone") == 2 + 1
    for _ in range(3):
        lab.scheduler.upkeep()
    assert sorted(lab.run_all()) == NAMES and states(lab, sweep).count("skipped") == 1


def test_the_jobs_of_a_device_that_has_left_end_in_slices(lab):
    lab.wait(LEASE_S)
    lab.beat(device("phone"), device("lost"))
    sweep = lab.submit(*(case(name, devices=["kind=android"]) for name in NAMES))
    lab.beat(device("phone"))
    assert lab.run_all() == NAMES
    lab.wait(11 * 60)
    lab.beat()
    for ended in (2, 4, 6, 7):
        assert not lab.get(f"/sweeps/{sweep}")["done"]
        lab.scheduler.upkeep()
        assert states(lab, sweep).count("skipped") == ended
    assert all("lost" in job["error"] for job in lab.jobs(sweep) if job["state"] == "skipped")
    assert lab.get(f"/sweeps/{sweep}")["done"]


def test_a_night_is_given_up_in_slices_and_the_next_still_fires(lab):
    def fire():
        with lab.coordinator.database.read() as tx:
            schedule = schedules.get(tx, "night")
        fire_due(lab.coordinator, schedule)

    lab.call("POST", "/schedules", json={"sweep": {"name": "night", "cases": CASES}, "cron": "0 2 * * *"})
    first = lab.call("POST", "/schedules/night/run").json()["id"]
    lab.wait(24 * 3600)
    with dying(lab, after_writes=2):
        fire()
    assert states(lab, first).count("cancelled") == 2
    fire()
    assert all("phone is offline" in job["error"] for job in lab.jobs(first))
    assert [each["counts"]["queued"] for each in lab.get("/sweeps")] == [7, 0]


def test_an_outcome_that_gives_no_result_fails_its_job_and_frees_the_device(lab, monkeypatch):
    sweep = lab.submit(*CASES[:2])
    monkeypatch.setattr(finishing, "result_of", lambda *_: 1 / 0)
    assert lab.run_all() == NAMES[:2] and states(lab, sweep) == ["failed"] * 2


def test_packed_cases_are_the_same_cases(monkeypatch):
    cases = [case("a", params={"n": value}, priority=3) for value in (1, True, 1.0, "1")] + [case(threads=2)]
    plain = SweepRequest(name="s", cases=cases)
    monkeypatch.setattr(sweeps, "_MOST_UNPACKED", 2)
    packed = SweepRequest(name="s", cases=cases)
    assert type(packed.cases) is not tuple and packed == plain
    assert packed.model_dump_json(exclude_unset=True) == plain.model_dump_json(exclude_unset=True)
    with pytest.raises(ValidationError) as refused:
        SweepRequest(name="s", cases=[*cases, case(threads=0)])
    assert refused.value.errors()[0]["loc"] == ("cases", 5, "case", "threads")


def test_a_large_grid_is_read_as_a_small_one_is(tmp_path, monkeypatch):
    paths = [str(models.tiny(tmp_path / name)) for name in ("a.onnx", "b.onnx", "a.ort")]
    options = {"threads": ["1,2"], "iterations": ["5,9"], "dims": ["n=1,2"]}

    def read():
        request = SourceReader(tmp_path).read_sweep(build_request(paths, options))
        return type(request.cases), request.model_dump_json()

    kind, plain = read()
    monkeypatch.setattr(sweeps, "_MOST_UNPACKED", 2)
    assert kind is tuple and read() == (sweeps._PackedCases, plain)


@pytest.mark.parametrize("database_url", [None])
def test_a_large_sweep_is_not_refused_for_its_sample(lab, tmp_path):
    [placed] = build_request(str(models.tiny(tmp_path / "m.onnx")), {"devices": ["phone"]}).cases
    skipped = placed.model_copy(update={"skip_reason": "unfit"})
    request = SweepRequest(name="s", cases=[skipped, placed, skipped])
    assert request.sample().cases == (skipped, skipped)
    with client_of(lab).prepared(request, Watcher()) as post:
        assert post().id == post().id and states(lab, post().id) == ["skipped", "queued", "skipped"]


def test_the_writers_lock_goes_to_those_who_waited():
    lock, order = FairLock(), []

    def take(name):
        with lock:
            order.append(name)

    with lock:
        for name in (1, 2, 3):
            threading.Thread(target=take, args=[name]).start()
            eventually(lambda name=name: len(lock._turns) > name)
    take("again")
    assert order == [1, 2, 3, "again"]
