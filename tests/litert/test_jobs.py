"""Tiny .tflite models on the wheel's own library, through one shared worker."""

from importlib.metadata import version

import numpy as np
import pytest

from benchfleet_agents.cores import default_threads
from tests.support import tflite
from tests.support.webgpu import software_adapter
from tests.worker.coordinator import coordinator_with_worker
from tests.worker.test_attempts import measurement

X = np.array([[1, 2, 3, 4], [-4, 0, 2, 9]], np.float32)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with coordinator_with_worker(tmp_path_factory.mktemp("home")) as lab:
        yield lab


@pytest.fixture
def run(lab, tmp_path):
    def arrays(name, given):
        np.savez(tmp_path / f"{name}.npz", **given)
        return lab.artifact(tmp_path / f"{name}.npz")

    def run(*graphs, content=None, **settings):
        path = tmp_path / "model.tflite"
        path.write_bytes(content) if content is not None else tflite.save(path, *graphs)
        files = {name: arrays(name, settings[name]) for name in ("inputs", "expect") if name in settings}
        return lab.run(path, runtime="litert", from_owner=True, **{"warmup": 1} | settings | files)

    return run


def error_of(outcome):
    assert outcome.status == "job_fault" and not outcome.measurements
    return outcome.error


def test_a_dynamic_batch_is_resized_and_its_outputs_are_right(run):
    golden = {"y": X @ tflite.WEIGHTS.T}
    measured = measurement(
        run(tflite.dense(batch=-1), inputs={"x": X}, expect=golden, check="cpu", threads=2)
    )
    environment = measured.environment
    assert (measured.runtime_version, len(measured.samples_ms)) == (version("ai-edge-litert"), 5)
    assert environment["shapes"] == {"x": [2, 4]} and len(environment["output_checks"]) == 2
    assert (environment["agent"], environment["threads"], environment["xnnpack_nodes"]) == ("native", 2, 1)
    assert "'y' is wrong" in error_of(run(tflite.dense(batch=-1), inputs={"x": X + 1}, expect=golden))


def test_the_default_threads_are_those_of_the_other_runtimes(run):
    for graph in (tflite.dense(), tflite.reversal(tflite.Graph())):
        assert measurement(run(graph)).environment["threads"] == default_threads()


def test_a_fixed_batch_is_not_resized(run):
    assert "fixed batch" in error_of(run(tflite.dense(), batch_size=2))


def test_a_quantised_output_is_checked_as_integers_or_as_what_they_stand_for(run):
    steps = np.array([[20, -30, 50, 100]], np.int8)
    real = (0.5 * (steps - 3.0)) @ tflite.WEIGHTS.T
    for expected in (real, np.round(real / 2 - 5).astype(np.int8)):
        assert measurement(run(tflite.quantised_dense(), inputs={"x": steps}, expect={"y": expected}))
    assert "'y' is wrong" in error_of(
        run(tflite.quantised_dense(), inputs={"x": steps}, expect={"y": real + 5})
    )


def test_each_input_of_a_signature_gets_its_own_values(run):
    graph = tflite.Graph("subtract")
    graph.apply("SUB", [graph.input("b", [1]), graph.input("a", [1])], [graph.output("y", [1])], "SubOptions")
    graphs, settings = (
        (tflite.dense("dense"), graph),
        {"input_values": {"b": 5, "a": 2}, "expect": {"y": [3]}},
    )
    measured = measurement(run(*graphs, options={"signature": "subtract"}, check="cpu", **settings))
    assert measured.environment["signature"] == "subtract"
    assert "dense, subtract" in error_of(run(*graphs))
    assert "other" in error_of(run(*graphs, options={"signature": "other"}))


@pytest.mark.parametrize(("xnnpack", "providers"), [(True, ["XNNPACK", "builtin"]), (False, ["builtin"])])
def test_the_profile_shows_whose_kernels_ran(run, xnnpack, providers):
    measured = measurement(run(tflite.partly_delegated(), options={"xnnpack": xnnpack}, profile=True))
    assert sorted({row.provider for row in measured.profile}) == providers
    assert "REVERSE_SEQUENCE" in {row.op_type for row in measured.profile}
    assert (measured.environment["nodes"], measured.environment["xnnpack_nodes"]) == (2, xnnpack)


def test_a_model_with_state_is_checked_from_its_first_run(run):
    assert measurement(run(*tflite.counter(), input_values={"x": 3}, expect={"y": [3]}, check="cpu"))


def test_an_output_whose_size_a_run_works_out_is_given_room(run):
    graph = tflite.Graph()
    x, shape = graph.input("x", [2, 4]), graph.input("shape", [2], "int32")
    turned = graph.tensor("turned", [-1, -1])
    graph.apply("RESHAPE", [x, shape], [turned]).apply("ABS", [turned], [graph.output("y", [-1, -1])])
    inputs = {"x": X, "shape": np.array([4, 2], np.int32)}
    assert measurement(run(graph, inputs=inputs, expect={"y": abs(X).reshape(4, 2)}))


@pytest.mark.parametrize("backend", ["gpu", "npu"])
def test_an_absent_accelerator_gives_no_number(run, backend, monkeypatch):
    monkeypatch.setenv("VK_ICD_FILENAMES", "/nowhere")
    assert backend in error_of(run(tflite.dense(), backend=backend))


def test_a_gpu_says_how_much_it_took_and_must_take_something(run, monkeypatch):
    monkeypatch.setattr("benchfleet_worker.runtimes.litert.LiteRt.variables", software_adapter())
    on_gpu = {"backend": "gpu", "allow_software_gpu": True}
    measured = measurement(run(tflite.partly_delegated(), check="cpu", **on_gpu))
    assert (measured.environment["cpu_fallback_nodes"], measured.environment["precision"]) == (1, "fp32")
    assert {"cpu_fallback", "software_gpu"} <= {caveat.code for caveat in measured.caveats}
    untaken = tflite.reversal(tflite.Graph("reverse"))
    outcome = run(tflite.dense("dense"), untaken, options={"signature": "reverse"}, **on_gpu)
    assert "none" in error_of(outcome)


def test_a_bad_file_gets_its_reason_in_one_line(run, tmp_path):
    whole = tflite.save(tmp_path / "whole", tflite.dense()).read_bytes()
    custom = tflite.Graph()
    custom.apply("Mine", [custom.input("x", [1])], [custom.output("y", [1])])
    elsewhere = tflite.save(
        tmp_path / "split", tflite.dense(), externalBuffers=[tflite.schema.ExternalBufferT()]
    )
    for content, named in [
        (whole[: len(whole) // 2], "flatbuffer"),
        (tflite.save(tmp_path / "custom", custom).read_bytes(), "Mine"),
        (elsewhere.read_bytes(), "another file"),
    ]:
        error = error_of(run(content=content))
        assert named in error and "\n" not in error
