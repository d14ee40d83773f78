"""The installed command, as a user's shell runs it."""

import json
import os
import shlex
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.parts import free_port

COMMAND = Path(sys.executable).with_name("benchfleet")


class Shell:
    def __init__(self, folder, command=COMMAND, **variables):
        self.folder, self._command = folder, command
        folder.mkdir(parents=True, exist_ok=True)
        private = {
            "BENCHFLEET_HOME": str(folder / "home"),
            "BENCHFLEET_LOCK_FOLDER": str(Path(variables.get("BENCHFLEET_HOME", folder / "home"), "locks")),
            "ANDROID_ADB_SERVER_PORT": str(free_port()),
            "PATH": str(command.parent),  # without adb, so that no adb server is left behind
        }
        self.environment = os.environ | private | variables

    def start(self, line, *, output=subprocess.PIPE, **variables):
        return subprocess.Popen(
            [self._command, *shlex.split(line)],
            cwd=self.folder,
            env=self.environment | variables,
            stdout=output,
            stderr=output,
            text=True,
        )

    def __call__(self, line, status=0, **variables):
        with self.start(line, **variables) as process:
            try:
                out, err = process.communicate()
            finally:
                process.kill()
        assert process.returncode == status, err
        assert "Traceback" not in err, err
        return out, err

    def json(self, line, status=0):
        return json.loads(self(f"{line} --format json", status)[0])

    @contextmanager
    def service(self, line, **variables):
        """Run `serve` or `worker`. Its output goes to a file named after it in the folder."""
        with (self.folder / f"{line.split()[0]}.log").open("a") as log:
            process = self.start(line, output=log, **variables)
        try:
            yield process
        finally:
            process.terminate()
            process.wait(60)
