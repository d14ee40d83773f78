import pytest

from benchfleet_contract.errors import ConflictError, InputError
from tests.support.bench import LEASE_S, case, device


def fleet(bench):
    return {each["name"]: (each["worker"], each["state"]) for each in bench.get("/devices")}


def test_a_device_keeps_its_history_across_names_labels_and_workers(bench):
    bench.beat(device("phone"))
    bench.submit(case(devices=["phone"]))
    bench.run_all()
    bench.call("PATCH", "/devices/phone", json={"name": "shelf-1", "set_labels": {"rack": "a"}})
    bench.beat(device("phone"), worker="second")
    assert fleet(bench) == {"shelf-1": ("w", "idle")}
    bench.wait(LEASE_S + 1)
    bench.beat(worker="second")
    assert fleet(bench) == {"shelf-1": ("second", "idle")}
    assert [result["device"] for result in bench.get("/results", device="rack=a")] == ["shelf-1"]


def test_names_are_tidied_and_kept_apart(bench):
    bench.beat(device("Pixel 8; rm", key="a"), device("Pixel 8; rm", key="b"))
    assert list(fleet(bench)) == ["Pixel-8-rm", "Pixel-8-rm-2"]
    for taken_or_untidy in ("pixel-8-RM-2", "a b"):
        with pytest.raises(InputError):
            bench.call("PATCH", "/devices/Pixel-8-rm", json={"name": taken_or_untidy})


def test_a_known_phone_that_leaves_stays_listed_and_a_stranger_does_not(bench):
    bench.beat(device("known", temperature_c=30), device("stranger", state="unauthorized", offers=[]))
    bench.beat(device("cpu", "cpu"))
    assert fleet(bench) == {"cpu": ("w", "idle"), "known": ("w", "offline")}
    assert bench.get("/devices", selector="known")[0]["temperature_c"] is None


def test_an_incompatible_worker_is_told_so(bench):
    with pytest.raises(ConflictError, match="Install the same benchfleet"):
        bench.beat(protocol=999)


def test_each_heartbeat_brings_every_devices_readings(bench):
    bench.beat(device("a", temperature_c=30, battery_pct=50), device("b", temperature_c=31))
    bench.beat(device("a", temperature_c=40.5), device("b", temperature_c=41, battery_pct=9))
    readings = [(each["temperature_c"], each["battery_pct"]) for each in bench.get("/devices")]
    assert readings == [(40.5, None), (41, 9)]
