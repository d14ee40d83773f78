"""A library or a release that is written once for two runtimes."""

import numpy as np
import pytest

BOTH = "benchmarks: [m.onnx, n.param]"


@pytest.fixture(autouse=True)
def files(folder):
    for name in ("n.param", "libncnn.so", "onnxruntime-android.aar", "mine.so"):
        (folder / name).touch()


def builds(request):
    cases = [placed.case for placed in request.cases]
    return [(c.name, c.runtime_library.entry if c.runtime_library else c.runtime_version) for c in cases]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"runtime_library: libncnn.so\n{BOTH}", [("m", None), ("n", "libncnn.so")]),
        (
            f"runtime_library: [libncnn.so, onnxruntime-android.aar]\n{BOTH}",
            [("m", "onnxruntime-android.aar"), ("n", "libncnn.so")],
        ),
        (f"runtime_library: mine.so\n{BOTH}", [("m", "mine.so"), ("n", "mine.so")]),
        (f"runtime_version: [1.30.0, 1.32.0]\n{BOTH}", [("m", "1.30.0"), ("m", "1.32.0"), ("n", None)]),
        (f"runtime_version: [1.30.0, 20250916]\n{BOTH}", [("m", "1.30.0"), ("n", "20250916")]),
        ("model: [m.onnx, n.param]\nruntime_library: libncnn.so", [("m", None), ("n", "libncnn.so")]),
    ],
)
def test_each_runtime_takes_its_own(load, text, expected):
    assert builds(load(text)) == expected


def test_shared_inputs_reach_ncnn_only_beside_a_reference(load, tmp_path):
    np.save(tmp_path / "x.npy", np.ones(4))
    for more, expected in (("", [True, False]), ("reference: m.onnx", [True, True])):
        assert [bool(each.case.inputs) for each in load(f"inputs: x.npy\n{more}\n{BOTH}").cases] == expected


def test_a_build_that_suits_no_other_case_is_never_dropped(load):
    text = "benchmarks: [{model: m.onnx, runtime_library: libncnn.so}, n.param]"
    assert builds(load(text)) == [("m", "libncnn.so"), ("n", None)]
    assert builds(load("runtime_version: 1.30.0\nbenchmarks: [n.param]")) == [("n", "1.30.0")]
