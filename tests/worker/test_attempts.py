"""Real models on the real Python agent, through one shared worker."""

import mmap
import os
import threading
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest

from benchfleet_agents.file_cache import evict
from benchfleet_worker.attempts.agent import Agent
from benchfleet_worker.devices.host import host_resource
from benchfleet_worker.storage.claims import claimed, lock_folder
from tests.support import models
from tests.support.parts import missing
from tests.worker.coordinator import coordinator_with_worker


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def lab(home):
    with coordinator_with_worker(home) as lab:
        yield lab


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.onnx"


def measurement(outcome):
    assert outcome.status == "succeeded", (outcome.error, outcome.log)
    return outcome.measurements[0]


def test_a_comparison_out_of_time_finishes_its_pair_with_short_runs_and_a_cool_down_each(lab, path):
    model = lab.artifact(models.tiny(path))
    side_b = {"name": "b", "model": model, "backend": "cpu", "cooldown": 0.02, "iterations": 4}
    outcome = lab.run(model, iterations=None, cooldown=0.01, against=side_b, pairing={"max_time": 0.001})
    a, b = sorted(outcome.measurements, key=lambda run: run.side)
    assert 3 <= len(a.samples_ms) <= 2000 and len(b.samples_ms) == 4
    assert a.cooldown_s >= 0.01 and b.cooldown_s >= 0.02


def test_counts_are_exact_and_conditions_are_recorded(lab, path):
    attempt = lab.send(models.tiny(path), iterations=7, warmup=2, cooldown=0.05)
    measured = measurement(lab.outcome(attempt))
    assert (len(measured.samples_ms), len(measured.warmup_ms), measured.cooldown_s) == (7, 2, 0.05)
    assert list(dict.fromkeys(lab.phases[attempt])) == ["pushing", "loading", "cooling", "measuring"]
    assert measured.environment["shapes"] == {"x": [1, 4]}
    assert measured.environment["agent"] == "python"
    assert measured.environment["os"] and measured.environment["hardware"]
    assert measured.peak_gpu_memory_mb is None
    assert measured.caveats == []


def test_a_host_does_not_cool_down_unless_asked(lab, path):
    attempt = lab.send(models.tiny(path))
    assert measurement(lab.outcome(attempt)).cooldown_s == 0
    assert not {"cooling", "locking"} & set(lab.phases[attempt])


def test_external_data_loads_and_is_fetched_once(lab, path):
    model = lab.artifact(models.external_data(path), path.with_name("weights.bin"))
    measurement(lab.run(model))
    measurement(lab.run(model))
    assert [lab.downloads.count(file.sha256) for file in model.files] == [1, 1]


def test_the_native_agent_runs_on_the_host_too(lab, path):
    if not find_spec("ziglang"):
        missing('ziglang: pip install ".[android]"')
    measured = measurement(lab.run(models.typed_inputs(path), agent="native"))
    assert (measured.environment["agent"], len(measured.samples_ms)) == ("native", 5)


def test_a_backend_that_needs_static_shapes_is_loaded_with_them(lab, path, monkeypatch):
    loads, load = [], Agent.load
    monkeypatch.setattr("benchfleet_worker.runtimes.onnxruntime._NEED_STATIC_SHAPES", {"cpu"})
    monkeypatch.setattr(Agent, "load", lambda *arguments: loads.append(load(*arguments)) or loads[-1])
    measurement(lab.run(models.dynamic(path), batch_size=2, dims={"sequence": 1}))
    assert [loaded.inputs[0].shape for loaded in loads] == [("batch", "sequence", 8), (2, 1, 8)]


def test_chosen_cores_set_the_thread_count(lab, path, monkeypatch):
    core = min(os.sched_getaffinity(0))
    frequencies = {core: 3_000_000, core + 1: 1_000_000}
    monkeypatch.setattr("benchfleet_worker.devices.host.host_frequencies_khz", lambda: frequencies)
    environment = measurement(lab.run(models.tiny(path), cores="big")).environment
    assert (environment["affinity"], environment["threads"]) == ([core], 1)


def test_an_unset_batch_is_one_and_is_named(lab, path):
    measured = measurement(lab.run(models.dynamic(path), dims={"sequence": 4}))
    assert (measured.environment["shapes"], measured.inputs_per_run) == ({"x": [1, 4, 8]}, 1)
    [caveat] = measured.caveats
    assert caveat.code == "defaulted_dims"
    assert "--batch-size" in caveat.message


def test_every_type_of_input_is_accepted(lab, path):
    measurement(lab.run(models.typed_inputs(path)))


def test_the_users_own_values_reach_the_model(lab, path, tmp_path):
    def run_with(index):
        np.savez(tmp_path / "inputs.npz", ids=np.full((1, 16), index, np.int64))
        return lab.run(models.lookup(path, rows=50), inputs=lab.artifact(tmp_path / "inputs.npz"))

    measurement(run_with(49))
    assert run_with(50).status == "job_fault"


