"""What docs/design/agents.md promises of every agent that runs ncnn."""

import os
import re
import sys
from pathlib import Path

import psutil
import pytest

from benchfleet_worker.runtimes.registry import runtime_named
from benchfleet_worker.transports.base import Command
from tests.agents.driver import BLOCK, Agent
from tests.support.ncnn_library import ncnn_library
from tests.support.networks import CONVOLUTION, INPUT, WEIGHTS, convolution_chain, network
from tests.support.parts import eventually

X = ("x", "float32", [3, 12, 16], bytes(4))


@pytest.fixture(params=["spawned", "forked", "native"])
def agent(request, transport):
    always = {}
    if request.param == "forked":
        process = transport.fork_agent("ncnn", {}, start=runtime_named("ncnn").start_variables)
    elif request.param == "spawned":
        process = transport.launch(
            Command(
                [sys.executable, "-m", "benchfleet_agents", "ncnn"], runtime_named("ncnn").start_variables
            )
        )
    else:
        always["library"] = str(ncnn_library())
        process = transport.launch(Command([request.getfixturevalue("native")[0]]))
    yield Agent(process, runtime="ncnn", **always)
    process.kill()


@pytest.fixture
def path(tmp_path):
    return tmp_path / 'ünï "cödé".param'


def test_a_measurement_from_load_to_exit(agent, path):
    (weights := path.with_suffix(".bin")).write_bytes(WEIGHTS)
    loaded = agent.load(network(path), weights=str(weights), threads=3, options={"use_packing_layout": False})
    assert loaded["inputs"] == [{"name": "x", "dtype": "float32", "shape": None}]
    assert loaded["load_ms"] > 0
    assert re.match(r"1\.0\.\d{8}", loaded["runtime_version"])
    assert loaded["environment"]["threads"] == 3
    assert loaded["environment"]["options"]["use_packing_layout"] is False
    assert agent.bind(X) == {"event": "ready"}
    assert len(agent.samples(min_runs=7, max_runs=7)) == 7


@pytest.mark.parametrize("content", [b"", WEIGHTS[:-4], WEIGHTS + bytes(4)], ids=["empty", "short", "long"])
def test_weights_that_do_not_fit(agent, path, content):
    (weights := path.with_suffix(".bin")).write_bytes(content)
    assert "network" in agent.failure(agent.load(network(path), weights=str(weights)))


def test_an_unknown_layer_is_named(agent, path):
    assert "Mystery" in agent.failure(agent.load(network(path, INPUT, "Mystery m 1 1 x y")))


def test_an_unknown_option_is_refused(agent, path):
    assert "use_tpyo" in agent.failure(agent.load(network(path), options={"use_tpyo": True}))


def test_the_last_output_is_computed_too_and_its_failure_is_named(agent, path):
    impossible = "Reshape r 1 1 z second 0=-1 1=100000"
    agent.load(network(path, INPUT, "Split s 1 2 x x1 z", CONVOLUTION.replace(" x ", " x1 "), impossible))
    event = agent.bind(X)
    assert "second" in agent.failure(agent.run() if event["event"] == "ready" else event)


def test_it_exits_while_measuring_when_its_input_closes(agent, path):
    agent.load(convolution_chain(path, 64, 16, 4), threads=1)
    agent.bind(("b0", "float32", [16, 64, 64], bytes(4)))
    running = psutil.Process(agent.process.pid)
    idle_s = running.cpu_times().user
    agent.send("run", blocks=[BLOCK | {"max_runs": 10**9, "min_time_s": 3600}])
    eventually(lambda: running.cpu_times().user > idle_s + 0.05, what="the inference to start")
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), agent.process._stdin, inheritable=False)
    assert agent.process.read_line(10) == b""
