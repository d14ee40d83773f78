"""adbd has no authentication, so the stand-in's confinement is tested too."""

import errno
import subprocess
import sys

import psutil

from tests.rig.phones import NEW_NETWORK, SANDBOX, PhoneRig


def test_the_sandbox_forbids_vsock(rig):
    script = "import socket; socket.socket(socket.AF_VSOCK)"
    done = subprocess.run(
        [*NEW_NETWORK, *SANDBOX, sys.executable, "-c", script], capture_output=True, text=True
    )
    assert f"[Errno {errno.EPROTONOSUPPORT}]" in done.stderr


def test_adbd_is_confined_and_ends_with_the_rig_even_if_frozen(tmp_path):
    before = set(psutil.Process().children(recursive=True))
    with PhoneRig(tmp_path) as rig:
        phone = rig.plug()
        assert phone.port not in [c.laddr.port for c in psutil.net_connections() if c.status == "LISTEN"]
        phone.freeze()
        started = set(psutil.Process().children(recursive=True)) - before
    assert started
    assert not [process for process in started if process.is_running()]
