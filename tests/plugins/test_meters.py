"""Meters from another package, through the installed command."""

import pytest

from tests.support import models
from tests.support.shell import Shell

FILES = {
    "site/acme-1.dist-info/METADATA": "Name: acme\nVersion: 1\n",
    "site/acme-1.dist-info/entry_points.txt": """
[benchfleet.meters]
watch = acme:Watch
jammed = acme:Jammed
""",
    "site/acme.py": """
import time
from benchfleet_contract.metrics import Metric
from benchfleet_worker.meters import Meter

class Watch(Meter):
    def start(self):
        self.began = time.time()
    def stop(self):
        self.ended = time.time()
    def read(self, calls):
        seconds = Metric(unit="s")
        counted = Metric(unit=self.options["unit"]).of(calls)
        return {"calls": counted, "began": seconds.of(self.began), "ended": seconds.of(self.ended)}

class Jammed(Watch):
    def stop(self):
        raise OSError("no such port")
""",
    "nap.py": """
import time
def f():
    started = []
    def call():
        started.append(time.time())
        time.sleep(0.5 if len(started) == 1 else 0.01)
        return {"warmed": started[0] + 0.5}
    return call
""",
}


@pytest.fixture
def run(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    models.tiny(tmp_path / "m.onnx")
    shell = Shell(tmp_path, PYTHONPATH=str(tmp_path / "site"))
    (tmp_path / "home").mkdir()

    def run(line, meters):
        (tmp_path / "home/worker.yaml").write_text(f"devices: {{cpu: {{meter: {meters}}}}}")
        [result] = shell.json(f"run {line}")
        return result, {name: each["value"] for name, each in result["metrics"].items()}

    return run


def test_a_meter_brackets_the_samples_alone(run):
    _, values = run("nap.py:f --iterations 7 --metrics warmed", "{watch: {unit: calls}}")
    assert values["calls"] == 7 and values["warmed"] < values["began"] < values["ended"]


def test_a_meter_that_fails_costs_only_its_own_metrics(run):
    result, values = run("m.onnx --iterations 5", "{jammed: {}, absent: {}, watch: {unit: calls}}")
    notes = " ".join(each["message"] for each in result["caveats"] if each["code"] == "metric_missing")
    assert values["calls"] == 5 and "no such port" in notes and "absent" in notes

    result, values = run("m.onnx --iterations 5", "{watch: {unit: furlongs}}")
    assert "calls" not in values and "began" in values
    assert result["iterations"] == 5 and "metric_missing" in result["warnings"]
