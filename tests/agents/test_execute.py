"""`execute`, which both agents answer alike."""

import os
import sys
import threading
from contextlib import closing

import pytest

from benchfleet_agents.protocol import PROGRAMS
from benchfleet_worker.attempts.agent import Agent, Marks
from benchfleet_worker.faults import JobFault
from benchfleet_worker.transports.base import Command


@pytest.fixture
def log():
    return []


@pytest.fixture(params=["python", "native"])
def agent(request, transport, log):
    def launch():
        if request.param == "python":
            return transport.fork_agent(PROGRAMS, {})
        return transport.launch(Command([request.getfixturevalue("native")[0]]))

    with closing(Agent(launch, 60, threading.Event(), log)) as agent:
        yield agent


def shell(agent, script, marks=None, **settings):
    return agent.execute(["/bin/sh", "-c", script], marks, **settings)


def test_a_program_gets_its_settings_and_its_writes_are_stamped(agent):
    core = max(os.sched_getaffinity(0))
    script = 'echo "$A $LD_LIBRARY_PATH"; sleep 0.05; grep allowed_list /proc/self/status >&2; exit 3'
    exited = shell(agent, script, env={"A": "a'b"}, libraries="/own", affinity=[core])
    (first_ns, first), (second_ns, second) = exited.output[:2]
    assert first.startswith(b"a'b /own") and second.split()[1] == b"%d" % core
    assert second_ns - first_ns >= 50e6
    assert exited.status == 3

    crashed = shell(agent, "kill -SEGV $$")
    assert "SIGSEGV" in str(crashed.failure("tool"))


def test_a_program_that_times_out_leaves_its_output_in_the_log(agent, log):
    agent.allow(-59.5)
    with pytest.raises(JobFault, match="--timeout"):
        shell(agent, "echo loading; exec sleep 60")
    agent.close()
    assert "loading" in log[0]


def test_the_peak_memory_is_the_programs_own(agent):
    assert 100 < agent.execute([sys.executable, "-ISc", "b'x' * 100 * 2**20"]).peak_memory_mb < 130
    assert (shell(agent, ":").peak_memory_mb or 0) < 5


def test_marks_reach_the_meters_and_end_a_sustained_run(agent):
    heard = []
    agent.on_event = {name: lambda name=name: heard.append(name) for name in ("began", "ended")}
    shell(agent, "echo lap; echo go; echo lap", Marks("go", "lap", marked=True))
    exited = shell(
        agent, "echo go; while sleep 0.02; do echo lap; done", Marks("go", "lap", stop_after_s=0.1)
    )
    assert heard == ["began", "ended"]
    assert exited.status == 0
    assert exited.output[-2][0] < exited.output[0][0] + 100e6 <= exited.output[-1][0]
