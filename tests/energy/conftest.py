from tests.android.conftest import phone, rig
from tests.ssh.conftest import connect, sshd
from tests.worker.test_gpus import nvml

__all__ = ["connect", "nvml", "phone", "rig", "sshd"]
