import contextlib
import sys
from pathlib import Path

import pytest

from benchfleet_worker.runtimes.registry import runtime_named
from benchfleet_worker.transports.base import Command
from benchfleet_worker.transports.local import LocalTransport
from tests.agents.driver import Agent


@pytest.fixture(scope="package")
def transport():
    with contextlib.closing(LocalTransport()) as transport:
        yield transport


@pytest.fixture(scope="package")
def native(transport, tmp_path_factory):
    """The native agent's program and runtime library for this host."""
    from benchfleet_worker.native.build import AGENT_FILE, agent_bundle
    from benchfleet_worker.native.onnxruntime_library import LIBRARY_FILE, library_bundle

    if sys.platform != "linux":
        pytest.skip("the native agent runs on Linux and Android")
    home = tmp_path_factory.mktemp("native")
    program = Path(agent_bundle(transport.platform, home).folder, AGENT_FILE)
    return str(program), str(library_bundle(transport.platform, home, None).folder / LIBRARY_FILE)


@pytest.fixture
def start(request, transport):
    """Starts an agent of a kind: forked, spawned or native."""
    with contextlib.ExitStack() as running:

        def start(kind="forked", env=None):
            always = {}
            if kind == "forked":
                process = transport.fork_agent(
                    "onnxruntime", env or {}, start=runtime_named("onnxruntime").start_variables
                )
            elif kind == "spawned":
                argv = [sys.executable, "-m", "benchfleet_agents", "onnxruntime"]
                process = transport.launch(
                    Command(argv, runtime_named("onnxruntime").start_variables | (env or {}))
                )
            else:
                program, always["library"] = request.getfixturevalue("native")
                process = transport.launch(Command([program], env or {}))
            running.callback(process.kill)
            return Agent(process, **always)

        yield start


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.onnx"
