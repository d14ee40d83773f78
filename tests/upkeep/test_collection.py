import os
import time

import pytest
from starlette.testclient import TestClient

from benchfleet.api.app import create_app
from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.alerts.announcing import watch_results
from benchfleet.store import notices, retention
from benchfleet.upkeep import collection
from benchfleet_contract.errors import InputError
from tests.support.bench import ARTIFACT, MODEL_SHA256, OWNER_SECRET, case, device
from tests.support.bench_client import client_of
from tests.upkeep import filling
from tests.upkeep.rows import every_row, settings_of

DAY_S = 86_400
ON_SQLITE = pytest.mark.parametrize("database_url", [None])


def age(home, days):
    """Make every file as old as that."""
    for folder in ("blobs", "downloads"):
        for path in (home / folder).rglob("*"):
            os.utime(path, (time.time() - days * DAY_S,) * 2)


def collect(bench, dry_run=False, **settings):
    chosen = settings_of(None, bench.coordinator.blobs.folder.parent, **settings)
    return {each.noun: each.count for each in collection.collect(bench.coordinator, chosen, dry_run=dry_run)}


def kept(bench):
    return {path.read_bytes() for path in bench.coordinator.blobs.files()}


def test_only_files_that_nothing_needs_go(bench, tmp_path):
    bench.beat(device("pixel"))

    def uses(content, **more):
        return case(devices=["pixel"], model=filling.upload(bench, content), **more)

    bench.submit(uses(b"done"))
    bench.run_all()
    cancelled = bench.submit(uses(b"cancelled"))
    client_of(bench).cancel(cancelled)
    bench.submit(uses(b"running"))
    bench.start_all()
    bench.submit(uses(b"queued", against={"name": "b", "model": filling.upload(bench, b"side B")}))
    for name in ("scheduled", "unscheduled"):
        sweep = {"name": name, "cases": [uses(name.encode())]}
        bench.call("POST", "/schedules", json={"sweep": sweep, "cron": "0 0 1 1 *"})
    client_of(bench).pause_schedule("scheduled")
    client_of(bench).remove_schedule("unscheduled")

    age(tmp_path, 29)
    assert collect(bench) == {}
    age(tmp_path, 31)
    filling.upload(bench, b"just uploaded")
    everything = kept(bench)
    assert collect(bench, keep_artifacts_days=0) == {}
    assert collect(bench, dry_run=True) == {"artifact": 4}
    assert kept(bench) == everything
    assert collect(bench) == {"artifact": 4}
    assert kept(bench) == {b"running", b"queued", b"side B", b"scheduled", b"just uploaded"}

    with pytest.raises(InputError, match=r"m\.onnx were collected"):
        client_of(bench).retry(cancelled)
    assert bench.jobs(cancelled)[0]["state"] == "cancelled"
    filling.upload(bench, b"cancelled")
    assert client_of(bench).retry(cancelled).counts["queued"] == 1


@ON_SQLITE
@pytest.mark.parametrize("use", ["asked about", "uploaded again", "retried"])
def test_a_file_that_is_wanted_during_a_collection_stays(bench, tmp_path, monkeypatch, use):
    bench.beat(device("pixel"))
    sweep = client_of(bench).cancel(bench.submit(case(devices=["pixel"]))).id
    content, look = kept(bench).pop(), retention.needed_files

    def look_and_be_overtaken(tx):
        needed = look(tx)
        assert MODEL_SHA256 not in needed
        if use == "asked about":
            assert bench.call("POST", "/artifacts/missing", json=[MODEL_SHA256]).json() == []
        elif use == "retried":
            client_of(bench).retry(sweep)
        else:
            filling.upload(bench, content)
        return needed

    age(tmp_path, 31)
    monkeypatch.setattr(retention, "needed_files", look_and_be_overtaken)
    assert collect(bench) == {}
    age(tmp_path, 0.9)
    assert collect(bench, keep_artifacts_days=1e-9) == {}


@ON_SQLITE
def test_a_confirmation_keeps_its_models_and_later_says_that_they_are_gone(bench, tmp_path):
    bench.beat(device("pixel"))
    slower, client = filling.upload(bench, b"slower"), client_of(bench)
    for level in (10.1, 9.8, 10.0, 10.3, 15.1, 14.8, 15.0):
        bench.submit(case(devices=["pixel"], model=slower if level > 12 else ARTIFACT))
        bench.run_all(samples_ms=[level, level + 0.01] * 10)
    watch_results(bench.coordinator)
    (alert,) = client.alerts()
    client.cancel(alert.confirmation.sweep)
    age(tmp_path, 31)
    assert collect(bench) == {}
    watch_results(bench.coordinator)
    age(tmp_path, 31)
    assert collect(bench) == {"artifact": 2}
    with pytest.raises(InputError, match=r"no longer stored.*collected"):
        client.confirm_alerts(alert.id, again=True)


def counters(bench):
    """As a newly started coordinator reports them."""
    app = create_app(bench.coordinator, Caller("owner", "admin", None), OWNER_SECRET, 1)
    text = TestClient(app).get("/metrics", headers={"Authorization": f"Bearer {OWNER_SECRET}"}).text
    return [line for line in text.splitlines() if "_total{" in line]


def test_old_logs_go_and_the_record_stays(bench, database_url, monkeypatch):
    monkeypatch.setattr(collection, "ROWS_PER_TRANSACTION", 4)
    filling.fill(bench)
    with bench.coordinator.database.write() as tx:
        notices.record_try(tx, 1, None)
    bench.wait(89 * DAY_S)
    assert collect(bench) == {"expired sign-in": 1}
    bench.wait(2 * DAY_S)
    before, counted = every_row(database_url), counters(bench)
    old = {"log": sum(bool(attempt["ended_at"]) for attempt in before["attempts"]), "old notification": 1}
    assert collect(bench, keep_logs_days=0) == {}
    assert collect(bench, dry_run=True) == old
    assert every_row(database_url) == before
    assert collect(bench) == old
    assert collect(bench) == {}

    after = every_row(database_url)
    assert {name for name in before if after[name] != before[name]} == {"attempts", "job_events", "notices"}
    assert after["notices"] == before["notices"][1:] != []
    assert counters(bench) == counted != []
    (flaky,) = (job["id"] for job in bench.get("/jobs") if job["name"] == "flaky")
    log = client_of(bench).log(flaky)
    assert "attempt 1 were collected on 2026-05-31" in log and "to try again: dropped" in log
    assert "pushing" not in log and filling.AWKWARD not in log


@ON_SQLITE
def test_unfinished_uploads_and_old_downloads_go(bench, tmp_path):
    names = ["blobs/incoming/left/part", "blobs/incoming/slow/deep/part", "downloads/left/content"]
    names += [f"downloads/{letter * 64}{suffix}" for letter in "ab" for suffix in ("", ".json")]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("some")
    age(tmp_path, 31)
    for name in (names[1], names[-2], f"blobs/{MODEL_SHA256}"):
        (tmp_path / name).touch()
    assert collect(bench, dry_run=True) == collect(bench) == {"unfinished upload": 1, "download": 2}
    assert [name for name in names if (tmp_path / name).exists()] == [names[1], *names[-2:]]
