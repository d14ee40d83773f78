"""One network in several formats: its cases, and the ranking of its runtimes."""

import html
import json
import re
import shutil

import numpy as np
import pytest
from onnx import TensorProto, helper

from benchfleet.analysis.comparison.ranking import rank
from benchfleet.sources.dimensions import fitted_to_models, local_files
from benchfleet.sweeps.request import build_request
from benchfleet.web.speed_table import speed_table
from benchfleet_contract.errors import InputError
from benchfleet_contract.results import Result
from benchfleet_worker.attempts.agent import InputSpec
from benchfleet_worker.faults import JobFault
from benchfleet_worker.inputs.given import match_arrays
from benchfleet_worker.inputs.namesakes import with_namesakes_names
from benchfleet_worker.inputs.shapes import resolve_shapes
from benchfleet_worker.inputs.values import tensors_for
from tests.support import ir_models, models, pte_models
from tests.support.shell import Shell


@pytest.fixture
def cases(folder):
    for name in ("m.xml", "m.pte", "m.tflite", "new/m.pte", "other.pte"):
        (folder / name).touch()

    def cases(targets, **options):
        request = build_request(targets.split(), {key: [text] for key, text in options.items()})
        return fitted_to_models(request, local_files).cases

    return cases


def series(placed):
    return [(p.case.name, p.case.runtime, p.case.series_params()) for p in placed if not p.skip_reason]


def test_formats_share_a_name_and_each_keeps_the_series_that_it_has_alone(cases):
    files = "m.onnx m.xml m.pte m.tflite"
    assert series(cases(files, threads="2")) == [series(cases(f, threads="2"))[0] for f in files.split()]
    assert series(cases("m.onnx other.pte", name="n")) == [("n", "onnxruntime", {}), ("n", "executorch", {})]
    assert [p.case.name for p in cases("old/m.onnx new/m.onnx new/m.pte")] == ["old/m", "new/m", "new/m"]


def test_a_runtime_passes_over_files_that_it_cannot_read_and_tells_two_formats_apart(cases):
    placed = cases("m.onnx m.xml m.pte", runtime="onnxruntime,openvino")
    assert series(placed) == [
        ("m", "onnxruntime", {}),
        ("m", "openvino", {"model_format": "onnx"}),
        ("m", "openvino", {}),
    ]
    assert [p.case.model.entry in p.skip_reason for p in placed if p.skip_reason] == [True] * 3


def test_a_backend_passes_over_runtimes_and_files_that_lack_it(cases, folder):
    shutil.copy(pte_models.folder() / "net.pte", "m.pte")
    shutil.copy(pte_models.folder() / "plain.pte", "other.pte")
    placed = cases("m.xml m.pte other.pte", backend="cpu,xnnpack,portable")
    ran = [(p.case.model.entry, p.case.backend) for p in placed if not p.skip_reason]
    assert ran == [("m.xml", "cpu"), ("m.pte", "xnnpack"), ("other.pte", "portable")]
    with pytest.raises(InputError, match="portable"):
        cases("m.xml m.pte", backend="cpu,portable")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("{model: m.pte, runtime: onnxruntime}", "m.pte"),
        ("{model: m.xml, backend: xnnpack}", "xnnpack"),
        ("{model: [m.onnx, m.xml], backend: [cpu, xnnpak]}", "xnnpak"),
        ("benchmarks: [{model: m.onnx, runtime: openvino}, {model: m.pte, runtime: openvino}]", "m.pte"),
    ],
)
def test_what_suits_none_of_its_models_is_refused(cases, load, text, named):
    with pytest.raises(InputError, match=named):
        load(text)


def test_onnx_names_size_the_other_formats(cases, folder):
    models.dynamic(folder / "m.onnx")
    _, sized = cases("m.onnx m.xml", dims="batch=2,sequence=5")
    assert (sized.case.dims, sized.case.batch_size) == ({"sequence": 5}, 2)
    _, shaped = cases("m.onnx m.xml", shape="x=1x5x8")
    assert shaped.case.shapes == {"": (1, 5, 8)}


def specs(**shapes):
    return [InputSpec(name=name, dtype="float32", shape=shape) for name, shape in shapes.items()]


IMAGES = (("image", ("batch", 3, "height", "width")),)
TOKENS = (("ids", ("batch", "length")), ("mask", ("batch", "length")))


