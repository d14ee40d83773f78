import ctypes
import shutil
import threading
from types import SimpleNamespace

import pytest

from benchfleet_worker.clocks import cpufreq
from benchfleet_worker.clocks.locking import clocks_as_asked, undo_left_locks
from benchfleet_worker.config import DeviceSettings
from benchfleet_worker.devices.gpus import GpuSource
from benchfleet_worker.devices.host import CpuDevice
from benchfleet_worker.devices.inventory import HeldDevice
from benchfleet_worker.faults import JobFault, LabFault
from benchfleet_worker.transports.local import LocalTransport
from tests.worker.test_gpus import nvml  # noqa: F401


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A CPU whose governors are files in a folder of the test's."""
    monkeypatch.setattr(cpufreq, "CPUFREQ", str(tmp_path / "cpu freq"))
    files = [tmp_path / f"cpu freq/policy{core}/scaling_governor" for core in (0, 4)]
    for file, name in zip(files, ("schedutil", "powersave"), strict=True):
        file.parent.mkdir(parents=True)
        file.write_text(f"{name}\n")
    held = holding(CpuDevice("w", LocalTransport(), []))
    return SimpleNamespace(held=held, files=files, read=lambda: [file.read_text().strip() for file in files])


def holding(device, allowed=True):
    return HeldDevice(device, device.report(), 0, DeviceSettings(allow_lock_clocks=allowed))


def clocks(held, home, lock=True):
    return clocks_as_asked(lock, held, home, threading.Event())


def journals(home):
    return list(home.glob("clocks/*.json"))


def leave_locked(host, tmp_path):
    """Leaves the governors and tmp_path/home as a worker killed during a job does."""
    with clocks(host.held, tmp_path / "other"):
        shutil.copytree(tmp_path / "other", tmp_path / "home")
    for file in host.files:
        file.write_text("performance\n")


def test_a_failed_job_unlocks_and_a_running_one_is_left_locked(host, tmp_path):
    with pytest.raises(JobFault, match="crashed"), clocks(host.held, tmp_path):
        undo_left_locks([host.held], tmp_path)
        assert host.read() == ["performance"] * 2
        raise JobFault("crashed")
    assert (host.read(), journals(tmp_path)) == (["schedutil", "powersave"], [])


def test_the_worker_must_allow_it(host, tmp_path):
    with (
        pytest.raises(JobFault, match="allow_lock_clocks"),
        clocks(holding(host.held.device, None), tmp_path),
    ):
        pass
    assert host.read() == ["schedutil", "powersave"]


def test_half_a_lock_is_undone(host, tmp_path):
    # No one can write this, not even root, and it reads as one word.
    host.files[1].unlink()
    host.files[1].symlink_to("/proc/sys/kernel/ostype")
    with pytest.raises(JobFault, match=r"policy4.*write access"), clocks(host.held, tmp_path):
        pass
    assert (host.read()[0], journals(tmp_path)) == ("schedutil", [])


def test_a_cpu_without_governors_is_refused(host, tmp_path):
    shutil.rmtree(cpufreq.CPUFREQ)
    with pytest.raises(JobFault, match="no cpufreq governor"), clocks(host.held, tmp_path):
        pass


def test_a_killed_workers_lock_is_undone_at_the_next_start(host, tmp_path, coordinator, start_worker):
    leave_locked(host, tmp_path)
    start_worker(coordinator)
    assert (host.read(), journals(tmp_path / "home")) == (["schedutil", "powersave"], [])


def test_no_job_runs_on_clocks_that_may_still_be_locked(host, tmp_path):
    leave_locked(host, tmp_path)
    shutil.rmtree(host.files[0].parent)
    with pytest.raises(LabFault, match="may still be locked"), clocks(host.held, tmp_path / "home", False):
        pass


def test_a_gpu_is_locked_through_nvml(nvml, tmp_path):  # noqa: F811
    held = holding(GpuSource("w", LocalTransport(), []).scan()[1])
    locked_mhz = (ctypes.c_uint * 3).in_dll(nvml, "locked_mhz")
    with clocks(held, tmp_path):
        assert list(locked_mhz) == [0, 0, 1400]
    assert list(locked_mhz) == [0, 0, 0]
    ctypes.c_int.in_dll(nvml, "unprivileged").value = 1
    with pytest.raises(JobFault, match="Insufficient Permissions"), clocks(held, tmp_path):
        pass
    assert journals(tmp_path) == []
