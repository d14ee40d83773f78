"""Scoring against a reference: through the installed command, and in a history."""

import json
import os

import numpy as np
import pytest

from benchfleet.analysis.comparison.sides import compare
from benchfleet.sources.reader import SourceReader
from benchfleet.sweeps.request import build_request
from benchfleet_contract.errors import InputError
from benchfleet_contract.metrics import BUILT_IN, KnownMetric
from benchfleet_contract.runtimes import RUNTIMES, checked
from tests.queries.made import result
from tests.rig.phones import PhoneRig
from tests.support import models, tflite
from tests.support.models import FLOAT, node, tensor
from tests.support.shell import Shell

QUICK = "--iterations 2 --warmup 0 --cooldown 0 --format json"
W = tflite.WEIGHTS.T
EXAMPLES = np.random.default_rng(0).uniform(-20, 20, (5, 1, 4)).astype(np.float32)


def dense(path, weights=W, rows="batch"):
    ends = [tensor("features", FLOAT, [rows, 4])], [tensor("logits", FLOAT, [rows, 3])]
    return models.save(path, [node("MatMul", ["features", "w"], ["logits"])], *ends, {"w": weights})


def quantised_edges(path):
    nodes = [
        node("DequantizeLinear", ["q", "in_scale", "in_zero"], ["x"]),
        node("MatMul", ["x", "w"], ["y"]),
        node("QuantizeLinear", ["y", "out_scale", "out_zero"], ["out"]),
    ]
    scales = {"in_scale": np.float32(0.5), "out_scale": np.float32(2)}
    constants = {"w": W, "in_zero": np.int8(3), "out_zero": np.int8(-5), **scales}
    models.save(path, nodes, [tensor("q", 3, [1, 4])], [tensor("out", 3, [1, 3])], constants)


def scores(result):
    return {name: result["metrics"][name]["value"] for name in ("cosine", "snr_db", "top1_agreement")}


def by_numpy(x, r):
    return {
        "cosine": np.vdot(x, r) / np.linalg.norm(x) / np.linalg.norm(r),
        "snr_db": 20 * np.log10(np.linalg.norm(r) / np.linalg.norm(r - x)),
        "top1_agreement": np.mean(x.argmax(-1) == r.argmax(-1)),
    }


@pytest.fixture
def shell(tmp_path):
    dense(tmp_path / "fp32.onnx")
    (tmp_path / "real").mkdir()
    (tmp_path / "real" / "notes.txt").write_text("Not an example.")
    for number, example in enumerate(EXAMPLES):
        np.save(tmp_path / "real" / f"{number}.npy", example)
    return Shell(tmp_path)


def test_variants_on_a_folder_whose_shapes_differ(shell, tmp_path):
    np.savez(tmp_path / "real" / "5.npz", features=EXAMPLES[:3, 0] + 1)
    dense(tmp_path / "rough.onnx", W.round())
    dense(tmp_path / "nan.onnx", W * np.float32("nan"))
    models.tiny(tmp_path / "other.onnx", ("batch", 4))
    line = f"run fp32.onnx rough.onnx nan.onnx other.onnx --reference fp32.onnx --inputs real {QUICK}"
    out, err = shell(line, 1)
    same, rough = json.loads(out)
    x = np.concatenate([EXAMPLES[:, 0], EXAMPLES[:3, 0] + 1])
    assert scores(same) == {"cosine": 1, "snr_db": 200, "top1_agreement": 1}
    assert scores(rough) == pytest.approx(by_numpy(x @ W.round(), x @ W), abs=1e-4)
    assert (rough["params"], rough["environment"]["shapes"]) == ({"inputs": "real"}, {"features": [1, 4]})
    assert rough["environment"]["accuracy"]["examples"] == 6
    assert "generated_inputs_only" not in rough["warnings"]
    assert "NaN" in err and "[1, 4]" in err and "[1, 3]" in err
    assert err.count("running the reference") <= 2  # The last model names its input in another way.


