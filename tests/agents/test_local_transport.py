import contextlib
import os
import signal
import subprocess
import sys
import threading
import venv
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from benchfleet_contract.limits import MAX_LOG_CHARS
from benchfleet_worker.faults import LabFault, Stopped
from benchfleet_worker.runtimes.registry import runtime_named
from benchfleet_worker.transports.base import Command
from benchfleet_worker.transports.local import LocalTransport
from tests.agents.driver import Agent
from tests.support import models
from tests.support.parts import eventually


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def own_transport():
    with contextlib.closing(LocalTransport()) as transport:
        yield transport


def test_the_log_keeps_its_end_and_the_status_is_real(transport):
    script = f"import sys; sys.stderr.write('x' * {4 * MAX_LOG_CHARS} + 'end'); print(input()); sys.exit(7)"
    process = transport.launch(Command([sys.executable, "-c", script]))
    assert process.read_line(0.01) is None
    process.write(b"hello\n")
    assert [process.read_line(30) for _ in range(3)] == [b"hello\n", b"", b""]
    assert process.exit_status() == 7
    process.write(b"too late\n")
    process.kill()
    assert len(process.stderr()) == MAX_LOG_CHARS
    assert process.stderr().endswith("end")


def test_kill_ends_the_group_and_unblocks_a_writer(transport):
    process = transport.launch(Command(["sh", "-c", "sleep 600 & echo $!; wait"]))
    grandchild = int(process.read_line(30))
    writer = threading.Thread(target=process.write, args=[bytes(2**24)])
    writer.start()
    process.kill()
    writer.join(10)
    assert not writer.is_alive()
    assert process.exit_status() == -signal.SIGKILL
    eventually(lambda: gone(grandchild))


def test_a_missing_program_is_a_fault_of_the_lab(transport, tmp_path):
    with pytest.raises(LabFault, match="absent"):
        transport.launch(Command([str(tmp_path / "absent")]))


def test_a_forked_agent_has_its_own_session_and_reports_its_signal(start):
    process = start().process
    assert os.getsid(process.pid) == process.pid
    os.kill(process.pid, signal.SIGTERM)
    assert process.read_line(30) == b""
    assert process.exit_status() == -signal.SIGTERM


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_warm_parent_has_the_runtime_but_no_threads_and_no_gpu(start, path):
    agent = start()
    agent.load(models.tiny(path), "cuda")
    parent = psutil.Process(start().process.pid).parent()
    libraries = " ".join(os.path.split(mapped.path)[1] for mapped in parent.memory_maps())
    assert "onnxruntime_pybind11_state" in libraries
    assert "cuda" not in libraries
    assert parent.num_threads() == 1


def test_agents_fork_at_once_and_leak_nothing(transport, start, path):
    models.tiny(path)
    parent = psutil.Process(start().process.pid).parent()
    before = psutil.Process().num_fds(), parent.num_fds()

    def measure(count):
        agent = Agent(
            transport.fork_agent("onnxruntime", {}, start=runtime_named("onnxruntime").start_variables)
        )
        agent.prepare(path)
        samples = agent.samples(min_runs=count, max_runs=count)
        agent.process.kill()
        return len(samples)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(measure, range(1, 13))) == list(range(1, 13))
    eventually(lambda: psutil.Process().num_fds() <= before[0] and parent.num_fds() <= before[1], 10)


def test_a_dead_warm_parent_is_replaced_and_its_agent_finishes(own_transport, path):
    orphan = Agent(
        own_transport.fork_agent("onnxruntime", {}, start=runtime_named("onnxruntime").start_variables)
    )
    psutil.Process(orphan.process.pid).parent().kill()
    for agent in (
        Agent(
            own_transport.fork_agent("onnxruntime", {}, start=runtime_named("onnxruntime").start_variables)
        ),
        orphan,
    ):
        agent.prepare(models.tiny(path))
        assert len(agent.samples()) == 5
        agent.process.kill()
    assert orphan.process.exit_status() is None


def test_close_ends_everything(own_transport):
    process = own_transport.fork_agent("onnxruntime", {}, start=runtime_named("onnxruntime").start_variables)
    parent = psutil.Process(process.pid).ppid()
    own_transport.close()
    assert gone(parent)
    assert gone(process.pid)
    process.kill()
    with pytest.raises(Stopped):
        own_transport.fork_agent("onnxruntime", {}, start=runtime_named("onnxruntime").start_variables)


def test_even_a_frozen_agent_dies_with_a_killed_worker():
    script = (
        "from benchfleet_worker.runtimes.registry import runtime_named\n"
        "from benchfleet_worker.transports.local import LocalTransport\n"
        "transport = LocalTransport()\n"
        "start = runtime_named('onnxruntime').start_variables\n"
        "print(transport.fork_agent('onnxruntime', {}, start=start).pid, flush=True); input()"
    )
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", script], stdin=pipe, stdout=pipe) as worker:
        agent = psutil.Process(int(worker.stdout.readline()))
        parent = agent.ppid()
        agent.suspend()
        worker.kill()
    eventually(lambda: gone(agent.pid) and gone(parent), 20)


def test_another_interpreter_sees_none_of_our_packages(own_transport, tmp_path, monkeypatch):
    venv.create(tmp_path / "bare", symlinks=True)
    (tmp_path / "onnxruntime.py").write_text("raise SystemExit('imported from the working directory')")
    monkeypatch.chdir(tmp_path)
    agent = Agent(
        own_transport.fork_agent(
            "onnxruntime",
            {},
            str(tmp_path / "bare/bin/python"),
            start=runtime_named("onnxruntime").start_variables,
        )
    )
    assert "No module named 'onnxruntime'" in agent.failure(agent.answer())
    agent.process.kill()


def test_an_interpreter_that_cannot_start_says_why(own_transport, tmp_path):
    python = tmp_path / "python"
    python.write_text("#!/bin/sh\necho broken install >&2; exit 1\n")
    python.chmod(0o755)
    with pytest.raises(LabFault, match="broken install"):
        own_transport.fork_agent(
            "onnxruntime", {}, str(python), start=runtime_named("onnxruntime").start_variables
        )


def test_what_a_runtime_prints_goes_to_the_log(transport):
    script = (
        "import os; from benchfleet_agents.protocol import Link\n"
        "link = Link(); print('from Python'); os.write(1, b'from C'); link.send('ready')\n"
        "link.receive('measure')"
    )
    process = transport.launch(Command([sys.executable, "-c", script]))
    assert process.read_line(30) == b'{"event": "ready"}\n'
    process.kill()
    assert process.stderr() == "from Python\nfrom C"
