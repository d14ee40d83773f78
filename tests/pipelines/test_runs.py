"""Pipelines and concurrency, from a sweep file to their results."""

import pytest
from onnx import TensorProto, helper

from benchfleet.sources.reader import SourceReader
from benchfleet.sweeps.request import build_request
from benchfleet_contract.errors import InputError
from tests.support import models
from tests.support.shell import Shell

ENCODER = "{name: encoder, model: encoder.onnx, dims: {frames: 3}}"
SWEEP = f"""iterations: 12
warmup: 1
benchmarks:
  - name: asr
    budgets: [stage.decoder_ms<=1ns]
    cold_starts: 1
    stages: [{ENCODER}, {{name: decoder, model: decoder.onnx, repeat: 40}}]
  - name: growing
    dims: {{frames: 1}}
    concurrency: 2
    stages:
      - {{model: encoder.onnx, repeat: 3, feeds: {{audio: hidden}}}}
      - {{model: decoder.onnx, repeat: 2, feeds: {{hidden: logits}}}}
  - {{name: large, iterations: 1, dims: {{frames: 5000000}}, stages: [encoder.onnx, first.onnx]}}
  - {{name: type, stages: [{ENCODER}, integers.onnx]}}
  - {{name: shape, stages: [{ENCODER}, fixed.onnx]}}
  - {{name: unknown, stages: [{ENCODER}, {{model: decoder.onnx, feeds: {{hidden: hiden}}}}]}}
  - {{name: streams, model: encoder.onnx, dims: {{frames: 1}}, batch_size: 4, concurrency: [1, 3]}}
"""


def doubling(path, source, target, shape, kind=TensorProto.FLOAT):
    """Its output is twice as long."""
    nodes = [helper.make_node("Concat", [source, source], [target], axis=1)]
    ends = [
        [helper.make_tensor_value_info(name, kind, sizes)]
        for name, sizes in ((source, shape), (target, None))
    ]
    return models.save(path, nodes, *ends)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pipelines")
    doubling(folder / "encoder.onnx", "audio", "hidden", ["batch", "frames"])
    doubling(folder / "decoder.onnx", "hidden", "logits", ["batch", "steps"])
    doubling(folder / "integers.onnx", "hidden", "logits", ["batch", "steps"], TensorProto.INT64)
    doubling(folder / "fixed.onnx", "hidden", "logits", [1, 5])
    hidden, first = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, None]) for name in ("hidden", "y")
    )
    node = helper.make_node("Gather", ["hidden", "at"], ["y"], axis=1)
    models.save(folder / "first.onnx", [node], [hidden], [first], {"at": [0]})
    return folder


@pytest.fixture(scope="module")
def ran(folder):
    (folder / "s.yaml").write_text(SWEEP)
    shell = Shell(folder)
    results = shell.json("run s.yaml", status=3)
    return results, {job["name"]: job["error"] for job in shell.json("jobs")}


def named(ran, name):
    return [result for result in ran[0] if result["name"] == name]


def test_a_pipeline_gives_the_whole_and_each_stage(ran, folder):
    (result,) = named(ran, "asr")
    stages, parts = result["environment"]["stages"], result["metric_samples"]
    assert stages["decoder"]["fed"] == {"hidden": "encoder.hidden"}
    assert result["environment"]["shapes"] == {"encoder.audio": [1, 3], "decoder.hidden": [1, 6]}
    times = zip(result["samples_ms"], parts["stage.encoder_ms"], parts["stage.decoder_ms"], strict=True)
    assert all(0 < encoder + decoder <= whole for whole, encoder, decoder in times)
    assert result["load_ms"] == pytest.approx(sum(each["load_ms"] for each in stages.values()))
    size = sum((folder / f"{name}.onnx").stat().st_size for name in stages)
    assert (
        result["metrics"]["model_size_mb"]["value"] == size / 2**20 and "cold_start_ms" in result["metrics"]
    )


def test_a_repeated_stage_feeds_itself_and_passes_on_its_last_output(ran):
    (result,) = named(ran, "growing")
    assert result["environment"]["shapes"]["decoder.hidden"] == [1, 8]
    assert result["environment"]["stages"]["encoder"]["fed_back"] == {"audio": "hidden"}
    assert result["environment"]["stages"]["decoder"]["fed"] == {"hidden": "encoder.hidden"}


def test_an_output_too_large_to_fetch_still_feeds(ran):
    (result,) = named(ran, "large")
    assert result["environment"]["shapes"]["first.hidden"] == [1, 10**7]


@pytest.mark.parametrize(
    ("name", "words"),
    [("type", "integers int64 float32"), ("shape", "fixed 5] 6]"), ("unknown", "hiden encoder.hidden")],
)
def test_what_cannot_be_fed_is_explained(ran, name, words):
    assert all(word in ran[1][name] for word in words.split()), ran[1][name]


def test_streams_give_each_requests_time_and_the_rate_of_all(ran):
    for result in named(ran, "streams"):
        assert len(result["samples_ms"]) == 12 and result["environment"]["overlap"] > 0
    one, three = named(ran, "streams")
    assert (one["params"]["concurrency"], three["params"]["concurrency"]) == (1, 3)
    assert one["items_per_s"] * one["mean_ms"] / 4000 == pytest.approx(
        one["environment"]["overlap"], abs=0.01
    )


def cases(folder, text):
    (folder / "t.yaml").write_text(text)
    request = SourceReader(folder / "home").read_sweep(build_request(str(folder / "t.yaml"), {}))
    return [placed.case for placed in request.cases]


def test_what_makes_a_series_and_what_makes_a_build(folder):
    text = "stages: [{model: encoder.onnx, dims: {frames: [1, 2]}}, {name: d, model: %s, repeat: [1, 2]}]"
    before = cases(folder, text % doubling(folder / "built.onnx", "hidden", "a", [1, 2]).name)
    after = cases(folder, text % doubling(folder / "built.onnx", "hidden", "b", [1, 2]).name)
    assert len({repr(case.series_params()) for case in before}) == 4 and before[0].name == "encoder+built"
    assert [case.series_params() for case in before] == [case.series_params() for case in after]
    assert before[0].model_sha256 != after[0].model_sha256
    assert after[0].stages[1].model in after[0].all_artifacts
    variants = cases(folder, "name: v\nstages: [encoder.onnx, {name: d, model: [decoder.onnx, fixed.onnx]}]")
    assert [case.params for case in variants] == [{"model": "encoder+decoder"}, {"model": "encoder+fixed"}]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("stages: []", "stages"),
        ("stages: [encoder.onnx, encoder.onnx]", "encoder"),
        ("stages: [{name: a}]", "model"),
        ("stages: [{model: encoder.onnx, repeat: 0}]", "repeat"),
        ("stages: [{model: encoder.onnx, threads: 2}]", "threads"),
        ("stages: [encoder.onnx]\nmodel: decoder.onnx", "model"),
        ("stages: [encoder.onnx]\nprofile: true", "profile"),
        ("stages: [encoder.onnx]\nruntime: browser", "browser"),
        ("model: encoder.onnx\nconcurrency: 2\nsustained: 60", "sustained"),
    ],
)
def test_refusals(folder, text, word):
    with pytest.raises(InputError, match=word):
        cases(folder, text)
