"""What docs/design/agents.md promises of stages and streams, for each runtime that has them."""

import base64
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import psutil
import pytest

from benchfleet_worker.runtimes.registry import runtime_named
from benchfleet_worker.transports.base import Command
from tests.agents.driver import Agent
from tests.support import models, tflite
from tests.support.ncnn_library import ncnn_library
from tests.support.networks import network
from tests.support.parts import eventually, missing

KINDS = ["onnxruntime", "onnxruntime native", "ncnn", "ncnn native", "litert native", "openvino"]


def adding_one(runtime, folder):
    """y = x + 1, and the shape of both."""
    if runtime == "ncnn":  # Its channels are padded.
        return network(folder / "m.param", "Input in 0 1 x", "BinaryOp add 1 1 x y 0=0 1=1 2=1.0"), [2, 1, 3]
    if runtime != "litert":
        return models.tiny(folder / "m.onnx"), [1, 4]
    graph = tflite.Graph()
    operands = [graph.input("x", [1, 4]), graph.tensor("one", [1], data=[1])]
    graph.apply("ADD", operands, [graph.output("y", [1, 4])], "AddOptions")
    return tflite.save(folder / "m.tflite", graph), [1, 4]


@pytest.fixture(params=KINDS)
def subject(request, transport, tmp_path):
    runtime, _, is_native = request.param.partition(" ")
    if runtime == "openvino" and not find_spec("openvino"):
        missing("OpenVINO: pip install '.[openvino]'")
    model, shape = adding_one(runtime, tmp_path)
    always = {"runtime": runtime, "threads": 1}
    if is_native:
        program, always["library"] = request.getfixturevalue("native")
        if runtime == "ncnn":
            always["library"] = str(ncnn_library())
        elif runtime == "litert":
            always["library"] = str(Path(find_spec("ai_edge_litert").origin).with_name("libLiteRt.so"))
        process = transport.launch(Command([program]))
    else:
        process = transport.fork_agent(runtime, {}, start=runtime_named(runtime).start_variables)
    yield Agent(process, **always), model, shape
    process.kill()


def add_stage(subject, name, repeat, *sources, **settings):
    agent, model, shape = subject
    feeds = [{"input": "x", "stage": source, "output": "y"} for source in sources]
    stage = {"name": name, "repeat": repeat, "feeds": feeds}
    assert (loaded := agent.load(model, stage=stage, outputs=True, **settings))["event"] == "loaded", loaded
    assert agent.bind(("x", "float32", shape, np.arange(np.prod(shape), dtype="f").tobytes())) == {
        "event": "ready"
    }


def test_each_run_passes_outputs_on_and_every_stream_takes_part(subject):
    agent, _, shape = subject
    add_stage(subject, "a", 2, "a", streams=3)
    add_stage(subject, "b", 4, streams=3)
    add_stage(subject, "c", 5, "a", "c", streams=3)
    blocks = [agent.run({"min_runs": 30, "max_runs": 30}), agent.answer(), agent.answer()]
    assert 30 <= sum(len(ran["runs_ns"]) for ran in blocks) <= 33
    for ran in blocks:
        assert list(ran["parts_ns"]) == ["a", "b", "c"] and len(ran["starts_ns"]) == len(ran["runs_ns"]) > 0
        assert all(
            sum(parts) <= whole
            for whole, *parts in zip(ran["runs_ns"], *ran["parts_ns"].values(), strict=True)
        )
    agent.run({"min_runs": 1, "max_runs": 10**6, "min_time_s": 0.02}), agent.answer(), agent.answer()
    agent.send("outputs", max_bytes=1000)
    (y,) = agent.answer()["outputs"]
    assert y["shape"] == shape
    agent.send("outputs", max_bytes=1000, cut_to=12)
    assert agent.answer()["outputs"] == [y | {"data": y["data"][:16]}]
    assert list(np.frombuffer(base64.b64decode(y["data"]), "f")) == list(np.arange(np.prod(shape)) + 2 + 5)


def test_the_streams_processes_end_with_the_agent(start, path):
    agent = start("spawned")
    agent.prepare(models.tiny(path), streams=3, threads=1)
    streams = psutil.Process(agent.process.pid).children()
    agent.send("run", blocks=[{"min_runs": 1, "max_runs": 10**9, "min_time_s": 3600}])
    psutil.Process(agent.process.pid).kill()
    assert len(streams) == 2
    eventually(
        lambda: not any(each.is_running() and each.status() != "zombie" for each in streams), what="their end"
    )