@pytest.mark.parametrize(
    ("theirs", "own", "settings", "sized"),
    [
        (IMAGES, {"x": (None, None, None, 3)}, {"dims": {"height": 4, "width": 6}}, [(1, 4, 6, 3)]),
        (IMAGES, {"x": (None, None, None, 3)}, {"shapes": {"image": (2, 3, 4, 6)}}, [(2, 4, 6, 3)]),
        (IMAGES, {"x": (1, 3, 4, None)}, {"dims": {"height": 4, "width": 6}}, [(1, 3, 4, 6)]),
        (TOKENS, {"a": (None, None), "b": (None, None)}, {"dims": {"length": 7}}, [(1, 7), (1, 7)]),
        (IMAGES, {"x": (1, 3, 8, 8)}, {"dims": {"height": 4}}, None),
    ],
)
def test_a_format_is_sized_by_its_onnx_namesakes_names(cases, theirs, own, settings, sized):
    case = cases("m.xml")[0].case.model_copy(update={"namesake_inputs": theirs, **settings})
    if sized is None:
        with pytest.raises(JobFault, match="height"):
            with_namesakes_names(specs(**own), case)
    else:
        assert [*resolve_shapes(*with_namesakes_names(specs(**own), case), {}).inputs.values()] == sized


def test_a_dynamic_pte_gets_the_default_batch_of_its_onnx_namesake(cases, folder):
    models.dynamic(folder / "m.onnx")
    for name, batch in (("dynamic.pte", 1), ("net.pte", None)):
        shutil.copy(pte_models.folder() / name, "m.pte")
        assert cases("m.onnx m.pte")[1].case.batch_size == batch


def test_generated_values_depend_on_neither_names_nor_order():
    def generated(**shapes):
        return [tensor.data for tensor in tensors_for(specs(**shapes), shapes, {}, 7)]

    a, b, c = generated(x=(2, 3), y=(4,), z=(4,))
    assert generated(args_1=(4,), args_2=(4,), args_0=(3, 2)) == [b, c, a]
    assert b != c


def test_arrays_under_other_names_go_by_shape_and_are_never_guessed():
    short, long = np.zeros(2, "float32"), np.ones(3, "float32")
    found = match_arrays({"b": long, "a": short}, specs(x=(2,), y=(3,)))
    assert {name: len(array) for name, array in found.items()} == {"x": 2, "y": 3}
    assert list(match_arrays({"arr_0": short, "arr_1": short}, specs(x=(2,), y=(2,)))) == ["x", "y"]
    for arrays in ({"a": short, "b": short}, {"x": short, "b": short}):
        with pytest.raises(JobFault, match="doesn't take"):
            match_arrays(arrays, specs(x=(2,), y=(2,)))


def result(runtime, backend, median_ms, shape=(1, 3, 8, 8), validity="valid", device="a", **params):
    known = dict.fromkeys(name for name, field in Result.model_fields.items() if field.is_required())
    known |= {"name": "m", "source": "measured", "model_sha256": runtime, "labels": {}, "caveats": []}
    known |= {"id": (key := f"{runtime}{backend}{device}{params}"), "series": key}
    own = {"runtime": runtime, "backend": backend, "device": device, "validity": validity, "params": params}
    own |= {"median_ms": median_ms, "environment": {"shapes": {runtime: list(shape)}}}
    return Result.model_construct(**known | own)


def test_each_runtime_is_ranked_at_its_best_on_each_device():
    results = [
        result("onnxruntime", "cpu", 4, optimization="all", height=8),
        result("onnxruntime", "xnnpack", 2, optimization="all", height=8),
        result("onnxruntime", "nnapi", 0.1, validity="suspect", optimization="all", height=8),
        result("executorch", "xnnpack", 1, method="encode"),
        result("litert", "cpu", 3, shape=(1, 8, 8, 3), xnnpack=False),
        result("litert", "cpu", 5, shape=(1, 8, 8, 3), device="b"),
        result("executorch", "portable", 50, device="b", method="encode"),
    ]
    assert {(s.device, s.runtime): (s.backend, s.ratio) for s in rank(results, ["runtime"])} == {
        ("a", "executorch"): ("xnnpack", 1),
        ("a", "onnxruntime"): ("xnnpack", pytest.approx(2)),
        ("a", "litert"): ("cpu", pytest.approx(3)),
        ("b", "litert"): ("cpu", 1),
        ("b", "executorch"): ("portable", pytest.approx(10)),
    }
    table = speed_table(results)
    assert len(table.works) == 1
    assert sorted(race[0].runtime for race in table.races) == ["executorch", "litert"]


