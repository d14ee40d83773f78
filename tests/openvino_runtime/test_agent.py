"""OpenVINO's agent, in this process."""

import base64
import json
import os
import subprocess
import sys

import numpy as np
import pytest

from benchfleet_agents.runtimes.base import AgentError, Tensor
from benchfleet_agents.runtimes.ov import load
from benchfleet_contract.cases import Case
from benchfleet_worker.answers.traces import listed_times
from benchfleet_worker.attempts.agent import Loaded
from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.base import backend_caveats
from tests.support import ir_models, models
from tests.support.ir_models import ov

CAPABILITIES = ov.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "net.xml"


def loaded(path, backend="cpu", profile=False, **options):
    return load(
        {"model": str(path), "backend": backend, "threads": 1, "profile": profile, "options": options}
    )


def with_ones(model):
    ones = bytearray(np.ones(1, "float32").tobytes())
    return model.bind([Tensor(x["name"], x["dtype"], x["shape"], ones) for x in model.describe()["inputs"]])


def output(model):
    [only] = model.outputs(None, 2**20)
    return np.frombuffer(base64.b64decode(only["data"]), only["dtype"]).reshape(only["shape"])


def precision(path, **options):
    return loaded(path, **options).describe()["environment"]["precision"]


def test_a_model_runs_in_its_own_precision_however_its_weights_are_stored(path):
    model = loaded(ir_models.product(path, "float32"))
    with_ones(model)
    np.testing.assert_allclose(output(model)[0], ir_models.weights(64, 64).sum(0), atol=1e-5)
    assert precision(ir_models.convolutions(path, f16_weights=True)) == "f32"
    assert precision(ir_models.quantised(path)) == "i8"
    assert precision(ir_models.product(path, "float16")) == ("f16" if "FP16" in CAPABILITIES else "f32")


@pytest.mark.parametrize(("asked", "capability"), [("bf16", "BF16"), ("f16", "FP16")])
def test_less_precision_is_given_as_asked_or_refused(path, asked, capability):
    ir_models.convolutions(path)
    try:
        assert precision(path, precision=asked) == asked
    except AgentError as error:
        assert asked in str(error) and capability not in CAPABILITIES


def test_a_model_is_not_narrowed_unasked(path):
    with pytest.raises(AgentError, match="precision=f32"):
        loaded(ir_models.product(path, "float64"))
    assert precision(path, precision="f32") == "f32"


def test_state_is_cleared_between_runs(path):
    model = loaded(ir_models.running_sum(path))
    workload = with_ones(model)
    for _ in range(3):
        workload.run()
        workload.reset()
    assert output(model).tolist() == [1] * 4


def test_a_profile_names_each_layer(path):
    model = loaded(ir_models.convolutions(path, depth=2), profile=True, performance_hint="throughput")
    workload = with_ones(model)
    for _ in range(3):
        workload.run()
        workload.reset()
    times = listed_times(model.profile(2**20))
    assert [each.provider for each in times if each.op_type == "Convolution"] == ["CPU", "CPU"]


def test_a_bad_file_gets_one_line_with_the_reason(path, tmp_path):
    whole = ir_models.convolutions(path).read_text()
    for text, reason in [(whole[:700], "offset"), (whole.replace('"ReLU"', '"Odd"'), "Odd"), ("<a/>", "IR")]:
        path.write_text(text)
        with pytest.raises(AgentError, match=reason) as caught:
            loaded(path)
        assert "\n" not in str(caught.value) and ".cpp" not in str(caught.value)
    with pytest.raises(AgentError, match="can't load"):
        loaded(models.corrupt(tmp_path / "m.onnx"))
    with pytest.raises(AgentError, match="no node"):
        loaded(ir_models.constant(path))


def stand_in_gpu(monkeypatch, lacks):
    """Follows the documented Core, and computes on the CPU. Returns the devices that were compiled for."""
    targets = []

    class Compiled(ov.CompiledModel):
        def get_property(self, name):
            return ["GPU.0"] if name == "EXECUTION_DEVICES" else super().get_property(name)

    class Core(ov.Core):
        available_devices = ("CPU", "GPU")

        def get_property(self, device, name):
            return super().get_property("CPU", name)

        def set_property(self, device, config):
            super().set_property("CPU", config)

        def query_model(self, model, device):
            return {x.get_friendly_name(): device for x in model.get_ops() if x.get_type_name() not in lacks}

        def compile_model(self, model, device):
            targets.append(device)
            return Compiled(super().compile_model(model, "CPU"))

    monkeypatch.setattr(ov, "Core", Core)
    return targets


def test_a_gpu_takes_all_of_a_graph_or_says_how_much_or_fails(path, monkeypatch):
    lacks, case = set(), Case.model_construct(backend="gpu")
    targets = stand_in_gpu(monkeypatch, lacks)

    def caveats():
        described = json.dumps(loaded(ir_models.convolutions(path), "gpu").describe())
        return backend_caveats(case, Loaded.model_validate_json(described))

    assert caveats() == []
    lacks.add("Relu")
    [caveat] = caveats()
    assert caveat.code == "cpu_fallback" and "1 of 2" in caveat.message
    assert targets == ["GPU", "HETERO:GPU,CPU"]
    lacks.add("Convolution")
    with pytest.raises(JobFault, match="no node"):
        caveats()
    with pytest.raises(AgentError, match=r"GPU\.1"):
        loaded(path, "gpu", device_id=1)
    with pytest.raises(AgentError, match="NPU"):
        loaded(path, "npu")


def test_the_agent_imports_no_telemetry_and_starts_no_thread(tmp_path):
    code = (
        "import sys, threading, benchfleet_agents.runtimes.ov;"
        "print([k for k, v in sys.modules.items() if v and 'telemetry' in k], threading.active_count())"
    )
    said = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"HOME": str(tmp_path)})
    assert (said.strip(), list(tmp_path.iterdir())) == (b"[] 1", [])
