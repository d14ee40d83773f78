"""What the meters share that are asked for each reading, in this process or through a device's shell."""

import shlex
import threading
import time
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import cached_property

from benchfleet_worker.meters import MeterError, PowerMeter, PowerOptions, Reading
from benchfleet_worker.transports.base import Conversation, Converses
from benchfleet_worker.transports.lines import read_to_end

_ANSWER_S, _SLOW_S = 15.0, 0.15
_END = b"@@answered\n"
# All is built into the shell, so a reading starts no program. It ends with its input, and so with the worker.
_ANSWERING = """
show() {
  for file; do
    [ ! -e "$file" ] || { value=; read -r value <"$file"; echo "$file\t$value"; }
  done
}
trap exit HUP PIPE TERM
while read -r question; do eval "$question" </dev/null 2>/dev/null; echo; echo @@answered; done
"""


class SysfsOptions(PowerOptions):
    root: str = "/sys"
    """Where sysfs is, as in a container that is given the host's."""


class ShellMeter(PowerMeter):
    """It keeps one shell open on the device."""

    def ask(self, question: str) -> str:
        """What one line of shell prints."""

        def read_line(timeout_s: float) -> bytes | None:
            if (line := self._shell.read_line(timeout_s)) == b"":
                raise MeterError("the device's shell has ended")
            return b"" if line == _END else line

        with self._asking:  # The polling thread asks too, and each must get its own answer.
            self._shell.write(question.encode() + b"\n")
            lines = read_to_end(read_line, None, time.monotonic() + _ANSWER_S, "the device does not answer")
            return b"".join(lines).decode(errors="replace")

    def find(self, folders: str, *names: str) -> dict[str, dict[str, str]]:
        """By folder, the first line of each file that exists; empty if it is unreadable. All are globs."""
        root, found = shlex.quote(self.options.root), dict[str, dict[str, str]]()
        for path, value in self._shown(f"{root}/{folders}/{name}" for name in names).items():
            folder, _, name = path.rpartition("/")
            found.setdefault(folder, {})[name] = value
        return found

    def numbers(self, paths: Sequence[str]) -> list[int] | None:
        """None if any can't be read just now."""
        shown = self._shown(map(shlex.quote, paths))
        try:
            return [int(shown[path]) for path in paths]
        except (KeyError, ValueError):
            return None

    def _shown(self, words: Iterable[str]) -> dict[str, str]:
        lines = self.ask(f"show {' '.join(words)}").splitlines()
        return dict(line.split("\t", 1) for line in lines if "\t" in line)

    @cached_property
    def _asking(self) -> threading.Lock:
        return threading.Lock()

    @cached_property
    def _shell(self) -> Conversation:
        transport = self.device.transport
        if not isinstance(transport, Converses):
            raise MeterError("this kind of device has no shell")
        return self.held.enter_context(closing(transport.converse(_ANSWERING)))


class PolledMeter(PowerMeter):
    """`poll` is called on a thread, every `period_s`."""

    period_s = 0.1
    is_counter = False
    """Whether `poll` gives joules so far, and not watts."""

    @abstractmethod
    def poll(self) -> float | None:
        """None to skip a turn."""

    def open(self) -> None:
        """A subclass finds its sensor first."""
        self._readings: list[Reading] = []
        self._failure: Exception | None = None
        self._closing = threading.Event()
        thread = threading.Thread(target=self._record, name="meter", daemon=True)
        thread.start()
        self.held.callback(thread.join, 1)
        self.held.callback(self._closing.set)

    def readings(self) -> Sequence[Reading]:
        if self._failure:
            raise self._failure
        return self._readings[:]

    def _record(self) -> None:
        since, before = None, 0.0
        try:
            while not self._closing.wait(self.period_s):
                asked, value, answered = time.monotonic(), self.poll(), time.monotonic()
                at = (asked + answered) / 2
                # A counter that hasn't moved, or a slow answer, doesn't say when the energy was spent.
                if value is None or (self.is_counter and (value == before or answered - asked > _SLOW_S)):
                    continue
                if since is not None:
                    watts = (value - before) / (at - since) if self.is_counter else value
                    self._readings.append(Reading(since, at, watts))
                since, before = at, value
        except Exception as error:  # noqa: BLE001 - `readings` raises it on the attempt's thread
            self._failure = error
