"""What docs/agents.md promises of every agent."""

import os
import re
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from tests.agents.driver import PLAN
from tests.support import models
from tests.support.parts import eventually

CPLUSPLUS = re.compile(r"\.(cc|h):\d|onnxruntime::|ONNXRuntimeError")


@pytest.fixture(params=["spawned", "forked", "native"])
def agent(request, start):
    return start(request.param)


def test_it_stays_to_be_read_when_asked(agent, tmp_path):
    agent.prepare(models.tiny(tmp_path / "m.onnx"))
    assert agent.measure(stay=True)["event"] == "measured"
    assert agent.process.read_line(0.2) is None


def test_a_measurement_from_load_to_exit(agent, tmp_path):
    loaded = agent.prepare(models.matmul_chain(tmp_path / 'ünï "cödé".onnx', size=32, depth=3), threads=1)
    assert loaded["inputs"] == [{"name": "x", "dtype": "float32", "shape": [32, 32]}]
    assert (loaded["nodes"], loaded["cpu_fallback_nodes"]) == (3, 0)
    assert loaded["load_ms"] > 0
    assert re.match(r"\d+\.\d+", loaded["runtime_version"])

    measured = agent.measure(warmup_runs=3, min_runs=7, max_runs=7)
    assert (len(measured["warmup_ms"]), len(measured["samples_ms"])) == (3, 7)
    assert measured["first_run_ms"] == measured["warmup_ms"][0]
    assert min(measured["samples_ms"]) > 0
    assert agent.process.read_line(30) == b""
    assert agent.process.exit_status() == 0


def test_without_warm_up_the_first_run_is_a_sample_and_max_runs_beats_min_time(agent, path):
    agent.prepare(models.external_data(path))
    measured = agent.measure(warmup_runs=0, min_runs=1, max_runs=4, min_time_s=3600)
    assert (measured["warmup_ms"], len(measured["samples_ms"])) == ([], 4)
    assert measured["first_run_ms"] == measured["samples_ms"][0]


def test_both_phases_last_for_their_time(agent, path):
    agent.prepare(models.tiny(path))
    before = os.times().elapsed
    measured = agent.measure(warmup_runs=1, warmup_s=0.1, min_runs=1, max_runs=10**6, min_time_s=0.1)
    elapsed_ms = (os.times().elapsed - before) * 1000
    assert elapsed_ms >= 180
    assert sum(measured["warmup_ms"] + measured["samples_ms"]) <= elapsed_ms + 20


def test_free_dims_fix_only_the_dimensions_named(agent, path):
    loaded = agent.prepare(models.dynamic(path, ["batch", "sequence", None, 8]), free_dims={"batch": 3})
    assert loaded["inputs"][0]["shape"] == [3, "sequence", None, 8]
    assert len(agent.samples()) == 5


@pytest.mark.parametrize("extra", [(), ("string",)], ids=["numbers", "strings"])
@pytest.mark.parametrize("host_copies", [False, True])
def test_every_type_of_input(agent, path, extra, host_copies):
    dtypes = ("float64", "float16", "int64", "uint8", "bool", *(extra or ["bfloat16"]))
    loaded = agent.prepare(models.typed_inputs(path, dtypes), host_copies=host_copies)
    assert tuple(described["dtype"] for described in loaded["inputs"]) == dtypes
    assert len(agent.samples()) == 5


@pytest.mark.parametrize("build", [models.random_output_shape, models.sequence_output])
def test_outputs_with_no_fixed_size(agent, path, build):
    agent.prepare(build(path))
    assert len(agent.samples(min_runs=30, max_runs=30)) == 30


def test_the_model_gets_the_values_sent(agent, path):
    agent.load(models.lookup(path, rows=2))
    assert agent.bind(("ids", "int64", [1, 16], np.array([0, 1, 77]).tobytes())) == {"event": "ready"}
    message = agent.failure(agent.measure())
    assert "idx=77" in message
    assert not CPLUSPLUS.search(message)


def test_a_wrong_shape_names_the_input(agent, path):
    agent.load(models.tiny(path))
    event = agent.bind(("x", "float32", [1, 5], bytes(4)))
    message = agent.failure(agent.measure() if event["event"] == "ready" else event)
    assert re.search(r"input: x\b.*Got: 5 Expected: 4", message, re.DOTALL)


def test_a_corrupt_model(agent, path):
    message = agent.failure(agent.load(models.corrupt(path)))
    assert "protobuf" in message.lower()
    assert not CPLUSPLUS.search(message)


def test_a_backend_that_is_not_there_is_never_replaced_by_the_cpu(agent, path):
    assert "nnapi" in agent.failure(agent.load(models.tiny(path), "nnapi")).lower()


def test_a_provider_option_that_would_be_ignored_is_refused(agent, path):
    assert "option" in agent.failure(agent.load(models.tiny(path), provider_options={"tpyo": "1"}))


def test_a_command_out_of_turn(agent):
    assert agent.failure(agent.measure())


@pytest.mark.skipif(sys.platform != "linux", reason="affinity needs Linux")
def test_affinity_holds_for_the_runtimes_threads(agent, path):
    core = max(os.sched_getaffinity(0))
    assert agent.load(models.tiny(path), affinity=[core], threads=3)["event"] == "loaded"
    threads = psutil.Process(agent.process.pid).threads()
    assert sum(os.sched_getaffinity(thread.id) == {core} for thread in threads) >= 3


def test_peak_memory_is_the_agents_own(start, request, agent, path):
    ballast = np.ones(300 * 2**20, np.uint8)
    kind = request.node.callspec.params["agent"]
    launched_by_a_big_process = start(kind)
    del ballast
    launched_by_a_big_process.prepare(models.tiny(path))
    small_mb = launched_by_a_big_process.measure()["peak_memory_mb"]
    agent.prepare(models.tiny(path, shape=[8, 2**20]))
    assert 5 < small_mb < 250
    assert agent.measure()["peak_memory_mb"] > small_mb + 55  # 32 MB in and 32 MB out


def test_it_exits_mid_inference_when_its_input_closes(agent, path):
    agent.prepare(models.hanging(path))
    running = psutil.Process(agent.process.pid)
    idle_s = running.cpu_times().user
    agent.send("measure", **PLAN)
    eventually(lambda: running.cpu_times().user > idle_s + 0.05, what="the inference to start")
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), agent.process._stdin, inheritable=False)
    assert agent.process.read_line(10) == b""
