"""OpenVINO's benchmark_app."""

import pytest

from benchfleet.importers.registry import read_report
from tests.importers.samples import BENCHMARK_APP, readings


def changed(old, new):
    assert old in BENCHMARK_APP
    [reading] = readings(BENCHMARK_APP.replace(old, new))
    return reading


def test_a_run_gives_its_figures_and_what_really_ran():
    [run] = readings(BENCHMARK_APP)
    assert (run.name, run.runtime, run.runtime_version, run.backend) == (
        "tiny",
        "openvino",
        "2025.1.0",
        "cpu",
    )
    assert (run.median_ms, run.mean_ms, run.min_ms, run.max_ms) == (0.8005, 0.81, 0.7, 1.25)
    assert (run.iterations, run.items_per_s, run.load_ms, run.first_run_ms) == (400, 9800.5, 42.5, 3.25)
    assert run.params == {
        "performance_hint": "throughput",
        "precision": "bf16",
        "threads": 8,
        "streams": 4,
        "requests": 4,
        "batch_size": 2,
        "shape.x": "2x3x8x8",
    }


def test_a_percentile_is_no_median():
    run = changed("Median: ", "90 percentile: ")
    assert (run.median_ms, run.p90_ms) == (None, 0.8005)


@pytest.mark.parametrize(
    ("printed", "backend"),
    [(" [ GPU.1 ]", "gpu"), ("NPU", "npu"), ("['(CPU)']", "cpu"), ("['GPU.0', 'CPU']", "cpu+gpu")],
)
def test_the_backend_is_the_device_that_ran(printed, backend):
    assert changed("Devices:['CPU']", f"Devices:{printed}").backend == backend


def test_what_auto_was_offered_is_no_backend():
    assert changed("Execution Devices:['CPU']", "").backend is None


def test_an_old_reports_latency_is_the_median():
    [run] = readings("Count: 50 iterations\nDuration: 620.10 ms\nLatency: 12.25 ms\nThroughput: 80.63 FPS\n")
    assert (run.median_ms, run.mean_ms, run.iterations) == (12.25, None, 50)


def test_a_failed_run_is_reported_and_lends_the_next_nothing():
    failed = BENCHMARK_APP.partition("[Step 10/11]")[0] + "[ ERROR ] Device with NPU name is not registered\n"
    error, run = read_report(failed + BENCHMARK_APP[BENCHMARK_APP.index("[Step 11/11]") :])
    assert error.tool_error and "NPU" in error.reason
    assert (run.params, run.median_ms) == ({}, 0.8005)
