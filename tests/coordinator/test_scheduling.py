from benchfleet.coordinator.scheduler import Scheduler
from benchfleet_contract.errors import UnavailableError
from tests.support.bench import LEASE_S, case, device

HOST = [
    device("cpu", "cpu", claims={"host": "exclusive"}),
    device("gpu0", "gpu", claims={"host": "shared"}),
    device("gpu1", "gpu", claims={"host": "shared"}),
    device("phone"),
]


def names(assignments):
    return sorted(assignment["case"]["name"] for assignment in assignments)


def test_priority_then_fair_share_then_age(bench):
    bench.beat(device("cpu", "cpu"))
    bench.submit(case("a1"), case("a2"), case("a3"), by="ann")
    bench.submit(case("b1"), case("b2"), by="bob")
    bench.submit(case("urgent", priority=5), case("idle", priority=-1), by="cy")
    assert bench.run_all() == ["urgent", "a1", "b1", "a2", "b2", "a3", "idle"]


def test_gpus_and_phones_run_together_and_the_cpu_runs_apart_from_gpus(bench):
    bench.beat(*HOST)
    bench.submit(*(case(name, devices=[name]) for name in ("gpu0", "gpu1", "cpu", "phone")))
    first = bench.start_all()
    assert names(first) == ["gpu0", "gpu1", "phone"]
    bench.succeed(first[0])
    assert bench.dispatch() == []
    bench.succeed(first[1])
    assert names(bench.start_all()) == ["cpu"]


def test_later_gpu_jobs_do_not_starve_a_cpu_job(bench):
    bench.beat(*HOST)
    bench.submit(case("g", devices=["gpu0"]))
    [running] = bench.start_all()
    sweep = bench.submit(case("cpu"), case("later", devices=["gpu1"]))
    assert bench.dispatch() == []
    assert "shares its host with gpu0" in bench.jobs(sweep)[0]["waiting_for"]
    bench.succeed(running)
    assert bench.run_all() == ["cpu", "later"]


def test_a_waiting_job_says_what_it_waits_for(bench):
    bench.beat(device("phone"))
    sweep = bench.submit(*[case(devices=["phone"])] * 2)
    [running] = bench.start_all()

    def reason():
        assert bench.dispatch() == []
        return bench.jobs(sweep)[1]["waiting_for"]

    assert f"phone is busy with job {sweep}.1" in reason()
    bench.call("PATCH", "/devices/phone", json={"drained": True})
    bench.succeed(running)
    assert "phone is drained" in reason()
    bench.call("PATCH", "/devices/phone", json={"drained": False})
    bench.beat(device("phone", state="unauthorized", remedy="accept the prompt"))
    assert "phone is unauthorized: accept the prompt" in reason()
    bench.beat(device("phone"))
    bench.wait(LEASE_S + 1)
    assert "its worker, w, is not running" in reason()
    cursor = bench.get(f"/sweeps/{sweep}/progress")["cursor"]
    assert bench.get(f"/sweeps/{sweep}/progress", after=cursor)["waiting_for"] == reason()
    bench.beat()
    assert bench.run_all() == ["m"]


def test_a_broker_outage_costs_a_job_no_tries(bench):
    def refuse(_worker, *_attempts):
        raise UnavailableError("connection refused")

    bench.beat(device("cpu", "cpu"))
    sweep = bench.submit(case())
    for _ in range(5):
        Scheduler(bench.coordinator, refuse).dispatch()
    [job] = bench.jobs(sweep)
    assert (job["state"], job["attempts"], job["waiting_for"]) == (
        "queued",
        0,
        "the broker: connection refused",
    )
    assert bench.run_all() == ["m"]
