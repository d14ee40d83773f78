"""A full database and a broker that is down are named wherever a user looks."""

from types import SimpleNamespace

import pytest
from sqlalchemy import event

from benchfleet.coordinator import services
from benchfleet.store import lab_state, room
from benchfleet_contract.errors import UnavailableError
from benchfleet_contract.limits import MAX_SAMPLES
from tests.support.bench import LEASE_S, Bench, case, device
from tests.support.bench_client import client_of


@pytest.fixture
def lab(tmp_path):
    with Bench(None, tmp_path) as bench:
        bench.beat(device("pixel", "cpu"))
        yield bench


def limit_pages(database, most):
    """SQLite then refuses to grow, with the error of a full disk."""
    database._engine.dispose()
    event.listen(database._engine, "connect", lambda c, _: c.execute(f"PRAGMA max_page_count = {most}"))


def test_a_full_database_is_named_and_ends_a_wait(lab, caplog):
    database, client = lab.coordinator.database, client_of(lab)
    with database.write() as tx:
        lab_state.begin(tx, lab.time)
    sweep = lab.submit(case(), case("second"))
    (started,) = lab.start_all()
    limit_pages(database, 1)
    with pytest.raises(UnavailableError, match="full"):
        lab.succeed(started, samples_ms=[1 + each / 7 for each in range(20_000)])
    services.watch_storage(lab.coordinator)
    database._refusals.clear()
    services.watch_storage(lab.coordinator)

    health = lab.http.get("/healthz")
    assert health.status_code == 503 and "full" in health.json()["status"]
    assert lab.http.get("/healthz?serving=true").status_code == 200
    with pytest.raises(UnavailableError, match=f"full.*benchfleet wait {sweep}"):
        list(client.progress(sweep, patience_s=0))
    assert len(caplog.messages) == 1 and "benchfleet gc" in caplog.text
    lab.wait(LEASE_S + 1)
    assert "full" in lab.jobs(sweep)[1]["waiting_for"]
    assert "full" in client.devices()[0].remedy
    with pytest.raises(UnavailableError, match="full"):
        lab.call("POST", "/sweeps/plan", json={"name": "s", "cases": [case()]})

    limit_pages(database, 10**6)
    database._refusals.clear()
    services.watch_storage(lab.coordinator)
    assert lab.http.get("/healthz").status_code == 200
    lab.succeed(started)


def test_a_filling_disk_gets_a_larger_reserve_and_a_short_one_its_log_back(lab, monkeypatch):
    def sizes_with(free_mb):
        usage = SimpleNamespace(total=2**40, free=free_mb * 2**20)
        monkeypatch.setattr(room, "shutil", SimpleNamespace(disk_usage=lambda _: usage))
        services.watch_storage(lab.coordinator)
        return [file.with_name(file.name + end).stat().st_size for end in (".reserve", "-wal")]

    file = lab.coordinator.database.file
    small, log = sizes_with(10_000)
    assert log and small < 2 * 8 * MAX_SAMPLES < sizes_with(1000)[0]
    room.spend_reserve(file)
    file.with_name(f"{file.name}.reserve").touch()
    assert sizes_with(5) == [0, 0]


def test_a_broker_that_is_down_is_named_before_any_job_is_sent(lab, monkeypatch):
    def refuse():
        raise UnavailableError("Connection refused at redis.lab")

    with pytest.raises(UnavailableError):
        services.broker_watch(refuse)(lab.coordinator)
    health = lab.http.get("/healthz")
    assert health.status_code == 503 and "broker" in health.text and "redis.lab" not in health.text
    assert "redis.lab" in lab.jobs(lab.submit(case()))[0]["waiting_for"]
    monkeypatch.setattr(services, "_SEND_FAULT_LASTS_S", 0)
    services.broker_watch(lambda: None)(lab.coordinator)
    assert lab.http.get("/healthz").status_code == 200
