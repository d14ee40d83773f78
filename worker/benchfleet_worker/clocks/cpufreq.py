"""Holding every core at its top frequency with the `performance` governor."""

import shlex
import time
from collections.abc import Mapping

from benchfleet_worker.faults import JobFault, LabFault
from benchfleet_worker.transports.base import Command, Transport

CPUFREQ = "/sys/devices/system/cpu/cpufreq"
_LOCKED = "performance"
_TIMEOUT_S = 30.0
_END = "end-of-script"


class Governors:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._is_phone = transport.platform.system == "android"

    def state(self) -> dict[str, str]:
        """Each policy's governor, by its file."""
        files = f"{shlex.quote(CPUFREQ)}/policy*/scaling_governor"
        lines = self._run(f'for f in {files}; do read -r g <"$f" && echo "governor $g $f"; done 2>/dev/null')
        found = [line.split(" ", 2) for line in lines if line.startswith("governor ")]
        return {path: governor for _, governor, path in found}

    def lock(self, before: Mapping[str, str]) -> None:
        if not before:
            raise JobFault("Its CPU has no cpufreq governor, as on a virtual machine or a Mac.")
        self._set(dict.fromkeys(before, _LOCKED))

    def restore(self, before: Mapping[str, str]) -> None:
        self._set(before)

    def _set(self, wanted: Mapping[str, str]) -> None:
        if not (changes := self._unmet(wanted)):
            return
        script = "\n".join(f"echo {shlex.quote(name)} >{shlex.quote(path)}" for path, name in changes.items())
        self._run(script)
        if self._is_phone and self._unmet(wanted):
            # Android's own su and Magisk's spell their options differently, but both read standard input.
            self._run(f"echo {shlex.quote(script)} | su")
        if refused := self._unmet(wanted):
            path, name = next(iter(refused.items()))
            needs = (
                "a rooted phone that grants su to the shell" if self._is_phone else "write access, as root"
            )
            raise JobFault(f"{path} could not be set to {name}. That needs {needs}.")

    def _unmet(self, wanted: Mapping[str, str]) -> dict[str, str]:
        now = self.state()
        return {path: name for path, name in wanted.items() if now.get(path) != name}

    def _run(self, script: str) -> list[str]:
        """A cancellation doesn't cut it short, since undoing comes after one."""
        shell = "/system/bin/sh" if self._is_phone else "/bin/sh"
        process = self._transport.launch(Command([shell, "-c", f"{script}\necho; echo {_END}"]))
        deadline = time.monotonic() + _TIMEOUT_S
        lines: list[str] = []
        try:
            while line := process.read_line(max(0.0, deadline - time.monotonic())):
                if (text := line.decode(errors="replace").rstrip()) == _END:
                    return lines
                lines.append(text)
        finally:
            process.kill()
        raise LabFault("The device did not answer about its CPU governors.")
