"""Schedules on their way through an export."""

import io

import pytest

from benchfleet_contract.errors import InputError
from tests.schedules.nights import add, live
from tests.support.bench import Bench, case, device
from tests.support.bench_client import client_of

CODE = {"runtime": "command", "model": {"source": "device:true", "entry": "true"}}


@pytest.fixture
def new_lab(tmp_path):
    with Bench(None, tmp_path / "new") as bench:
        yield bench


def exported(lab):
    text = io.StringIO()
    client_of(lab).export(text)
    return text.getvalue().encode()


def test_a_schedule_arrives_once_and_paused_as_its_submitters(lab, new_lab):
    add(lab, case(), secret=lab.secret("ann", "submit"))
    new_lab.secret("ann", "submit")
    new_lab.beat(device("host", "cpu"))
    client = client_of(new_lab)
    assert len(client.import_file(io.BytesIO(exported(lab))).notes) == 1
    [old], [new] = client_of(lab).schedules(), client.schedules()
    assert new == old.model_copy(update={"state": "paused", "next_run": None})
    client.resume_schedule(new.name)
    assert not client.import_file(io.BytesIO(exported(lab))).notes
    assert [each.state for each in client.schedules()] == ["active"]
    assert client.run_schedule(new.name).submitter == "ann"


def test_no_secret_leaves_and_nobody_gains_a_right(lab, new_lab):
    offers = [{"runtime": "command", "backend": None}, {"runtime": "onnxruntime", "backend": "cpu"}]
    lab.beat(device("host", "cpu", offers=offers), runs_code_of="anyone")
    add(lab, live("https://models.example/m.onnx?signature=hunter2"), name="signed")
    add(lab, case(**CODE, env={"API_KEY": "hunter2"}), name="variable")
    add(lab, case(**CODE, args=["--password", "hunter2"]), name="argument")
    add(lab, case(**CODE, args=["--max-tokens", "5"]), name="anns", secret=lab.secret("ann", "submit"))
    export = exported(lab)
    assert b"hunter2" not in export
    assert b"--max-tokens" in export
    assert lab.call("GET", "/export/schedules", lab.secret("eve", "read")).json() == []
    for carried in lab.get("/export/schedules"):
        new_lab.call("POST", "/imports/schedule", new_lab.secret("bob", "submit"), json=carried)
    client = client_of(new_lab)
    assert client.schedules() == []
    client.import_file(io.BytesIO(export))
    for name in ("signed", "variable", "argument", "anns"):
        for start in (client.resume_schedule, client.run_schedule):
            with pytest.raises(InputError, match="schedule update"):
                start(name)
