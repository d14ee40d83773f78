"""What the coordinator remembers of the fleet must never outlast a change to it."""

import pytest

from benchfleet_contract.errors import InputError
from tests.support.bench import case, device


def ran_on(bench, placed):
    sweep = bench.submit(placed)
    bench.run_all()
    return [job["device"] for job in bench.jobs(sweep) if job["state"] == "succeeded"]


def relabel(bench, name, rack):
    bench.call("PATCH", f"/devices/{name}", json={"set_labels": {"rack": rack}})


def test_the_same_selector_finds_the_devices_of_the_moment(bench):
    everywhere = case(devices=["p*"])
    bench.beat(device("p1"))
    assert ran_on(bench, everywhere) == ["p1"]
    bench.beat(device("p1"), device("p2"))
    assert ran_on(bench, everywhere) == ["p1", "p2"]
    bench.beat(device("p1", backends=["xnnpack"]), device("p2"))
    assert ran_on(bench, everywhere) == ["p2"]
    bench.call("PATCH", "/devices/p2", json={"name": "other"})
    with pytest.raises(InputError, match="p1 can't run onnxruntime on cpu"):
        bench.submit(everywhere)


def test_a_lane_that_had_emptied_follows_a_label_to_another_device(bench):
    anywhere = case(devices=["rack=1"], any=True)
    bench.beat(device("p1", labels={"rack": "1"}), device("p2"))
    assert ran_on(bench, anywhere) == ["p1"]
    relabel(bench, "p1", "2")
    relabel(bench, "p2", "1")
    assert ran_on(bench, anywhere) == ["p2"]


def test_a_refusal_tells_what_the_devices_are_doing_now(bench):
    bench.beat(device("p1"))
    assert ran_on(bench, case(devices=["p1"])) == ["p1"]
    bench.beat(device("p1", state="offline"))
    with pytest.raises(InputError, match=r"p1 \(.*offline\)"):
        bench.submit(case(devices=["nothing"]))


def test_a_large_lane_is_filled_in_one_round_past_its_reserved_devices(bench):
    bench.beat(*[device(f"p{number}", temperature_c=number) for number in range(40)])
    for number in range(17):
        bench.call("PUT", f"/devices/p{number}/reservation", json={"reserved_for": "bob"})
    sweep = bench.submit(*[case(devices=["p*"], any=True)] * 25)
    bench.dispatch()
    assert [job["device"] for job in bench.jobs(sweep)] == [*(f"p{n}" for n in range(17, 40)), None, None]
