import shutil
from datetime import UTC, datetime, timedelta

from benchfleet.store import schedules
from benchfleet.store.database import Database
from benchfleet.sweeps.request import build_request
from tests.support import models
from tests.support.lab import Lab
from tests.support.parts import ROOT, eventually


def make_due(home):
    database = Database(None, home)
    with database.write() as tx:
        just_now = datetime.now(UTC) - timedelta(seconds=1)
        schedules.change(tx, schedules.get(tx, "nightly").id, next_due_at=just_now)
    database.close()


def test_serve_fires_a_real_sweep_with_tonights_builds(tmp_path, web):
    builds = tmp_path / "builds"
    for number in (1, 2):
        (builds / str(number)).mkdir(parents=True)
        models.tiny(builds / f"{number}/built.onnx", offset=number)
    (builds / "latest").symlink_to("1")
    with Lab(tmp_path, BENCHFLEET_MODEL_FOLDERS=str(builds)) as lab:
        shutil.copy(builds / "1/built.onnx", lab.user.folder / "copied.onnx")
        sources = f"[copied.onnx, {builds}/latest/built.onnx, '{web.url}/fetched.onnx']"
        (lab.user.folder / "nightly.yaml").write_text(f"iterations: 3\nbenchmarks: {sources}")
        (added,) = lab.user.json("schedule add nightly.yaml --cron @yearly")
        assert added["next_run"].endswith("-01-01T00:00:00Z")

        shutil.copy(builds / "2/built.onnx", lab.user.folder / "copied.onnx")
        (builds / "latest").unlink()
        (builds / "latest").symlink_to("2")
        web.files["/fetched.onnx"] = (builds / "2/built.onnx").read_bytes()
        make_due(lab.host.folder / "home")
        eventually(lambda: lab.client.firings("nightly"), what="the firing")
        (firing,) = lab.client.firings("nightly")
        lab.client.wait(firing.sweep)
        copied, built, fetched = lab.client.results(sweep=firing.sweep)
        assert copied.model_sha256 != built.model_sha256 == fetched.model_sha256
        assert built.labels == {"schedule": "nightly"}

        lab.user("schedule update nightly.yaml")
        sweep = lab.client.wait(lab.user("schedule run nightly")[0].strip())
        assert [each.model_sha256 for each in lab.client.results(sweep=sweep.id)] == [built.model_sha256] * 3


def test_the_example_reads():
    request = build_request(str(ROOT / "examples/nightly.yaml"), {}, [str(ROOT / "examples/models")])
    assert (request.name, len(request.cases)) == ("nightly", 2)
