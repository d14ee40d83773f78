import io
import json

import pytest

from benchfleet.cli.output import write_csv, write_json
from benchfleet.coordinator.alerts.announcing import IMPORT_QUIET, watch_results
from benchfleet.coordinator.results import transfer
from benchfleet.store import exports, notices
from benchfleet_contract.errors import InputError
from benchfleet_contract.results import Result
from benchfleet_contract.transfer import Entry, ImportOptions
from tests.support.bench import Bench, case, device
from tests.support.bench_client import client_of


@pytest.fixture
def full(bench, client, saved):
    """A lab with some of everything."""
    bench.beat(device("phone", model="Pixel"))
    client.rename_device("phone", "desk")
    client.label_device("desk", {"rack": "2"})
    bench.submit(
        case("=a", devices=["desk"], labels={"branch": "é"}, threads=2),
        case("b", devices=["desk"], budgets=["median_ms<=20"]),
    )
    (first,) = bench.start_all()
    parts = {"samples_ms": [3, 4], "parts_ms": {"resize": [1, 1.5]}}
    bench.succeed(first, final=False, warmup_ms=[9.5], environment={"os": "x", "a": [1, None]}, **parts)
    bench.run_all(samples_ms=[0.1 + 0.2, 1e-9, 3.0], caveats=[{"code": "hot", "message": "It was."}])
    steps = "".join(
        f"m,Old Phone,2026-01-{day:02},{10 + 5 * (day > 15) + day % 3 / 20}\n" for day in range(1, 31)
    )
    client.import_file(saved("name,device,measured_at,mean_ms\n" + steps + "-u,,,1\nv,,,2\n-u,,,3\n"))
    client.exclude(client.results(name="v")[0].id)
    bench.wait(60)
    return bench


@pytest.fixture
def other(database_url, postgres, tmp_path):
    """An empty lab on the other engine."""
    url = postgres.new_database() if database_url.startswith("sqlite") else f"sqlite:///{tmp_path}/other.db"
    with Bench(url, tmp_path / "other") as opened:
        yield opened


def everything(bench):
    return json.dumps(bench.get("/results", samples=True, every_try=True, excluded=True))


def exported(client, **filters):
    text = io.StringIO()
    client.export(text, **filters)
    return text.getvalue()


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_server_that_searches_during_the_import_keeps_the_exports_alerts(
    full, other, client, saved, monkeypatch
):
    client.finish_importing()
    restore, searches = transfer.restore_lab_metadata, []

    def restore_late(coordinator, caller, carried):
        if carried.alerts:
            for _ in range(2):
                watch_results(coordinator)
                other.wait(2 * IMPORT_QUIET.total_seconds())
            searches.append(other.get("/alerts"))
        restore(coordinator, caller, carried)

    monkeypatch.setattr(transfer, "restore_lab_metadata", restore_late)
    client_of(other).import_file(saved(exported(client)))
    watch_results(other.coordinator)
    [[found_there]], [alert] = searches, full.get("/alerts")
    assert found_there["id"] != alert["id"]
    assert other.get("/alerts") == [alert]
    assert [each["id"] for each in other.get("/incidents")] == [each["id"] for each in full.get("/incidents")]
    with other.coordinator.database.read() as tx:
        assert not notices.due(tx, other.time)


def test_everything_reaches_the_other_engine(full, other, client, saved, monkeypatch):
    monkeypatch.setattr(exports, "MAX_BATCH_SAMPLES", 2)
    client.set_alert_threshold("m", 7)
    client.finish_importing()
    (alert,) = full.get("/alerts")
    client.set_alert_state([alert["id"]], "dismissed")
    secret = full.secret("ann", "submit")
    text, there = exported(client), client_of(other)
    assert secret not in text

    summary = there.import_file(saved(text))
    assert (summary.added, summary.unread) == (35, 0)
    assert everything(other) == everything(full)
    assert other.get("/alerts", state="dismissed") == [alert | {"state": "dismissed", "triaged_by": "owner"}]
    assert exported(there) == text and '"min_change_pct":7' in text
    (desk,) = there.devices()
    assert (desk.name, desk.key, desk.labels, desk.state) == (
        "desk",
        "android:phone",
        {"rack": "2"},
        "offline",
    )
    other.beat(device("phone"))
    assert [(each.name, each.state) for each in there.devices()] == [("desk", "idle")]

    assert client.import_file(saved(text)).added == 0
    assert exported(client) == text
    assert there.exclude(imports=[summary.id]).matched == 35


@pytest.mark.parametrize("write", [write_json, lambda text, rows: write_csv(text, Entry, rows)])
def test_json_and_csv_exports_import(full, other, client, saved, write):
    text = io.StringIO()
    write(text, client.exported_results())
    assert client_of(other).import_file(saved(text.getvalue())).unread == 0
    assert everything(other) == everything(full)


@pytest.mark.parametrize("write", [write_json, lambda text, rows: write_csv(text, Result, rows)])
def test_listings_import(full, other, client, saved, write):
    text, listed = io.StringIO(), client.results(samples=True)
    write(text, listed)
    client_of(other).import_file(saved(text.getvalue()))
    arrived = client_of(other).results(samples=True)
    for dated in (True, False):
        here, there = (
            [each.model_dump(exclude={"series"}) for each in side if bool(each.measured_at) == dated]
            for side in (listed, arrived)
        )
        assert here and here == there
    assert client.import_file(saved(text.getvalue())).added == 0
    relabelled = client.import_file(saved(text.getvalue()), ImportOptions(labels={"copy": "1"}))
    assert relabelled.added == len(listed)


def test_damage_is_noticed(full, client, saved):
    lines = exported(client).splitlines(keepends=True)
    array = json.dumps(full.get("/results"), indent=2)
    for text, reason in [
        ("".join(lines[:-1]), "cut off"),
        ("".join(lines)[:-300], "cut off"),
        ("".join(lines[:4] + lines[5:]), "was written with"),
        (array[:-300], "cut off"),
    ]:
        complaints = []
        client.import_file(saved(text), on_unread=complaints.append)
        assert reason in complaints[-1].reason
    with pytest.raises(InputError, match="version 3"):
        client.import_file(saved('{"benchfleet_export": 3}\n'))


def test_an_export_of_version_1_is_read(full, other, client, saved):
    header, rest = exported(client).split("\n", 1)
    assert json.loads(header) == {"benchfleet_export": 2}
    client_of(other).import_file(saved('{"benchfleet_export": 1}\n' + rest))
    assert everything(other) == everything(full)
    assert exported(client_of(other)).count('"excluded_by_admin":true') == 1


def test_undoing_an_import_of_an_export_leaves_no_record(full, other, client, saved):
    there = client_of(other)
    there.delete(imports=[there.import_file(saved(exported(client))).id])
    assert not there.imports()


def test_filters(full, client):
    assert [each.name for each in client.exported_results(device="desk")] == ["=a", "b"]
    assert '"alerts"' in exported(client) and '"alerts"' not in exported(client, name="b")
