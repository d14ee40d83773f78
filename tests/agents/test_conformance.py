"""What docs/design/agents.md promises of every agent."""

import os
import re
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from benchfleet_agents.cores import default_threads
from tests.agents.driver import BLOCK
from tests.support import models
from tests.support.parts import eventually

CPLUSPLUS = re.compile(r"\.(cc|h):\d|onnxruntime::|ONNXRuntimeError")


@pytest.fixture(params=["spawned", "forked", "native"])
def agent(request, start):
    return start(request.param)


def test_a_measurement_from_load_to_report(agent, tmp_path):
    loaded = agent.prepare(models.matmul_chain(tmp_path / 'ünï "cödé".onnx', size=32, depth=3), threads=1)
    assert loaded["inputs"] == [{"name": "x", "dtype": "float32", "shape": [32, 32]}]
    assert (loaded["nodes"], loaded["cpu_fallback_nodes"]) == (3, 0)
    assert loaded["load_ms"] > 0
    assert re.match(r"\d+\.\d+", loaded["runtime_version"])

    first, second = agent.run({"min_runs": 3, "max_runs": 9}, {"min_runs": 7, "max_runs": 7}), agent.answer()
    third = agent.run()
    assert [len(ran["runs_ns"]) for ran in (first, second, third)] == [3, 7, 5]
    assert first["ended_ns"] <= second["began_ns"] < second["ended_ns"] < third["began_ns"]
    assert 0 < sum(second["runs_ns"]) <= second["ended_ns"] - second["began_ns"]
    assert agent.report()["peak_memory_mb"] > 0
    assert agent.process.read_line(0.2) is None, "it stays, so that its CPU time can be read"


def test_max_runs_beats_min_time(agent, path):
    agent.prepare(models.external_data(path))
    assert len(agent.samples(min_runs=1, max_runs=4, min_time_s=3600)) == 4


def test_a_block_lasts_for_its_time_and_a_gap_thins_it(agent, path):
    agent.prepare(models.tiny(path))
    block = {"min_runs": 1, "max_runs": 10**6, "min_time_s": 0.1}
    whole, thinned = agent.run(block, block | {"gap_s": 0.01}), agent.answer()
    whole_ns, thinned_ns = (ran["ended_ns"] - ran["began_ns"] for ran in (whole, thinned))
    assert min(whole_ns, thinned_ns) >= 1e8
    assert 1 <= len(thinned["runs_ns"]) <= 1 + thinned_ns / 1e7


def test_only_a_marked_block_is_announced(agent, path):
    agent.prepare(models.tiny(path))
    events = [agent.run(BLOCK, BLOCK | {"marked": True}), *(agent.answer() for _ in range(3))]
    assert [event["event"] for event in events] == ["began", "ended", "ran", "ran"]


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
    message = agent.failure(agent.run())
    assert "idx=77" in message
    assert not CPLUSPLUS.search(message)


def test_a_cold_start_times_the_binding(agent, path):
    agent.load(models.tiny(path), cold=True)
    assert agent.bind(("x", "float32", [1, 4], bytes(4)))["bind_ms"] > 0


def test_a_wrong_shape_names_the_input(agent, path):
    agent.load(models.tiny(path))
    event = agent.bind(("x", "float32", [1, 5], bytes(4)))
    message = agent.failure(agent.run() if event["event"] == "ready" else event)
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
    assert agent.failure(agent.run())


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
    launched_by_a_big_process.run()
    small_mb = launched_by_a_big_process.report()["peak_memory_mb"]
    agent.prepare(models.tiny(path, shape=[8, 2**20]))
    assert 5 < small_mb < 250
    agent.run()
    assert agent.report()["peak_memory_mb"] > small_mb + 55  # 32 MB in and 32 MB out


def test_it_exits_mid_inference_when_its_input_closes(agent, path):
    agent.prepare(models.hanging(path))
    running = psutil.Process(agent.process.pid)
    idle_s = running.cpu_times().user
    agent.send("run", blocks=[BLOCK])
    eventually(lambda: running.cpu_times().user > idle_s + 0.05, what="the inference to start")
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), agent.process._stdin, inheritable=False)
    assert agent.process.read_line(10) == b""


@pytest.mark.skipif(sys.platform != "linux", reason="affinity needs Linux")
def test_the_default_threads_are_recorded_and_keep_to_the_cores_allowed(start, request, agent, path):
    assert agent.load(models.tiny(path))["environment"]["threads"] == default_threads()
    confined = start(request.node.callspec.params["agent"])
    os.sched_setaffinity(confined.process.pid, {max(os.sched_getaffinity(0))})
    assert confined.load(path)["environment"]["threads"] == 1
