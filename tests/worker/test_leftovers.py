"""A worker that is killed, and the next job on its host."""

import signal
import subprocess
import sys
import threading
from contextlib import suppress

import psutil
import pytest

from benchfleet_worker.faults import Stopped
from benchfleet_worker.storage.claims import claimed

# Neither its program nor that one's child notices that the worker has gone.
WORKER = """
import pathlib, sys, threading
from benchfleet_worker.storage.claims import claimed
from benchfleet_worker.transports.base import Command
from benchfleet_worker.transports.pipes import spawn
with claimed(pathlib.Path(sys.argv[1]), {"gpu0": "exclusive"}, threading.Event(), print):
    script = "setsid sleep 300 & left=$!; env -i sleep 300 & echo $$ $left $!; wait"
    print(spawn(Command(["sh", "-c", script])).read_line(30).decode(), flush=True)
    input()
"""


def living(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def test_the_next_job_ends_a_dead_workers_programs_and_spares_a_live_ones(tmp_path):
    def next_job(device):
        return claimed(tmp_path, {device: "exclusive"}, threading.Event(), print)

    argv = [sys.executable, "-c", WORKER, tmp_path]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        programs = [psutil.Process(int(pid)) for pid in worker.stdout.readline().split()]
        try:
            with next_job("gpu1"):
                pass
            worker.kill()
            worker.wait()
            assert len(living(programs)) == 3
            with next_job("gpu0"):
                assert not living(programs)
        finally:
            for program in living(programs):
                program.kill()
    assert len(list(tmp_path.iterdir())) == 1


def test_a_job_waits_for_a_live_worker_and_overtakes_a_frozen_one(tmp_path, monkeypatch):
    argv, stop = [sys.executable, "-c", WORKER, tmp_path], threading.Event()
    with subprocess.Popen(
        argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as worker:
        programs = [psutil.Process(int(pid)) for pid in worker.stdout.readline().split()]
        try:
            with pytest.raises(Stopped), claimed(tmp_path, {"gpu0": "shared"}, stop, stop.set):
                pass
            assert len(living(programs)) == 3
            worker.send_signal(signal.SIGSTOP)
            monkeypatch.setattr("benchfleet_worker.storage.claims.FROZEN_AFTER_S", 0.05)
            with claimed(tmp_path, {"gpu0": "shared"}, threading.Event(), print):
                assert not living(programs)
        finally:
            worker.send_signal(signal.SIGCONT)
            for program in living(programs):
                program.kill()
        assert b"Overtaken" in worker.communicate(b"\n")[1]