def test_quantised_models_in_two_formats_on_a_phone(shell, tmp_path):
    tflite.save(tmp_path / "int8.tflite", tflite.quantised_dense())
    quantised_edges(tmp_path / "edges.onnx")
    line = f"run int8.tflite edges.onnx --reference fp32.onnx --inputs real --device kind=android {QUICK}"
    with PhoneRig(tmp_path / "rig") as rig:
        rig.plug(model="Pixel 8", serial="A1")
        results = json.loads(shell(line, **{"PATH": os.environ["PATH"]} | rig.env)[0])
    rounded = np.rint(np.rint(EXAMPLES * 2) / 2 @ W / 2) * 2
    assert [scores(each) for each in results] == [
        pytest.approx(by_numpy(rounded, EXAMPLES @ W), abs=1e-4)
    ] * 2


def test_generated_inputs_are_said_and_each_output_is_shown(shell, tmp_path):
    for name, factor in {"exact": 1, "half": 0.5}.items():
        nodes = [node("MatMul", ["x", "w"], ["logits"]), node("Mul", ["x", "factor"], ["hidden"])]
        outputs = [tensor("logits", FLOAT, [1, 3]), tensor("hidden", FLOAT, [1, 4])]
        constants = {"w": W, "factor": np.float32(factor)}
        models.save(tmp_path / f"{name}.onnx", nodes, [tensor("x", FLOAT, [1, 4])], outputs, constants)
    out, _ = shell(f"run half.onnx --reference exact.onnx {QUICK} --format table")
    assert [line.split()[-1] for line in out.splitlines() if " hidden " in line] == ["6.021"]
    [result] = shell.json("results")
    assert scores(result) == pytest.approx({"cosine": 1, "snr_db": 6.0206, "top1_agreement": 1}, abs=1e-4)
    assert (result["params"], result["environment"]["accuracy"]["examples"]) == ({}, 100)
    assert "generated_inputs_only" in result["warnings"]


def test_what_cant_be_scored_is_refused_before_it_runs(shell, tmp_path):
    (tmp_path / "empty").mkdir()
    for name in ("empty/a.jpg", "net.gguf"):
        (tmp_path / name).touch()
    model = [str(tmp_path / "fp32.onnx")]
    with pytest.raises(InputError, match=r"\.npz"):
        SourceReader(tmp_path).read_sweep(build_request(model, {"inputs": [str(tmp_path / "empty")]}))
    with pytest.raises((InputError, ValueError), match=r"net\.gguf"):
        checked(build_request(model, {"reference": [str(tmp_path / "net.gguf")]}).cases[0].case)


def test_a_reference_that_brings_code_makes_the_case_do_so(shell, tmp_path, monkeypatch):
    (tmp_path / "a.tflite").touch()
    [placed] = build_request([str(tmp_path / "fp32.onnx")], {"reference": [str(tmp_path / "a.tflite")]}).cases
    assert not placed.case.runs_submitted_code
    monkeypatch.setattr(type(RUNTIMES.load("litert")), "brings_code", lambda spec, case: True)
    assert placed.case.runs_submitted_code


def test_scores_are_compared_as_differences_on_one_basis():
    def scored(cosine, basis, **fields):
        metrics = {"cosine": BUILT_IN["cosine"].of(cosine)}
        return result(metrics=metrics, environment={"accuracy_basis": basis}, **fields)

    metric = KnownMetric(name="cosine", **dict(BUILT_IN["cosine"]))
    [row] = compare([scored(0.9999, "a")], [scored(0.9991, "a", day=1)], metric=metric)
    assert (row.verdict, row.figure) == ("worse", "-0.0008")
    [row] = compare([scored(0.9999, "a")], [scored(0.9, "b", day=1)], metric=metric)
    assert row.verdict == "incomparable" and "reference" in row.note
