"""Names that would be code in a shell, and output without end."""

import threading
import tracemalloc
from contextlib import closing

import pytest

from benchfleet_contract.artifacts import Artifact, ArtifactFile
from benchfleet_contract.limits import MAX_LOG_CHARS
from benchfleet_worker.attempts.agent import Agent
from benchfleet_worker.faults import JobFault
from benchfleet_worker.programs.supervisor import Program, Supervisor
from benchfleet_worker.storage.cache import ArtifactCache
from benchfleet_worker.transports.adb.transport import AdbTransport
from benchfleet_worker.transports.base import Command, Platform
from benchfleet_worker.transports.local import LocalTransport
from benchfleet_worker.transports.turns import Turn, during
from tests.android.conftest import phone, rig  # noqa: F401
from tests.android.links import bundle_of, shell_of
from tests.ssh.conftest import connect, sshd  # noqa: F401

MARK = "touch marker"
NAMES = [
    f"$({MARK})",
    f"`{MARK}`",
    f"'; {MARK}; '",
    f'"; {MARK}; "',
    f"a\n{MARK}\n",
    f"x[$({MARK})]",
    "-rf",
    "--",
    "*",
    "a=b",
    "模型 é %s",
]


@pytest.fixture
def on_host():
    return LocalTransport()


@pytest.fixture
def on_phone(phone):  # noqa: F811
    return AdbTransport(shell_of(phone), Platform("android", "x86_64"), 2**30)


@pytest.fixture
def on_board(connect):  # noqa: F811
    return connect(cache_folder=NAMES[0]).cpu.transport


@pytest.mark.parametrize("device", ["on_phone", "on_board"])
def test_files_arguments_and_variables_stay_text(device, request, tmp_path):
    transport, stop = request.getfixturevalue(device), threading.Event()
    tool = f"-a=$({MARK})"
    script = b'#!/bin/sh\nfor name; do cat "./$name"; done'
    files = {name: f"<{name}>".encode() for name in NAMES} | {tool: script, f"`{MARK}`.d/a.so": b""}
    # mksh would do arithmetic on the first two, and the last is also a variable of the supervisor's.
    variables = dict.fromkeys(["COLUMNS", "RANDOM", "program"], f"x[$({MARK})]")

    def printed(path, args, env, folder):
        program = Program(path, args, env, folder, "./work" if device == "on_phone" else "~/work", 60)
        with closing(Supervisor(transport, program, {}, stop)) as supervisor:
            supervisor.prepare()
            assert supervisor.run() == "0"
            assert not list(tmp_path.rglob("marker"))
            return supervisor.collect()[0]

    with during(Turn(dict.fromkeys(NAMES, "exclusive"))):
        [folder] = transport.stage([bundle_of(tmp_path, files)], stop, print)
        assert printed(f"./{tool}", NAMES, {}, folder) == "".join(f"<{name}>" for name in NAMES)
        assert printed("printenv", list(variables), variables, None).splitlines() == [*variables.values()]


def test_a_whole_job_on_a_phone_with_a_hostile_serial(rig, coordinator, start_worker, tmp_path):  # noqa: F811
    text = f"-'\"$({MARK})`{MARK}` *é"
    plugged = rig.plug(model=text, serial=text)
    start_worker(
        coordinator, kinds=["android"], runs_code_of="anyone", devices={"*": {"labels": {text: text}}}
    )
    (tmp_path / text).write_text('#!/bin/sh\nprintf %s "$1"')
    job = {"runtime": "command", "backend": None, "iterations": None, "cooldown": 0}
    outcome = coordinator.run(tmp_path / text, kind="android", args=["{p}"], params={"p": text}, **job)
    assert (outcome.error, outcome.output.stdout) == (None, text)
    assert list(plugged.cache.glob("turns/has.*")) and not list(tmp_path.rglob("marker"))


@pytest.mark.parametrize("name", ["../out", "/out", "a/../../out", "", "a\0", "é" * 200, "model/under"])
def test_the_worker_refuses_a_file_name_by_itself(tmp_path, name):
    files = [ArtifactFile.model_construct(name=each, sha256="0" * 64, size=1) for each in ("model", name)]
    artifact = Artifact.model_construct(source="/m", entry="model", files=tuple(files))
    holding = ArtifactCache(tmp_path / "cache", 2**30, print).holding([artifact], threading.Event(), print)
    with pytest.raises(JobFault, match=r"folder|255 bytes"), holding:
        pass
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("device", ["on_host", "on_phone", "on_board"])
def test_a_flood_of_output_costs_no_memory(device, request):
    transport, log = request.getfixturevalue(device), []
    flood = "head -c 20000000 /dev/zero"
    script = f"""{flood} >&2; {flood}; echo; echo end; echo '{{"event": "loaded"}}'; yes"""
    tracemalloc.start()
    try:
        with closing(
            Agent(lambda: transport.launch(Command(["sh", "-c", script])), 60, threading.Event(), log)
        ) as agent:
            agent.load({})
            threading.Event().wait(0.2)  # Nobody reads during a cool-down.
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < 12 * 2**20
    assert len("".join(log)) == MAX_LOG_CHARS
