import json

import pytest

from benchfleet.cli.ab_report import print_verdict
from benchfleet.cli.options import Format
from benchfleet.coordinator.attempts.paired import fault_in
from benchfleet.sweeps.pairs import paired_request, read_pairing
from benchfleet_contract.errors import InputError, NotFoundError
from benchfleet_contract.pairs import PairedVerdict, Pairing
from benchfleet_contract.profiles import OperatorTime
from benchfleet_contract.results import Measurement
from benchfleet_contract.sides import side_titles
from tests.pairs.test_interval import decide
from tests.support import models
from tests.support.bench import ARTIFACT, case, device
from tests.support.bench_client import client_of
from tests.support.shell import Shell


def comparison(metric="median_ms", **side_b):
    against = {"name": "m", "model": ARTIFACT, **side_b}
    return case(devices=["*"], any=True, threads=1, against=against, pairing={"metric": metric})


def run(side, ms, backend="cpu"):
    return {"side": side, "backend": backend, "runtime_version": "1", "samples_ms": [ms], "cooldown_s": 0}


def finish(bench, runs):
    (assignment,) = bench.start_all()
    bench.step(assignment["attempt"], "finish", status="succeeded", measurements=runs)


def test_the_verdict_is_stored_and_its_runs_stay_out_of_history(bench):
    bench.beat(device("phone"))
    sweep, client = bench.submit(comparison(threads=4)), client_of(bench)
    with pytest.raises(NotFoundError, match="its state is queued"):
        client.ab_verdict(f"{sweep}.1")
    finish(bench, [run("B", 2), run("A", 4), run("A", 8), run("B", 4)] * 4)

    found = client.ab_verdict(f"{sweep}.1")
    assert (found.verdict, found.ratio, found.pairs) == ("faster", pytest.approx(0.5), 8)
    assert (found.a, found.b, found.device) == ("m threads=1", "m threads=4", "phone")
    assert client.results() == client.history(name="m") == []
    kept = client.results(sweep=sweep, every_try=True, samples=True)
    assert [(each.params["threads"], each.samples_ms) for each in kept[:2]] == [(4, [2]), (1, [4])]
    assert [each.purpose for each in kept] == ["ab"] * 16