@pytest.mark.parametrize("other", [{"shape": (1, 3, 4, 4)}, {"threads": 4}])
def test_other_sizes_or_threads_are_not_ranked(other):
    results = [result("onnxruntime", "cpu", 4), result("executorch", "xnnpack", 1, **other)]
    standings = rank(results, ["runtime"])
    assert not any(each.winner for each in standings)
    assert standings[0].case != standings[1].case
    assert speed_table(results).races == []


def test_a_ranking_tells_where_precision_or_threads_differ():
    def notes(**environment):
        results = [result("onnxruntime", "cpu", 4), result("litert", "cpu", 1)]
        results[0].environment.update(model_precision="f32", threads=4)
        results[1].environment.update(environment)
        return " ".join(each.note or "" for each in rank(results, ["runtime"]))

    assert {"f32", "quantised"} <= {*re.findall(r"\w+", notes(model_precision="quantised", threads=4))}
    assert "threads 2" in notes(threads=2)
    assert not re.search("precision|threads", notes(precision="fp32", threads=4))


def test_a_ranking_tells_where_a_python_binding_counts():
    results = [result("openvino", "cpu", 0.02), result("litert", "cpu", 0.01), result("ncnn", "cpu", 5)]
    for each, agent in zip(results, ("python", "native", "python"), strict=True):
        each.environment["agent"] = agent
    assert [each.runtime for each in rank(results, ["runtime"]) if "Python" in (each.note or "")] == [
        "openvino"
    ]


def test_one_network_in_three_formats_agrees_and_is_ranked(folder):
    exported = pte_models.folder()
    shutil.copy(exported / "net.pte", folder)
    nodes = [
        helper.make_node("Conv", ["image", "0.weight", "0.bias"], ["convolved"]),
        helper.make_node("Relu", ["convolved"], ["active"]),
        helper.make_node("Conv", ["active", "2.weight", "2.bias"], ["features"]),
    ]
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, 16, 16])
    features = helper.make_tensor_value_info("features", TensorProto.FLOAT, [1, 4, 12, 12])
    models.save(folder / "net.onnx", nodes, [image], [features], dict(np.load(exported / "weights.npz")))
    network = ir_models.ov.Core().read_model("net.onnx")
    network.input(0).set_names({"pixels"})
    ir_models.save(
        folder / "net.xml", network.get_results()[0].input_value(0).get_node(), *network.get_parameters()
    )
    np.savez("in.npz", image=np.load(exported / "inputs.npz")["arr_0"])
    np.savez("out.npz", features=np.load(exported / "outputs.npz")["arr_0"])

    shell = Shell(folder)
    options = "--threads 1 --backend cpu,xnnpack --iterations 3 --warmup 1 --max-repeats 0"
    table, said = shell(f"run net.onnx net.pte net.xml --inputs in.npz --expect out.npz {options}")
    runtimes = {"onnxruntime", "executorch", "openvino"}
    assert any(runtimes <= {*line.split()} for line in table.splitlines())
    assert re.search("Skipped.*openvino.*xnnpack", said)

    sweep = re.search(r"Sweep (\w+)", said)[1]
    standings = json.loads(shell(f"compare {sweep} --by runtime --format json")[0])
    assert {each["variant"]["runtime"] for each in standings} == runtimes
    best = min(standings, key=lambda each: each["value"])
    assert best["winner"]
    assert [each["ratio"] for each in standings] == pytest.approx(
        [e["value"] / best["value"] for e in standings]
    )
    environments = [each["environment"] for each in shell.json(f"results --sweep {sweep}")]
    checks = [each["output_checks"] for each in environments]
    assert [check["max_abs_error"] < 1e-4 for (check,) in checks] == [True] * 3
    assert {(each["model_precision"], each["threads"]) for each in environments} == {("f32", 1)}
    shell(f"report {sweep} --output report.html")
    assert f'class="fastest">{best["runtime"]} ' in html.unescape((folder / "report.html").read_text())
