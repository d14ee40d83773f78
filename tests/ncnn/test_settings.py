"""ncnn's settings and files, up to the request."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from benchfleet.sources.reader import SourceReader
from benchfleet.sweeps.request import build_request
from benchfleet_contract.errors import InputError
from benchfleet_contract.runtimes import default_backend
from tests.support.networks import network


@pytest.fixture
def cases(tmp_path):
    network(tmp_path / "n.param")
    (tmp_path / "m.onnx").touch()

    def cases(text):
        (tmp_path / "s.yaml").write_text(text)
        return [placed.case for placed in build_request(str(tmp_path / "s.yaml"), {}).cases]

    return cases


def test_a_default_is_left_off_the_cases_whose_runtime_lacks_it(cases):
    found = cases("powersave: [0, 2]\nfp16: off\nseed: 1\nloops: 4\nbenchmarks: [m.onnx, n.param]")
    assert [(case.runtime, case.iterations, case.series_params()) for case in found] == [
        ("onnxruntime", 4, {"seed": 1}),
        ("ncnn", 4, {"powersave": 0, "fp16": False}),
        ("ncnn", 4, {"powersave": 2, "fp16": False}),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "benchmarks: [n.param, {model: m.onnx, sgemm: on}]",
            "line 1: sgemm is not a setting of onnxruntime",
        ),
        ("{model: n.param, optimization: all}", "optimization is not a setting of ncnn"),
        ("{model: n.param, powersave: 3}", "powersave should be less"),
        ("{model: n.param, batch_size: 2}", "batch must be 1"),
        ("{model: n.param, gpu: 0, backend: cpu}", "needs the backend vulkan"),
        ("{model: n.param, powersave: 1, cores: big}", "give one of them"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(cases, text, message):
    with pytest.raises(InputError, match=message):
        cases(text)


def test_a_gpu_means_vulkan(cases):
    assert cases("{model: n.param, gpu: 1}")[0].backend == "vulkan"
    assert [default_backend("ncnn", kind) for kind in ("gpu", "android")] == ["vulkan", "cpu"]


def test_the_bin_beside_an_address_is_fetched_if_it_is_there(cases, tmp_path):
    network(tmp_path / "full.param").with_suffix(".bin").write_bytes(b"weights")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        found = cases(f"model: ['{site}/n.param', '{site}/full.param']")
        read = [SourceReader(tmp_path).read(case.model) for case in found]
        server.shutdown()
    assert [[file.name for file in model.files] for model in read] == [
        ["n.param"],
        ["full.param", "full.bin"],
    ]


def test_the_bin_beside_a_param_travels_with_it(cases, tmp_path):
    def names():
        return [file.name for file in SourceReader(tmp_path).read(cases("model: n.param")[0].model).files]

    assert names() == ["n.param"]
    (tmp_path / "n.bin").touch()
    assert names() == ["n.param", "n.bin"]
