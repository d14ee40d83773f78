"""Finding or starting the adb server, without the cost of importing adbutils."""

import logging
import os
import shutil
import socket
import subprocess
from dataclasses import dataclass
from typing import Self

from benchfleet_contract.errors import InputError

_LOOPBACK = "127.0.0.1"
_CONNECT_TIMEOUT_S = 1.0
_START_TIMEOUT_S = 10.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class AdbServer:
    host: str
    port: int

    @classmethod
    def from_environment(cls) -> Self:
        port = os.environ.get("ANDROID_ADB_SERVER_PORT", "").strip() or "5037"
        if not (port.isdecimal() and 0 < int(port) < 65536):
            raise InputError(f"ANDROID_ADB_SERVER_PORT must be a port from 1 to 65535, not {port!r}")
        return cls(os.environ.get("ANDROID_ADB_SERVER_HOST") or _LOOPBACK, int(port))

    def is_listening(self) -> bool:
        try:
            socket.create_connection((self.host, self.port), _CONNECT_TIMEOUT_S).close()
        except OSError:
            return False
        return True

    def start(self) -> bool:
        """Start it, if it belongs on this machine and the user has installed adb."""
        program = installed_adb()
        if program is None or self.host not in (_LOOPBACK, "localhost"):
            return False
        try:
            subprocess.run(
                [program, "-P", str(self.port), "start-server"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=_START_TIMEOUT_S,
                check=True,
            )
        except (OSError, subprocess.SubprocessError) as error:
            log.warning("No phones can be seen, because the adb server did not start: %s", error)
            return False
        return True


def installed_adb() -> str | None:
    # Not the copy inside adbutils, which would leave a daemon on every machine that ever ran a benchmark.
    candidates = [os.environ.get("ADBUTILS_ADB_PATH") or "adb"]
    if sdk := os.environ.get("ANDROID_HOME"):
        candidates.append(f"{sdk}/platform-tools/adb")
    return next(filter(None, map(shutil.which, candidates)), None)
