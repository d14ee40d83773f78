import contextlib
import subprocess
import sys

import pytest

from benchfleet_worker.native.build import AGENT_FILE, agent_bundle
from benchfleet_worker.native.onnxruntime_library import LIBRARY_FILE, library_bundle
from benchfleet_worker.transports.base import Command
from benchfleet_worker.transports.local import LocalTransport
from tests.agents.driver import Agent


@pytest.fixture(scope="package")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="package")
def shared_library(tmp_path_factory):
    """Builds a small library for an architecture that needs the C library of that name."""
    folder = tmp_path_factory.mktemp("libraries")

    def zig(*arguments):
        subprocess.run([sys.executable, "-m", "ziglang", *arguments], cwd=folder, check=True)

    def build(arch, libc):
        path = folder / f"{arch}-{libc}.so"
        if not path.exists():
            (folder / "source.c").write_text("int answer(void) { return 42; }")
            zig("cc", "-target", f"{arch}-linux-musl", "-O1", "-fPIC", "-c", "source.c", "-o", "source.o")
            zig("ld.lld", "-shared", f"--soname={libc}", "source.o", "-o", libc)
            zig("ld.lld", "-shared", "source.o", libc, "-o", path.name)
        return path

    return build


@pytest.fixture
def transport():
    if sys.platform != "linux":
        pytest.skip("the native agent runs on Linux and Android")
    with contextlib.closing(LocalTransport()) as transport:
        yield transport


@pytest.fixture
def program(transport, home):
    return str(agent_bundle(transport.platform, home).folder / AGENT_FILE)


@pytest.fixture
def library(transport, home):
    return str(library_bundle(transport.platform, home, None).folder / LIBRARY_FILE)


@pytest.fixture
def start(transport, program, library):
    with contextlib.ExitStack() as running:

        def start(env=None, library=library):
            process = transport.launch(Command([program], env or {}))
            running.callback(process.kill)
            return Agent(process, library=str(library))

        yield start


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.onnx"
