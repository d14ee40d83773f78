"""CUDA: against a stand-in driver anywhere, and with PyTorch on a real GPU."""

import subprocess
from contextlib import closing

import pytest

from benchfleet_worker.devices.gpus import GpuSource
from benchfleet_worker.devices.host import CpuDevice
from benchfleet_worker.faults import JobFault
from benchfleet_worker.transports.local import LocalTransport
from tests.functions.conftest import Calls
from tests.support.parts import missing

# A launch returns at once, and its work is done by whoever waits.
DRIVER = """
#include <unistd.h>
static int opened, queued_ms;
void launch(int ms) { opened = 1; queued_ms += ms; }
int cuCtxGetCurrent(void **context) { *context = opened ? &opened : 0; return 0; }
int cuCtxSynchronize(void) { if (queued_ms < 0) return 700; usleep(queued_ms * 1000); return queued_ms = 0; }
"""
LAUNCHES = """
    import ctypes, os
    def f(device, ms):
        print(device, os.environ["CUDA_VISIBLE_DEVICES"])
        driver = ctypes.CDLL("libcuda.so.1")
        return lambda: ms and driver.launch(ms)
"""


class StandInGpu(CpuDevice):
    agent_env = {"CUDA_VISIBLE_DEVICES": "GPU-7"}

    def memory_mb(self, process):
        return None


def test_each_call_is_waited_for_and_must_use_the_gpu(tmp_path, monkeypatch):
    build = subprocess.run(
        "cc -xc - -shared -fPIC -o libcuda.so.1", shell=True, input=DRIVER, text=True, cwd=tmp_path
    )
    if build.returncode:
        missing("a C compiler")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    with closing(LocalTransport()) as local:
        call = Calls(tmp_path, StandInGpu("w", local, []))
        assert min(call(LAUNCHES, backend="cuda", params="ms=5", warmup=0).samples_ms) >= 5
        assert call.log == ["cuda:0 GPU-7\n"]
        with pytest.raises(JobFault, match="never touched the GPU"):
            call(LAUNCHES, backend="cuda", params="ms=0")
        with pytest.raises(JobFault, match="CUDA error 700"):
            call(LAUNCHES, backend="cuda", params="ms=-1")


def test_a_cpu_lease_refuses_a_cuda_case(call):
    with pytest.raises(JobFault, match="cuda can't run on a device of kind cpu"):
        call(LAUNCHES, backend="cuda")


@pytest.fixture
def on_gpu(tmp_path, local):
    gpus = GpuSource("w", local, []).scan()
    if not gpus or not pytest.importorskip("torch").version.cuda:
        pytest.skip("needs an NVIDIA GPU and a CUDA build of PyTorch")
    return Calls(tmp_path, gpus[0])


@pytest.mark.gpu
def test_pytorch_is_synchronised(on_gpu):
    code = """
        import torch
        def f(device):
            held = torch.ones(2**24, device=device)
            return lambda: (held, torch.cuda._sleep(10**8))
    """
    measured = on_gpu(code, backend="cuda")
    assert min(measured.samples_ms) > 20 and measured.peak_gpu_memory_mb >= 64


@pytest.mark.gpu
@pytest.mark.parametrize("body", ["torch.ones(9)", "torch.cuda.synchronize()"])
def test_cpu_work_is_not_reported_as_the_gpus(on_gpu, body):
    with pytest.raises(JobFault, match="its time would be a CPU's"):
        on_gpu(f"import torch\ndef f():\n    return lambda: {body}", backend="cuda")


@pytest.mark.gpu
def test_a_cpu_case_sees_no_gpu(on_gpu, call):
    call("import torch\ndef f():\n    print(torch.cuda.is_available())\n    return lambda: None")
    assert call.log[-1].endswith("False\n")