def test_a_corrupt_model_is_the_jobs_fault(lab, path):
    outcome = lab.run(models.corrupt(path))
    assert outcome.status == "job_fault"
    assert "Traceback" not in outcome.error


def test_a_hang_times_out_naming_the_phase(lab, path):
    measurement(lab.run(models.tiny(path)))  # The warm parent is up, so loading takes no time.
    outcome = lab.run(models.hanging(path), timeout=1.5)
    assert outcome.status == "job_fault"
    assert "Timed out after 1.5 s while measuring" in outcome.error


@pytest.mark.parametrize(("phase", "cooldown"), [("cooling", 600), ("measuring", 0)])
def test_a_heartbeat_carries_a_cancellation_back(lab, path, phase, cooldown):
    attempt = lab.send(models.hanging(path), cooldown=cooldown)
    lab.wait_for_phase(attempt, phase)
    lab.stops.append(attempt)
    assert lab.outcome(attempt).status == "cancelled"


def test_a_duplicate_message_does_nothing(lab, path):
    attempt = lab.send(models.tiny(path))
    lab.publish(attempt)
    lab.outcome(attempt)
    lab.publish(attempt)
    lab.run(path)
    assert lab.phases[attempt].count("measuring") == 1


def test_a_cpu_job_waits_while_a_gpu_shares_the_host(lab, home, path):
    with claimed(lock_folder(), {host_resource(): "shared"}, threading.Event(), lambda: None):
        attempt = lab.send(models.tiny(path))
        lab.wait_for_phase(attempt, "locking")
        assert lab.phases[attempt] == ["locking"]
    measurement(lab.outcome(attempt))


def test_a_strangers_library_is_refused_before_it_is_fetched(lab, path, tmp_path):
    (tmp_path / "lib.so").write_bytes(b"code")
    library = lab.artifact(tmp_path / "lib.so")
    outcome = lab.run(models.tiny(path), runtime_library=library)
    assert (outcome.status, "--allow-code" in outcome.error) == ("job_fault", True)
    assert library.digest not in lab.downloads


def test_a_job_for_a_device_that_has_gone_is_handed_back(lab, path):
    outcome = lab.run(models.tiny(path), key="android:unplugged")
    assert (outcome.status, "no longer online" in outcome.error) == ("returned", True)


def test_a_damaged_download_is_the_labs_fault(lab, path):
    model = lab.artifact(models.tiny(path, offset=77))
    lab.blobs[model.digest] = b"damaged"
    assert lab.run(model).status == "lab_fault"
    measurement(lab.run(path))


def test_a_job_from_a_newer_coordinator_is_handed_back(lab):
    lab.unstarted["newer"] = SimpleNamespace(model_dump=lambda mode: {"case": {"runtime": "unheard-of"}})
    lab.publish("newer")
    assert "upgrade" in lab.outcome("newer").error


def test_a_bug_still_ends_in_an_outcome(lab, path, monkeypatch):
    monkeypatch.setattr("benchfleet_worker.attempts.attempt.runner_for", lambda *_: 1 / 0)
    outcome = lab.run(models.tiny(path))
    assert (outcome.status, "ZeroDivisionError" in outcome.log) == ("lab_fault", True)


def test_xnnpack_sees_the_graph_with_its_dimensions_fixed(coordinator, start_worker, tmp_path, monkeypatch):
    """The CPU's provider stands in for it, since only Android's build has it."""
    loads, load = [], Agent.load
    monkeypatch.setattr(
        Agent, "load", lambda agent, asked: loads.append(asked) or load(agent, asked | {"backend": "cpu"})
    )
    start_worker(coordinator)
    model = models.dynamic(tmp_path / "m.onnx")
    outcome = coordinator.run(model, backend="xnnpack", dims={"batch": 2, "sequence": 5})
    assert outcome.status == "succeeded", outcome.error
    assert (loads[-1]["backend"], loads[-1]["free_dims"]) == ("xnnpack", {"batch": 2, "sequence": 5})


@pytest.mark.parametrize("agent", ["python", "native"])
def test_cold_starts_are_fresh_processes_and_leave_the_timed_run_alone(lab, path, home, agent):
    model = models.matmul_chain(path, size=256)
    measured = measurement(lab.run(model, cold_starts=3, agent=agent, warmup=2, iterations=4))
    assert (len(measured.cold_starts_ms), len(measured.warmup_ms), len(measured.samples_ms)) == (3, 2, 4)
    assert min(measured.cold_starts_ms) > min(measured.samples_ms)
    (probe := home / "probe").write_bytes(b"x" * 10_000)
    can_drop = evict(str(probe))  # Not where the tests' folder is in memory.
    assert measured.environment["file_cache_dropped"] is can_drop
    assert ("file_cache_kept" in [each.code for each in measured.caveats]) is not can_drop


def test_a_file_that_is_mapped_is_not_said_to_have_left_the_cache(tmp_path):
    (path := tmp_path / "weights").write_bytes(b"x" * 100_000)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        assert mapped.read() and not evict(str(path))
