"""`devices retire` and `devices replace`."""

from datetime import timedelta

import pytest

from benchfleet.coordinator.alerts.confirming import confirm_alerts
from benchfleet.coordinator.health.checks import queue_due_checks
from benchfleet.store import edits, series_edits
from benchfleet.store.paging import PageRequest
from benchfleet_contract.errors import ConflictError, InputError
from tests.support.bench import LEASE_S, Bench, case, device
from tests.support.bench_client import client_of
from tests.support.dashboard import sign_in, visitor

SWAP = {"what": "device", "before": "android:old", "after": "android:new"}


@pytest.fixture
def client(bench):
    bench.wait(LEASE_S)
    bench.beat(device("old", labels={"tier": "low"}), device("new"))
    return client_of(bench)


def nights(bench, count, **ms_by_device):
    for night in range(count):
        bench.wait(3600)
        bench.beat()
        for name, ms in ms_by_device.items():
            bench.submit(case(devices=[name]))
            bench.run_all(samples_ms=[ms * (1 + night % 3 / 200)] * 30)


def recorded(bench):
    with bench.coordinator.database.read() as tx:
        return [(each.by, each.action, each.reason) for each in edits.listing(tx, PageRequest(9)).items]


def export(client, path):
    with path.open("w") as output:
        client.export(output)


def replaced_marks(client):
    return [(each.device, each.environment.get("replaced_device")) for each in client.history(name="m")]


def test_a_retired_device_gets_no_work_even_when_attached_until_it_is_resumed(bench, client):
    nights(bench, 1, old=10)
    queued = bench.submit(case(devices=["old"]))
    client.retire_device("old", reason="swollen")
    for _ in ("at once", "after a retry"):
        (job,) = bench.jobs(queued)
        assert (job["state"], job["error"]) == ("cancelled", "old was retired by owner: swollen")
        client.retry(queued)
        assert bench.dispatch() == []
    bench.beat(device("new"))
    bench.beat(device("old"), device("new"))
    assert [each.name for each in client.devices("kind=android")] == ["new"]
    assert [each.name for each in client.devices("state=retired")] == ["old"]
    assert [each.device for each in client.results(device="state=retired")] == ["old"]
    assert [job["device"] for job in bench.jobs(bench.submit(case(devices=["*"])))] == ["new"]
    with pytest.raises(InputError, match="swollen"):
        bench.submit(case(devices=["old"]))

    assert client.resume_device("old").state == "idle"
    nights(bench, 1, old=10)
    assert len(client.history(device="old")) == 2
    assert recorded(bench) == [("owner", "resume device", None), ("owner", "retire device", "swollen")]


def test_health_checks_stay_with_the_old_device_and_stop(bench, client):
    bench.coordinator.check_interval = timedelta(hours=1)
    bench.call("POST", "/devices/old/checks")
    bench.run_all()
    client.replace_device("old", "new")
    assert client.health_checks("old") == []
    assert [each.device for each in client.results(every_try=True)] == ["old-retired"]
    for _ in range(2):
        bench.wait(7200)
        bench.beat()
        queue_due_checks(bench.coordinator)
    assert [each["device_key"] for each in bench.start_all()] == ["android:new"]
    with pytest.raises(ConflictError, match="replaced"):
        client.check_device("old-retired")


def test_a_replacement_takes_the_name_labels_and_queued_jobs(bench, client):
    named, both = bench.submit(case(devices=["old"])), bench.submit(case(devices=["*"]))
    taken = client.replace_device("old", "new", reason="cracked")
    assert (taken.name, taken.key, taken.labels) == ("old", "android:new", {"tier": "low"})
    by_former_name = bench.submit(case(devices=["new"]))
    bench.run_all()
    for sweep in (named, both, by_former_name):
        assert [job["device"] for job in bench.jobs(sweep) if job["state"] == "succeeded"] == ["old"]
    assert recorded(bench) == [("owner", "replace device", "cracked")]


