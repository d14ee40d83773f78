"""Commands that share a home: with `serve`, and with each other."""

import json
import stat
from itertools import groupby

from tests.support import models
from tests.support.lab import Lab
from tests.support.parts import eventually, free_port
from tests.support.shell import Shell


def test_commands_find_the_serve_on_their_home_and_do_without_once_it_is_killed(tmp_path):
    with Lab(tmp_path) as lab:
        models.tiny(lab.host.folder / "m.onnx")
        sweep = lab.host("submit m.onnx --iterations 2")[0].strip()
        assert lab.client.wait(sweep).counts["succeeded"] == 1
        assert stat.S_IMODE((lab.host.folder / "home/server.json").stat().st_mode) == 0o600
        assert "already" in lab.host(f"serve --port {free_port()}", status=1)[1]
        lab.coordinator.kill()
        lab.coordinator.wait()
        assert [result["sweep"] for result in lab.host.json("results")] == [sweep]


def test_serve_refuses_a_broker_that_is_not_there(tmp_path):
    broker = f"redis://:hunter2@127.0.0.1:{free_port()}/0"
    _, err = Shell(tmp_path)("serve --port 0", status=1, BENCHFLEET_BROKER_URL=broker)
    assert "BENCHFLEET_BROKER_URL" in err and "hunter2" not in err


def test_two_runs_take_turns_and_leave_other_sweeps_alone(tmp_path):
    shell = Shell(tmp_path)
    models.tiny(tmp_path / "m.onnx")
    left_queued = shell("submit m.onnx")[0].strip()
    shell("devices drain " + shell.json("devices")[0]["name"])
    runs = [shell.start("run m.onnx --seed 1,2,3 --iterations 1 --cooldown 0.3 --format json") for _ in "ab"]
    eventually(lambda: len(shell.json("jobs")) == 7)
    shell("devices resume " + shell.json("devices")[0]["name"])
    assert [len(json.loads(run.communicate()[0])) for run in runs] == [3, 3]

    turns = [sweep for sweep, _ in groupby(result["sweep"] for result in shell.json("results"))]
    assert len(turns) == 6
    [job] = shell.json(f"jobs --sweep {left_queued}")
    assert job["state"] == "queued" and f"benchfleet wait {left_queued}" in job["waiting_for"]
