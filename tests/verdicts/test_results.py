import json

import pytest

from benchfleet.analysis.verdicts import judged
from benchfleet_contract.conditions import RunConditions
from benchfleet_contract.transfer import Entry
from tests.support import models
from tests.support.bench import case, device
from tests.support.bench_client import client_of
from tests.support.shell import Shell
from tests.verdicts.test_rules import samples

DRIFTING = samples(30, lambda at: 1 + 0.3 * at)

# It sleeps ever longer, which no load on the machine can hide. By even steps, as a drifting run is extended.
SLOWING = """
import itertools, os, time

def slowing():
    print(os.getpid(), file=open({pids!r}, "a"), flush=True)
    calls = itertools.count(1)
    return lambda: time.sleep(0.006 * next(calls))
"""


def test_a_pasted_report_with_samples_is_judged(bench, tmp_path):
    def run(backend, times):
        lines = [f"inference time #{number}: {ms:.3f}ms" for number, ms in enumerate(times, 1)]
        head = ["A benchmark using ONNX.js v0.1.7", f"ONNX.js backend: {backend}", "loading './tiny.onnx'"]
        return "\n".join([*head, *lines, f"average inference time: {sum(times) / len(times):.3f}ms", ""])

    (tmp_path / "page.txt").write_text(run("wasm", DRIFTING) + run("webgl", samples(30)))
    client = client_of(bench)
    client.import_file(tmp_path / "page.txt")
    judged = {each.backend: (each.validity, each.warnings) for each in client.results()}
    assert judged == {"wasm": ("suspect", ["drift"]), "webgl": ("valid", [])}


def test_measured_results_are_judged_and_other_caveats_condemn_none(bench):
    bench.beat(device("phone"))
    for times in (DRIFTING, samples(30)):
        bench.submit(case(devices=["phone"]))
        bench.run_all(samples_ms=times, caveats=[{"code": "cpu_fallback", "message": "Some nodes."}])
    assert [(each["validity"], each["warnings"]) for each in bench.get("/results")] == [
        ("valid", ["cpu_fallback"]),
        ("suspect", ["cpu_fallback", "drift"]),
    ]


@pytest.mark.parametrize(
    ("times", "codes", "validity"),
    [
        ([5.0], [], "unknown"),
        ([5.0, 5.1], [], "unknown"),
        ([5.0, 9.0, 5.1], [], "unknown"),
        ([5.0, 5.2, 5.1], [], "valid"),
        (samples(30), ["temperature_unknown"], "unknown"),
        (samples(30), ["placement_unknown"], "unknown"),
        (DRIFTING, ["temperature_unknown"], "suspect"),
    ],
)
def test_what_could_not_be_checked_is_unknown(bench, times, codes, validity):
    bench.beat(device("phone"))
    bench.submit(case(devices=["phone"]))
    bench.run_all(samples_ms=times, caveats=[{"code": code, "message": "No sensor."} for code in codes])
    assert [each["validity"] for each in bench.get("/results")] == [validity]


def test_without_samples_only_conditions_judge_and_a_given_verdict_stands():
    def verdict(**fields):
        return judged(Entry(id="1", name="m", source="csv", **fields)).validity

    assert verdict(mean_ms=3) == verdict(conditions=RunConditions()) == "unknown"
    assert verdict(conditions=RunConditions(gave_up=["throttling"])) == "suspect"
    assert verdict(samples_ms=DRIFTING) == "suspect"
    assert verdict(samples_ms=DRIFTING, validity="valid") == "valid"


def test_a_suspect_run_is_repeated_and_explained(tmp_path):
    shell, pids = Shell(tmp_path), tmp_path / "pids"
    (tmp_path / "bench.py").write_text(SLOWING.format(pids=str(pids)))
    out, err = shell("run bench.py:slowing --warmup 0 --min-time 0.5 --max-repeats 1")
    assert out.count("suspect") == 1 and "after 2 tries" in err and "drift: It slowed by" in err
    assert len(set(pids.read_text().split())) == 2
    tries = shell.json("results --every-try --samples")
    assert [(each["final"], each["validity"]) for each in tries] == [(True, "suspect"), (False, "suspect")]


def test_a_sustained_run_of_a_fast_model_gives_two_series(tmp_path):
    model = models.tiny(tmp_path / "tiny.onnx")
    burst, steady = json.loads(Shell(tmp_path)(f"run {model} --sustained 1s --format json")[0])
    assert [each["params"]["sustained_phase"] for each in (burst, steady)] == ["burst", "steady"]
    assert burst["series"] != steady["series"] and burst["params"]["sustained"] == 1
