"""The lab's programs, and disks that can safely be filled."""

import errno
import os
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.parts import eventually

_LARGEST_DISK_TO_FILL = 512 * 2**20


def family(pid):
    """A process and its descendants."""
    return [parent := psutil.Process(pid), *parent.children(recursive=True)]


def signal_all(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


class Service:
    """`serve` or `worker`. Its output goes to a file in its shell's folder."""

    def __init__(self, shell, argv, ready_line):
        """It is up once it logs `ready_line`. `serve` answers /healthz earlier, while it may yet exit."""
        self.log = shell.folder / "service.log"
        self._shell, self._argv, self._ready_line = shell, argv, ready_line
        self.process, self._earlier_bytes = None, 0

    def launch(self):
        with self.log.open("ab") as log:
            self._earlier_bytes = log.tell()
            self.process = subprocess.Popen(
                self._argv, cwd=self._shell.folder, env=self._shell.environment, stdout=log, stderr=log
            )

    def said(self):
        """Since it was last launched."""
        with self.log.open("rb") as log:
            log.seek(self._earlier_bytes)
            return log.read().decode(errors="replace")

    def keep_launching(self):
        """It refuses to start while its broker or database is down, so this does what systemd would."""

        def is_up():
            if self.process is None or self.process.poll() is not None:
                self.launch()
            return self._ready_line in self.said()

        eventually(is_up, 120, f"the service that writes {self.log}")

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class SmallDisk:
    """A tmpfs over `folder`, seen only by commands that begin with `prefix`, and here as `path`."""

    def __init__(self, folder, megabytes):
        folder.mkdir(parents=True)
        script = f'mount -t tmpfs -o size={megabytes}m disk "$0" && echo mounted && read -r _'
        self._holder = subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout.readline(), f"could not mount a tmpfs on {folder}"
        pid = self._holder.pid
        self.prefix = ["nsenter", f"--target={pid}", "--user", "--mount", "--preserve-credentials"]
        self.path = Path(f"/proc/{pid}/root{folder}")

    def close(self):
        self._holder.communicate()


@contextmanager
def filled(folder):
    """Leave no free block on the small file system that holds `folder`."""
    disk = os.statvfs(folder)
    assert disk.f_blocks * disk.f_frsize <= _LARGEST_DISK_TO_FILL, f"{folder} is on a real disk"
    ballast = folder / "ballast"
    try:
        with ballast.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(2**20))
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
    try:
        yield
    finally:
        ballast.unlink()