@pytest.mark.parametrize("side_by_side", [0, 8])
def test_a_regression_across_the_swap_alerts_and_is_blamed_on_the_device(
    bench, client, side_by_side, monkeypatch
):
    monkeypatch.setattr(series_edits, "RESULTS_PER_STEP", 3)
    nights(bench, 8, old=10)
    nights(bench, side_by_side, new=40, old=10)
    client.replace_device("old", "new")
    nights(bench, 0 if side_by_side else 3, old=40)
    (alert,) = bench.get("/alerts")
    assert (alert["changes"], alert["cause"], round(alert["change_pct"], -2)) == ([SWAP], "device", 300)
    assert len({each.series for each in client.history(name="m")}) == 1
    confirm_alerts(bench.coordinator)
    bench.run_all(samples_ms=[40.0] * 30)
    confirm_alerts(bench.coordinator)
    (alert,) = bench.get("/alerts")
    assert (alert["confirmation"]["state"], alert["cause"]) == ("confirmed", "device")


def test_a_step_on_the_old_device_is_not_rerun_on_the_new(bench, client):
    nights(bench, 8, old=10)
    nights(bench, 6, old=20)
    client.replace_device("old", "new")
    confirm_alerts(bench.coordinator)
    (alert,) = bench.get("/alerts")
    assert (alert["confirmation"]["state"], alert["cause"]) == ("inconclusive", None)
    assert bench.dispatch() == []


def test_each_result_keeps_its_device_through_a_swap_back(bench, client):
    nights(bench, 1, old=10)
    client.replace_device("old", "new")
    nights(bench, 1, old=10)
    assert client.replace_device("old", "old-retired").key == "android:old"
    nights(bench, 1, old=10)
    assert replaced_marks(client) == [("old", "android:old"), ("old", "android:new"), ("old", None)]


def test_a_replacement_that_would_lose_or_mix_results_is_refused(bench, client):
    bench.beat(device("old"), device("new"), device("card", "gpu"))
    for new in ("old", "card"):
        with pytest.raises(InputError, match=new):
            client.replace_device("old", new)
    bench.submit(case(devices=["old"]))
    (running,) = bench.start_all()
    with pytest.raises(ConflictError, match=running["job"]):
        client.replace_device("old", "new")
    assert recorded(bench) == []


@pytest.mark.parametrize("order", [("before", "after"), ("after", "before")])
def test_exports_from_either_side_of_a_swap_make_one_history(bench, client, tmp_path, order):
    nights(bench, 2, old=10)
    export(client, tmp_path / "before")
    client.replace_device("old", "new", reason="cracked")
    nights(bench, 1, old=40)
    export(client, tmp_path / "after")
    (home := tmp_path / "other").mkdir()
    with Bench(f"sqlite:///{home}/lab.db", home) as other:
        copy = client_of(other)
        for name in order:
            copy.import_file(tmp_path / name)
        assert replaced_marks(copy) == replaced_marks(client)
        assert [(each.name, each.key, each.retired_reason) for each in copy.devices("state=*")] == [
            ("old", "android:new", None),
            ("old-retired", "android:old", "cracked"),
        ]


def test_a_csv_finds_the_device_that_had_the_name(bench, client, tmp_path):
    client.replace_device("old", "new")
    bench.wait(3 * 86_400)
    rows = ["old,2026-02-01", "old-retired,2026-02-02", "new,2026-02-03", "old,2026-03-03"]
    (file := tmp_path / "runs.csv").write_text(
        "name,median_ms,device,date\n" + "".join(f"m,5,{r}\n" for r in rows)
    )
    client.import_file(file)
    assert replaced_marks(client) == [("old", "android:old")] * 2 + [("old", None)] * 2


def test_the_dashboard_retires_resumes_and_replaces(bench, client):
    web = sign_in(visitor(bench), bench.secret("root", "admin"))
    page = web.act("/devices/retire", name="old", new="", reason="<worn>").text
    assert "&lt;worn&gt;" in page
    assert "Resume old" in page
    web.act("/devices", name="old", drained="False")
    web.act("/devices/retire", name="old", new="new", reason="")
    assert [(each.name, each.key) for each in client.devices()] == [("old", "android:new")]
    assert [action for _, action, _ in recorded(bench)] == [
        "replace device",
        "resume device",
        "retire device",
    ]
