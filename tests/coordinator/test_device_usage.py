from datetime import UTC, datetime

from pytest import approx

from benchfleet.coordinator.results.finding import Finder
from tests.support.bench import case, device
from tests.support.bench_client import client_of

STEADY, DRIFTING = [10.0] * 60, [10 + n / 2 for n in range(60)]


def test_use_and_shares_are_counted_by_device_and_day(bench):
    bench.time = datetime(2026, 3, 1, 18, tzinfo=UTC)
    bench.beat(device("phone"), device("idle"))
    client = client_of(bench)

    def run(hours, samples=None, **outcome):
        bench.beat()
        sweep = bench.submit(case(devices=["phone"], labels={"build": f"b{hours}"}))
        (job,) = bench.start_all()
        bench.wait(hours * 3600)
        bench.succeed(job, samples) if samples else bench.step(job["attempt"], "finish", **outcome)
        client.cancel(sweep)

    run(3, STEADY)
    run(6, DRIFTING)
    run(1, status="job_fault", error="bad model")
    run(1, status="lab_fault", error="unplugged")
    run(1, status="returned", error="stopping")
    bench.beat()
    bench.submit(case(devices=["phone"]))
    bench.start_all()
    bench.wait(2 * 3600)

    first, second = client.device_usage("phone", days=5)
    assert (str(first.day), first.runs, first.suspect, first.busy_s) == (
        "2026-03-01",
        1,
        0,
        approx(6 * 3600, abs=1),
    )
    assert (second.runs, second.failed, second.lab_faults, second.suspect) == (3, 2, 1, 1)
    assert second.busy_s == approx(8 * 3600, abs=1)
    idle, phone = (each.usage for each in client.devices(usage_days=7))
    assert (phone.runs, phone.failed_pct, phone.suspect_pct, phone.busy_pct) == (4, 50, 25, approx(100))
    assert (idle.runs, idle.failed_pct, idle.busy_pct) == (0, None, 0)
    assert client.devices("phone", usage_days=1)[0].usage.busy_s == approx(8 * 3600, abs=1)
    # Here too, since this test has both engines.
    assert Finder(bench.coordinator).suggest("label", "B") == ["build=b3", "build=b6"]