def test_side_b_counts_for_placement_code_uploads_and_the_backend_that_ran(bench):
    bench.beat(device("plain"), device("capable", backends=["cpu", "xnnpack"]))
    absent = ARTIFACT | {"files": [{"name": "m.onnx", "sha256": "0" * 64, "size": 1}]}
    for side_b, message in [
        ({"backend": "nnapi"}, "can't run onnxruntime on nnapi"),
        ({"runtime_library": ARTIFACT}, "--allow-code"),
        ({"model": absent}, "not been uploaded"),
    ]:
        with pytest.raises(InputError, match=message):
            bench.submit(comparison(**side_b))
    for runs, error in [
        ([run("A", 1), run("B", 1)], "Side B: xnnpack was asked for"),
        ([run(None, 1)], "no whole pairs"),
    ]:
        sweep = bench.submit(comparison(backend="xnnpack"))
        finish(bench, runs)
        (job,) = bench.jobs(sweep)
        assert (job["state"], job["device"]) == ("failed", "capable") and error in job["error"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.onnx", "b.onnx"):
        (tmp_path / name).touch()


@pytest.mark.parametrize(
    ("targets", "options", "titles"),
    [
        ("b.onnx a.onnx", {"threads": ["2"]}, ["b", "a"]),
        ("a.onnx a.onnx", {}, ["a", "a"]),
        ("a.onnx", {"threads": ["4,1"]}, ["a threads=4", "a threads=1"]),
        ("a.onnx", {"backend": ["cpu,webgpu"]}, ["a backend=cpu", "a backend=webgpu"]),
    ],
)
def test_the_sides_are_as_typed(folder, targets, options, titles):
    (placed,) = paired_request(targets.split(), options, Pairing()).cases
    assert placed.any and list(side_titles(placed.case).values()) == titles


@pytest.mark.parametrize(
    ("targets", "options", "message"),
    [
        ("", {}, "Give two models"),
        ("a.onnx", {}, "makes 1"),
        ("a.onnx", {"threads": ["1,2,4"]}, "makes 3"),
        ("a.onnx b.onnx", {"threads": ["1,2"]}, "makes 4"),
        ("a.onnx", {"priority": ["1,2"]}, "one job"),
        ("a.onnx", {"runtime": ["command,onnxruntime"]}, "another command"),
    ],
)
def test_anything_but_two_sides_is_refused(folder, targets, options, message):
    with pytest.raises(InputError, match=message):
        paired_request(targets.split(), options, Pairing())


def test_the_margin_never_hides_what_the_gate_should_catch():
    assert read_pairing(None, None, "2m", 1) == Pairing(margin_pct=1, gate_pct=1, max_time=120)
    with pytest.raises(InputError, match="above --fail-above"):
        read_pairing("10%", None, None, 5)
    with pytest.raises(InputError, match="--max-pairs"):
        read_pairing(None, 0, None, None)


def test_a_gate_with_too_few_pairs_to_trip_is_refused():
    assert (decide([2.0] * 6, 3), decide([2.0] * 7, 3)) == ("unsure", "slower")
    assert (read_pairing(None, 7, None, 5).max_pairs, read_pairing(None, 6, None, None).max_pairs) == (7, 6)
    with pytest.raises(InputError, match="could never trip"):
        read_pairing(None, 6, None, 5)


@pytest.mark.parametrize("output_format", list(Format))
def test_both_profiles_print_once_in_every_format(output_format, capsys):
    old, new = ([OperatorTime(name=name, op_type="Pow", provider="CPU", ms=1)] for name in ("kept", "added"))
    found = PairedVerdict(verdict="slower", ratio=2, low=1.5, high=3, pairs=7, profile_a=old, profile_b=new)
    print_verdict(found, output_format)
    out = capsys.readouterr().out
    assert (out.count("kept"), out.count("added")) == (1, 1)


def test_an_unsure_verdict_prints_in_every_format_and_passes_no_gate_that_it_is_past(capsys):
    found = PairedVerdict(verdict="unsure", ratio=2, low=None, high=None, pairs=3)
    assert (found.gate_at(5), found.gate_at(150)) == ("unsure", "pass")
    for output_format in Format:
        print_verdict(found, output_format)
        out, err = capsys.readouterr()
        assert "unsure" in out and "--max-pairs" in err


def test_a_much_slower_model_trips_the_gate_and_a_broken_one_is_named(tmp_path):
    models.tiny(tmp_path / "quick.onnx")
    models.matmul_chain(tmp_path / "slow.onnx", 256, 8)
    models.corrupt(tmp_path / "broken.onnx")
    shell, brief = Shell(tmp_path), "--threads 1 --warmup 1 --iterations 5"

    out, err = shell(f"ab quick.onnx slow.onnx {brief} --fail-above 5% --format json", 3)
    found = json.loads(out)
    assert (found["verdict"], found["pairs"]) == ("slower", 7)
    assert 1 < found["low"] <= found["ratio"] <= found["high"] and found["ratio"] > 5
    assert f"5% gate: B/A {found['ratio']:.3f}, {found['low']:.3f} to" in err

    out, err = shell(f"ab quick.onnx broken.onnx {brief}", 1)
    assert not out and "Side B (broken)" in err
    assert "Side B (broken)" in shell(f"ab quick.onnx broken.onnx {brief} --fail-above 5%", 3)[1]
    assert "Side A (broken)" in shell(f"ab broken.onnx quick.onnx {brief} --fail-above 5%", 4)[1]
    assert "--max-time" in shell(f"ab quick.onnx slow.onnx {brief} --max-time 0.01 --fail-above 5%", 4)[1]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("code", "of_a", "of_b", "gate"),
    [("hot", 0, 7, "pass"), ("hot", 0, 8, "unsure"), ("busy", 5, 8, "pass"), ("spent_input", 8, 8, "unsure")],
)
def test_only_a_fault_that_pairing_cannot_cancel_stops_a_gate(bench, code, of_a, of_b, gate):
    bench.beat(device("phone"))
    sweep, fault = bench.submit(comparison(threads=4)), {"caveats": [{"code": code, "message": "why"}]}
    counts = {"A": of_a, "B": of_b}
    finish(bench, [run(side, 4) | (fault if n < counts[side] else {}) for side in "AB" for n in range(8)])
    assert client_of(bench).ab_verdict(f"{sweep}.1").gate_at(5) == gate


def test_a_metric_must_be_known_and_both_sides_must_have_it(bench):
    bench.beat(device("phone"))
    with pytest.raises(InputError, match="nonsense"):
        bench.submit(comparison(metric="nonsense"))
    memory = comparison(metric="peak_memory_mb")
    hot = {"caveats": [{"code": "hot", "message": "45 C"}], "peak_memory_mb": 50}
    sweep = bench.submit(memory)
    finish(bench, [run("A", 4) | {"peak_memory_mb": 100}, run("B", 9) | hot] * 8)
    found = client_of(bench).ab_verdict(f"{sweep}.1")
    assert (found.verdict, found.ratio, found.gate_at(5)) == ("better", 0.5, "pass")

    sweep = bench.submit(memory)
    finish(bench, [run("A", 4) | hot, run("B", 4)])
    (job,) = bench.jobs(sweep)
    assert job["state"] == "failed" and "peak_memory_mb" in job["error"]


@pytest.mark.parametrize(("declared", "named"), [({"metrics": ["wer"]}, "NaN"), ({}, "--metrics wer")])
def test_a_side_with_no_value_says_why(tmp_path, declared, named):
    (tmp_path / "a.py").write_text("")
    options = declared | {"backend": ["cpu"]}
    request = paired_request([f"{tmp_path}/a.py:f", f"{tmp_path}/a.py:g"], options, Pairing(metric="wer"))
    nan = {"caveats": [{"code": "metric_missing", "message": "The metric wer is NaN."}]}
    runs = [Measurement(**run(side, 4), **nan) for side in "AB"]
    assert named in fault_in(request.cases[0].case, runs)
