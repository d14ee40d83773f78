"""A small lab with rows in every table, all put there by the product."""

import hashlib
import io
from datetime import timedelta
from itertools import count
from unittest import mock

from benchfleet.coordinator import sessions
from benchfleet.coordinator.alerts.announcing import watch_results
from benchfleet.coordinator.schedules.timekeeper import Timekeeper
from benchfleet.store import lab_state
from tests.support.bench import ARTIFACT, case, device
from tests.support.bench_client import client_of

NEW_MODEL = b"a slower model"
SECRETS = {"w": "stored-secret-1", "ann": "stored-secret-2"}
DEVICES = [device("pixel", model="Pixel 8"), device("gpu0", "gpu")]
AWKWARD = 'it\'s "é" 100% \\ ; -- 日本'
_OLD_RESULTS = (
    "name,device,measured_at,mean_ms\nold,Old Phone,2025-01-01,1e-9\nundated,,,0.30000000000000004\n"
)


def upload(bench, content):
    sha256 = hashlib.sha256(content).hexdigest()
    bench.call("PUT", f"/artifacts/{sha256}", bench.secret("ann", "submit"), content=content)
    return ARTIFACT | {"files": [{"name": "m.onnx", "sha256": sha256, "size": len(content)}]}


def fill(bench):
    """Leaves one job running, and two queued: `waits` and `last`."""
    names = (f"stored-secret-{number}" for number in count(1))
    with mock.patch("benchfleet.coordinator.access.new_secret", lambda: next(names)):
        for name, role in (("w", "worker"), ("ann", "submit"), ("gone", "read")):
            bench.secret(name, role)
    client = client_of(bench)
    client.revoke_token("gone")
    sessions.begin(bench.coordinator, SECRETS["ann"])
    bench.beat(*DEVICES)
    client.label_device("pixel", {"shelf": "top"})
    client.set_alert_threshold("other", 7.5)

    scored = {"id": "scored", "name": "asr", "source": "csv", "mean_ms": 1, "measured_at": "2025-01-01"}
    scored["metrics"] = {"précision": {"value": -0.5, "unit": "%", "better": "higher"}}
    bench.call("POST", "/imports", json={"file": "scores.csv", "tool": "csv", "results": [scored]})
    client.import_file(io.BytesIO(_OLD_RESULTS.encode()))
    client.exclude(client.results(name="undated")[0].id)
    _step_and_its_confirmation(bench)
    client.set_alert_state(client.alerts()[0].id, "acknowledged")
    _night_with_faults(bench)
    bench.coordinator.check_interval = timedelta(days=1)
    bench.call("POST", "/devices/pixel/checks")
    bench.run_all()
    bench.call("PUT", "/devices/gpu0/reservation", SECRETS["ann"], json={})
    client.cancel(bench.submit(case("unwanted", devices=["pixel"])))
    bench.submit(*(case(name, devices=["pixel"]) for name in ("runs", "waits", "last")))
    bench.start_all()
    # With this, whatever the last pooling cleared, one series waits for the next.
    watch_results(bench.coordinator)
    client.exclude(client.results(name="old")[0].id)
    client.include(client.results(name="old", excluded=True)[0].id)


def _step_and_its_confirmation(bench):
    slower = upload(bench, NEW_MODEL)
    for level in (10.1, 9.8, 10.0, 10.3, 15.1, 14.8, 15.0):
        bench.submit(case(devices=["pixel"], model=slower if level > 12 else ARTIFACT))
        bench.run_all(samples_ms=[level, level + 0.01] * 10)
    watch_results(bench.coordinator)
    (paired,) = bench.start_all()
    runs = [
        {
            "backend": "cpu",
            "runtime_version": "1",
            "samples_ms": [level + pair / 100] * 10,
            "cooldown_s": 0,
            "side": side,
            "profile": [{"name": "head", "op_type": "Conv", "provider": "CPU", "ms": level - 1}],
        }
        for pair in range(8)
        for side, level in (("A", 10), ("B", 15))
    ]
    bench.step(paired["attempt"], "finish", status="succeeded", measurements=runs)
    watch_results(bench.coordinator)


def _night_with_faults(bench):
    cases = [case(name, devices=["gpu0"], labels={"note": AWKWARD}) for name in ("flaky", "broken")]
    body = {"sweep": {"name": "nightly", "cases": cases}, "cron": "30 12 1 3 *"}
    bench.call("POST", "/schedules", SECRETS["ann"], json=body)
    bench.wait(1801)
    bench.beat()
    for thread in Timekeeper().fire_schedules(bench.coordinator):
        thread.join()
    (first,) = bench.start_all()
    bench.step(first["attempt"], "phases", phases=[{"phase": "pushing", "detail": "1 MB"}])
    bench.step(first["attempt"], "finish", status="lab_fault", error="dropped", log=f"one\n{AWKWARD}\n")
    while started := bench.start_all():
        for job in started:
            if job["case"]["name"] == "broken":
                bench.step(job["attempt"], "finish", status="job_fault", error="bad model", log="a trace")
            else:
                bench.succeed(job, [0.1 + 0.2, 1e-9, 3.0], warmup_ms=[9.5], environment={"a": [1, None]})
    watch_results(bench.coordinator)
    with bench.coordinator.database.write() as tx:
        lab_state.begin(tx, bench.time)


def questions(bench):
    """Requests whose answers cover all that `fill` did."""
    (alert,) = bench.get("/alerts")
    (flaky,) = (job["id"] for job in bench.get("/jobs") if job["name"] == "flaky")
    return [
        "/results?samples=true&every_try=true",
        "/results?excluded=true&name=undated",
        *("/sweeps", "/jobs", "/imports", "/tokens", "/alerts", "/alerts/thresholds"),
        *("/schedules", "/schedules/nightly/firings"),
        f"/jobs/{alert['confirmation']['checks'][0]['jobs'][0]}/ab",
        f"/jobs/{flaky}/log",
    ]


def answers(bench, asked):
    replies = {path: bench.call("GET", path) for path in asked}
    return {path: reply.text if path.endswith("/log") else reply.json() for path, reply in replies.items()}
