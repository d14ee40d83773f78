import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.bench import case, device


def scrape(bench):
    reply = bench.http.get("/metrics", headers={"Authorization": f"Bearer {bench.secret('prom', 'read')}"})
    assert reply.headers["content-type"].startswith("text/plain")
    return {
        " ".join([sample.name.removeprefix("benchfleet_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(reply.text)
        for sample in family.samples
    }


def test_an_empty_lab_has_zeros_and_no_wait(bench):
    seen = scrape(bench)
    assert seen["queue_depth"] == seen["queue_oldest_wait_seconds"] == seen["devices idle"] == 0
    assert "queue_recent_wait_seconds max" not in seen


def test_the_queue_and_devices_are_counted(bench):
    bench.beat(device("a", "cpu"))
    bench.submit(case("x"), case("y"), case("z"))
    bench.wait(7)
    bench.beat()
    (running,) = bench.start_all()
    bench.succeed(running)
    bench.wait(2)
    bench.start_all()
    seen = scrape(bench)
    assert (seen["queue_depth"], seen["jobs_running"], seen["jobs_succeeded_total a"]) == (1, 1, 1)
    assert seen["queue_oldest_wait_seconds"] == pytest.approx(9, abs=0.1)
    assert seen["queue_recent_wait_seconds max"] == pytest.approx(7, abs=0.1)
    assert (seen["devices busy"], seen["device_state a cpu busy"], seen["devices idle"]) == (1, 1, 0)


def test_failures_outlast_a_retry_and_a_restart(bench):
    bench.beat(device("a", "cpu"))
    sweep = bench.submit(case())
    for status in ("lab_fault", "job_fault"):
        (running,) = bench.start_all()
        bench.step(running["attempt"], "finish", status=status, error="broken")
        scrape(bench)
    bench.wait(20)
    bench.call("POST", f"/sweeps/{sweep}/retry")
    before = scrape(bench)
    del bench.app.state.collector
    for seen in (before, scrape(bench)):
        assert (seen["jobs_failed_total a"], seen["lab_faults_total a"], seen["queue_depth"]) == (1, 1, 1)
        assert seen["queue_oldest_wait_seconds"] < 1


def test_the_schema_says_that_a_token_is_needed(bench):
    schema = bench.get("/openapi.json")
    ((name, _),) = schema["security"][0].items()
    assert schema["components"]["securitySchemes"][name]["scheme"] == "bearer"
    assert schema["paths"]["/healthz"]["get"]["security"] == []
