"""A plug-in that has been removed, or doesn't work, costs only its own jobs."""

import shutil

import pytest

from tests.support import models
from tests.support.shell import Shell

QUICK = "--iterations 2 --warmup 0 --max-repeats 0"
FILES = {
    "acme-1.dist-info/METADATA": "Name: acme\nVersion: 1\n",
    "acme-1.dist-info/entry_points.txt": """
[benchfleet.runtimes]
nap = acme:NAP
half = acme:HALF
rotten = acme_rotten:SPEC
""",
    "acme_rotten.py": "import no_such_library",
    "acme.py": """
from benchfleet_contract.runtimes import Option, RuntimeSpec

DEPTH = Option("depth", int, "How deep.", key="depth")
NAP = RuntimeSpec(name="nap", worker="acme_worker:Nap", file_types=(".nap",), options=(DEPTH,))
HALF = RuntimeSpec(name="half", worker="acme_rotten:Half", file_types=(".half",))
""",
    "acme_worker.py": """
from pathlib import Path
from benchfleet_worker.runtimes.base import Runtime

class Nap(Runtime):
    agent = Path(__file__).with_name("acme_agent")
""",
    "acme_agent/__init__.py": "from .model import Model as load",
    "acme_agent/model.py": """
import time
from benchfleet_agents.runtimes.base import Workload

class Model:
    def __init__(self, request):
        self.describe = lambda: {"environment": request["options"]}

    def bind(self, inputs):
        return Workload(lambda: time.sleep(0.001))
""",
}


@pytest.fixture
def shell(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "site" / name).write_text(text)
    for name in ("a.nap", "a.half"):
        (tmp_path / name).write_text("model")
    return Shell(tmp_path, PYTHONPATH=str(tmp_path / "site"))


def test_a_broken_one_is_named_and_stops_nothing_else(shell):
    models.tiny(shell.folder / "m.onnx")
    assert "rotten" in shell(f"run m.onnx {QUICK}")[1]
    assert shell("run a.half", 2)[1].count("half is broken") == 2  # As a warning, and as the refusal.
    assert "no_such_library" in shell("run m.onnx --runtime rotten", 1)[1].splitlines()[-1]
    listed = {row["name"]: row for row in shell.json("runtimes")}
    assert [listed[name]["available"] for name in ("nap", "half", "rotten")] == [True, False, False]
    assert [listed[name]["installed"] for name in ("nap", "half", "browser")] == [True, False, False]
    assert (listed["nap"]["options"], "acme" in listed["rotten"]["problem"]) == (["depth"], True)
    assert {row["check"] for row in shell.json("doctor", 1) if row["status"] == "broken"} >= {
        "half",
        "rotten",
    }


def test_removing_one_hides_nothing(shell):
    [result] = shell.json(f"run a.nap --depth 2 {QUICK}")
    assert result["params"] == {"depth": 2} and result["environment"]["depth"] == 2
    (shell.folder / "s.yaml").write_text("{model: a.nap, options: {depth: 3}}")
    shell("schedule add s.yaml --name naps --cron '0 3 * * *'")
    shell("submit s.yaml")
    shutil.rmtree(shell.folder / "site")

    assert [each["id"] for each in shell.json("results --runtime nap")] == [result["id"]]
    assert sorted(job["params"]["depth"] for job in shell.json("jobs")) == [2, 3]
    assert [each["name"] for each in shell.json("schedule list")] == ["naps"]
    shell(f"report {result['sweep']} --output report.html")
    assert "unknown runtime 'nap'" in shell("schedule run naps", 2)[1]
