from tests.android.conftest import phone, rig
from tests.ssh.conftest import connect, sshd

__all__ = ["connect", "phone", "rig", "sshd"]
