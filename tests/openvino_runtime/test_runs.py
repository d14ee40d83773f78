"""OpenVINO through the installed command."""

import pytest

from benchfleet.sources.addresses import locate
from benchfleet.sources.reader import SourceReader
from benchfleet_contract.errors import NotFoundError
from tests.support import ir_models, models
from tests.support.shell import Shell

SWEEP = """
runtime: openvino
device: kind=cpu
threads: 1
iterations: 3
warmup: 1
benchmarks:
  - {name: ir, model: net.xml, batch_size: 3, check: cpu, profile: true, options: {requests: 2}}
  - {name: onnx, model: open.onnx, dims: {sequence: 5}}
  - {name: mismatched, model: other.xml}
"""


def test_ir_and_onnx_on_a_host(tmp_path):
    ir_models.convolutions(tmp_path / "net.xml", batch=-1)
    ir_models.convolutions(tmp_path / "other.xml", f16_weights=True)
    (tmp_path / "other.bin").write_bytes((tmp_path / "net.bin").read_bytes())
    models.dynamic(tmp_path / "open.onnx")
    (tmp_path / "s.yaml").write_text(SWEEP)
    results = {each["name"]: each for each in Shell(tmp_path).json("run s.yaml", status=1)}
    assert results.keys() == {"ir", "onnx"}
    ir, found = results["ir"], results["ir"]["environment"]
    assert (found["precision"], found["execution_devices"], found["threads"]) == ("f32", ["CPU"], 1)
    assert found["shapes"] == {"x": [3, 16, 8, 8]} and "y" in found["output_checks"][0]["outputs"]
    assert ir["items_per_s"] == pytest.approx(2 * 3 * 1000 / ir["median_ms"])
    assert "concurrent_requests" in ir["warnings"]
    assert "Convolution" in {each["op_type"] for each in ir["profile"]}
    assert results["onnx"]["environment"]["shapes"] == {"x": [1, 5, 8]}


def test_an_ir_brings_its_weights_and_other_xml_needs_none(tmp_path):
    def files(name):
        return SourceReader(tmp_path).file_names(locate(name, tmp_path))

    ir_models.convolutions(tmp_path / "net.xml")
    (tmp_path / "settings.xml").write_text('<settings offset="0" size="4"/>')
    assert (files("net.xml"), files("settings.xml")) == (["net.xml", "net.bin"], ["settings.xml"])
    (tmp_path / "net.bin").unlink()
    with pytest.raises(NotFoundError, match=r"net\.bin"):
        files("net.xml")
