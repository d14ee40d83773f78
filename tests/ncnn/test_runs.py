"""ncnn through the installed command."""

import os
import runpy

import numpy as np
import pytest

from tests.ncnn.test_vulkan import lavapipe
from tests.rig.phones import PhoneRig
from tests.support.ncnn_library import ncnn_library
from tests.support.networks import CONVOLUTION, WEIGHTS, network
from tests.support.parts import ROOT
from tests.support.shell import Shell

EXAMPLE = ROOT / "examples/ncnn"
SWEEP = """
loops: 3
threads: 1
benchmarks:
  - {name: beside, model: n.param, fp16: off}
  - {name: named, model: open.param, weights: n.bin, shape: 1x3x8x9}
  - {name: vulkan, model: open.param, shape: 3x8x9, gpu: 0, allow_software_gpu: true}
  - {name: emulated, model: open.param, shape: 3x8x9, gpu: 0}
  - {name: shapeless, model: open.param}
"""


def test_weights_shapes_and_vulkan_on_a_host(tmp_path):
    network(tmp_path / "n.param").with_suffix(".bin").write_bytes(WEIGHTS)
    network(tmp_path / "open.param", "Input in 0 1 x", CONVOLUTION)
    (tmp_path / "s.yaml").write_text(SWEEP)
    results = {each["name"]: each for each in Shell(tmp_path, **lavapipe()).json("run s.yaml", status=1)}
    assert {
        name: (each["environment"]["weights"], each["environment"]["shapes"]["x"], len(each["warmup_ms"]))
        for name, each in results.items()
    } == {
        "beside": ("n.bin", [1, 3, 12, 16], 8),
        "named": ("n.bin", [1, 3, 8, 9], 8),
        "vulkan": ("zeros", [1, 3, 8, 9], 10),
    }
    assert results["beside"]["params"] == {"threads": 1, "fp16": False}
    assert results["vulkan"]["params"] == {"threads": 1, "shape": "3x8x9", "gpu": 0, "software_gpu": True}
    assert results["beside"]["environment"]["options"]["use_fp16_storage"] is False
    assert {"zero_weights", "software_gpu"} <= set(results["vulkan"]["warnings"])
    [zeros] = [each for each in results["vulkan"]["caveats"] if each["code"] == "zero_weights"]
    assert "open" not in zeros["message"]  # so that one note covers a sweep's networks
    assert "llvmpipe" in results["vulkan"]["environment"]["adapter"]


def test_a_network_is_scored_on_examples_that_give_its_shape(tmp_path):
    for name, weight in (("a", 0.1), ("b", 0.11), ("zeros", None)):
        network(tmp_path / f"{name}.param", "Input in 0 1 x", CONVOLUTION)
        if weight:
            (tmp_path / f"{name}.bin").write_bytes(bytes(4) + np.full(216 + 8, weight, "<f4").tobytes())
    (tmp_path / "examples").mkdir()
    for height in (5, 6):
        np.save(tmp_path / f"examples/{height}.npy", np.ones((1, 3, height, 7), "<f4"))
    line = "run b.param zeros.param --reference a.param --inputs examples --fp16 off --loops 3"
    [result] = Shell(tmp_path).json(f"{line} --device kind=cpu", status=1)
    assert result["metrics"]["snr_db"]["value"] == pytest.approx(20, abs=0.01)
    assert result["environment"]["shapes"] == {"x": [1, 3, 5, 7]}


def test_real_weights_that_decide_the_detections_have_a_series_of_their_own(tmp_path):
    detect = "YoloDetectionOutput out 1 1 x y 0=1 1=1 -23304=2,1.0,1.0"
    for name in ("zeros", "real"):
        network(tmp_path / f"{name}.param", "MemoryData m 0 1 m 0=1", "Input in 0 1 x 0=4 1=4 2=6", detect)
    (tmp_path / "real.bin").write_bytes(bytes(4))
    results = Shell(tmp_path).json("run zeros.param real.param --device kind=cpu --loops 3")
    assert {each["name"]: each["params"] for each in results} == {"zeros": {}, "real": {"real_weights": True}}


def test_the_examples_networks_are_its_scripts_and_run_on_the_wheel(tmp_path):
    for name, text in runpy.run_path(EXAMPLE / "make_networks.py")["NETWORKS"].items():
        assert (EXAMPLE / name).read_text() == text
    quick = "--device kind=cpu --threads 1 --powersave 0 --cooldown 0 --warmup 0 --loops 1"
    assert len(Shell(tmp_path).json(f"run {EXAMPLE}/phones.yaml {quick}")) == 3


def test_the_example_on_a_phone(tmp_path):
    quick = f"--runtime-library {ncnn_library()} --threads 1 --cooldown 0 --warmup 0 --loops 2"
    with PhoneRig(tmp_path / "rig") as rig:
        rig.plug(model="Pixel 8", serial="A1")
        shell = Shell(tmp_path, **{"PATH": os.environ["PATH"], **rig.env})
        results = shell.json(f"run {EXAMPLE}/phones.yaml {quick}")
    assert sorted((each["name"], each["params"]["powersave"]) for each in results) == [
        (f"mobilenet_{version}", mode) for version in ("v1", "v1_int8", "v2") for mode in (0, 2)
    ]
    for each in results:
        assert (each["device"], each["environment"]["agent"], each["iterations"]) == (
            "pixel-8-A1",
            "native",
            2,
        )
        on_big_cores = "affinity" in each["environment"]
        assert ("all_cores" in each["warnings"]) == (each["params"]["powersave"] == 2 and not on_big_cores)
