"""What happened on a device, as seen from inside its programs. The other half is witness.c."""

import os
import shutil
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.support.parts import missing

MODEL_MARK = "chaos_model_mark"
"""Every model holds these bytes, so whoever writes them is pushing one."""


@dataclass
class Timing:
    """One agent's timing loop, from its first reading of the clock to its report, or to its last reading."""

    began_s: float
    ended_s: float
    first_run_ms: float | None = None


def build_library(folder):
    if not shutil.which("cc"):
        missing("a C compiler")
    source, library = Path(__file__).with_suffix(".c"), folder / "witness.so"
    options = ["-shared", "-fPIC", "-O1", "-U_FORTIFY_SOURCE", f'-DMODEL_MARK="{MODEL_MARK}"']
    subprocess.run(["cc", *options, source, "-o", library], check=True)
    return library


class Witness:
    def __init__(self, folder, library):
        folder.mkdir(parents=True)
        self._folder, self.library = folder, Path(shutil.copy(library, folder))
        (folder / "log").touch()
        (folder / "skew").write_bytes(bytes(8))

    def skew_clock(self, seconds):
        """For the programs that have this witness loaded, and no others."""
        with (self._folder / "skew").open("r+b") as file:
            file.write(struct.pack("q", seconds))

    def hold(self, stage):
        return Hold(self._folder / f"hold-{stage}")

    def timings(self):
        found = {}
        for line in (self._folder / "log").read_text().splitlines():
            agent, event, at_ns, value = line.split()
            at_s = int(at_ns) / 1e9
            timing = found.setdefault(agent, Timing(at_s, at_s))
            timing.ended_s = at_s
            if event == "measured":
                timing.first_run_ms = float(value)
        return list(found.values())


class Hold:
    """Keeps the next program that reaches a stage there, as a slow push, load or inference would."""

    def __init__(self, path):
        draft = path.with_suffix(".part")
        draft.write_text("stay")
        self._path, self._file = path, draft.open("r+b")
        draft.replace(path)

    @property
    def caught(self):
        return os.fstat(self._file.fileno()).st_nlink == 0

    def release(self):
        if not self._file.closed:
            if not self.caught:
                self._path.unlink(missing_ok=True)
            self._file.truncate(0)
            self._file.close()
