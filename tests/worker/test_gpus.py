import ctypes
import os
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pynvml
import pytest

from benchfleet_worker.devices.gpus import GpuDevice, GpuSource
from tests.support import models
from tests.support.parts import missing
from tests.support.webgpu import software_adapter


@pytest.fixture
def nvml(tmp_path, monkeypatch):
    if not shutil.which("cc"):
        missing("a C compiler: apt-get install gcc")
    built = tmp_path / "nvml.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", built, Path(__file__).with_name("nvml.c")], check=True)
    library = ctypes.CDLL(str(built))
    monkeypatch.setattr(pynvml, "nvmlLib", library)
    monkeypatch.setattr(pynvml, "_nvmlGetFunctionPointer_cache", {})
    return library


@pytest.fixture
def real_gpu():
    if not GpuSource("w", None, []).scan():
        pytest.skip("no NVIDIA GPU")


def test_gpus_share_the_host_that_the_cpu_takes_alone(nvml, coordinator, start_worker):
    start_worker(coordinator, kinds=["cpu", "gpu"])
    cpu, first, second = coordinator.heartbeats[-1].devices
    assert (second.key, second.suggested_name) == ("gpu:GPU-2", f"{coordinator.worker}-gpu1")
    assert {offer.backend for offer in first.offers} == {"cuda", "tensorrt", "vulkan", None}
    assert (first.temperature_c, first.facts["driver"]) == (41, "600.1")
    [host] = cpu.claims
    assert (cpu.claims[host], first.claims[host]) == ("exclusive", "shared")


def test_memory_is_the_agents_own_or_unknown(nvml):
    gpu = GpuSource("w", None, []).scan()[0]
    ctypes.c_uint.in_dll(nvml, "user_pid").value = 77
    used = ctypes.c_ulonglong.in_dll(nvml, "user_bytes")
    used.value = 300 << 20
    assert gpu.memory_mb(SimpleNamespace(pid=77)) == 300
    assert gpu.memory_mb(SimpleNamespace(pid=78)) is None
    used.value = 2**64 - 1  # NVML's "not available".
    assert gpu.memory_mb(SimpleNamespace(pid=77)) is None


def test_conditions_tell_throttling_from_idling(nvml):
    gpu, without_meter = GpuSource("w", None, []).scan()
    ctypes.c_uint.in_dll(nvml, "user_pid").value = os.getpid()
    idle = gpu.conditions()
    assert (idle.temperature_c, idle.power_w, idle.clocks_mhz) == (41, 61.5, {"sm": 1410, "memory": 1215})
    assert (idle.throttled, idle.other_processes) == (False, 2)
    assert (without_meter.conditions().power_w, without_meter.conditions().temperature_c) == (None, 41)
    reasons = ctypes.c_ulonglong.in_dll(nvml, "reasons")
    reasons.value = pynvml.nvmlClocksEventReasonApplicationsClocksSetting
    assert gpu.conditions().throttled is False
    reasons.value |= pynvml.nvmlClocksEventReasonSwThermalSlowdown
    hot = gpu.conditions(SimpleNamespace(pid=os.getpid()))
    assert (hot.throttled, hot.throttle_reasons, hot.other_processes) == (True, ("thermal slowdown",), 1)


def test_a_lost_gpu_goes_offline(nvml):
    source = GpuSource("w", None, [])
    ctypes.c_int.in_dll(nvml, "lost").value = 1
    assert [(gpu.report().state, gpu.report().temperature_c) for gpu in source.scan()] == [
        ("offline", None)
    ] * 2


def test_cuda_that_does_not_run_gives_no_number(nvml, coordinator, start_worker, tmp_path):
    start_worker(coordinator, kinds=["gpu"])
    outcome = coordinator.run(models.tiny(tmp_path / "m.onnx"), kind="gpu", backend="cuda")
    assert (outcome.status, outcome.measurements) == ("job_fault", [])


def test_a_run_on_a_gpu_records_its_driver_and_peak(nvml, coordinator, start_worker, tmp_path, monkeypatch):
    readings = iter([500.0])
    monkeypatch.setattr(GpuDevice, "memory_mb", lambda *_: next(readings, 200.0))
    start_worker(coordinator, kinds=["gpu"])
    model = models.matmul_chain(tmp_path / "m.onnx")
    outcome = coordinator.run(model, kind="gpu", iterations=None, max_repeats=0)
    [measured] = outcome.measurements
    assert (measured.peak_gpu_memory_mb, measured.environment["driver"]) == (500, "600.1")


def test_fallback_and_emulation_are_caveats(coordinator, start_worker, tmp_path, monkeypatch):
    for name, value in software_adapter().items():
        monkeypatch.setenv(name, value)
    start_worker(coordinator)
    outcome = coordinator.run(models.partly_cpu_only(tmp_path / "m.onnx"), backend="webgpu")
    assert outcome.status == "succeeded", outcome.error
    [measured] = outcome.measurements
    assert measured.environment["cpu_fallback_nodes"] == 1
    assert {caveat.code for caveat in measured.caveats} == {"cpu_fallback", "software_gpu"}


@pytest.mark.gpu
def test_cuda_runs_on_a_real_gpu(real_gpu, coordinator, start_worker, tmp_path):
    start_worker(coordinator, kinds=["gpu"])
    outcome = coordinator.run(models.matmul_chain(tmp_path / "m.onnx"), kind="gpu", backend="cuda")
    assert outcome.status == "succeeded", outcome.error
    [measured] = outcome.measurements
    assert (measured.backend, measured.environment["cpu_fallback_nodes"]) == ("cuda", 0)
    assert measured.environment["driver"]
