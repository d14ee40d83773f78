"""A phone's own meters: its power rails, through Perfetto, and its battery's gauge."""

import base64
import io
import re
import shlex
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from benchfleet_contract.base import Name
from benchfleet_contract.onnx_files import VARINT, CorruptError, fields, nested, text
from benchfleet_worker.meters import MeterError, PowerOptions, Reading
from benchfleet_worker.meters.polling import PolledMeter, ShellMeter, SysfsOptions
from benchfleet_worker.sensors.dumpsys import parse_battery

_CONFIG = (
    "buffers { size_kb: 1024 } write_into_file: true file_write_period_ms: 1000 flush_period_ms: 1000 "
    'data_sources { config { name: "android.power" '
    "android_power_config { battery_poll_ms: 250 collect_power_rails: true } } }"
)
# Perfetto may write only to this folder. The shell's end is the recording's, however it comes.
_RECORD = (
    "trace=/data/misc/perfetto-traces/benchfleet-$$; rm -f ${trace%-*}-*; "
    f"echo {shlex.quote(_CONFIG)} | perfetto --txt -c - -o $trace >/dev/null 2>&1 & "
    "trap 'kill $!; rm -f $trace' EXIT"
)
_FETCH_S = 1.0


class _RailOptions(PowerOptions):
    rails: tuple[Name, ...] = ()


class Rails(ShellMeter):
    """They lie downstream of the battery, so a charger doesn't disturb them."""

    Options = _RailOptions
    least_s = 4.0

    def open(self) -> None:
        if not self.ask("command -v perfetto").strip():
            raise MeterError("the phone has no perfetto")
        asked, uptime, answered = time.monotonic(), self.ask("show /proc/uptime"), time.monotonic()
        self._booted = (asked + answered) / 2 - float(uptime.split()[1])
        self._fetched, self._trace = answered, b""
        self.ask(_RECORD)

    def readings(self) -> Sequence[Reading]:
        if time.monotonic() - self._fetched > _FETCH_S:  # Each fetch is work for the phone.
            answer = self.ask(f"kill -0 $! && echo runs && tail -c +{len(self._trace) + 1} $trace | base64")
            if not answer.startswith("runs"):
                raise MeterError("perfetto can't record on this phone")
            self._trace += base64.b64decode(answer.removeprefix("runs"))
            self._fetched = time.monotonic()
        names, polls = read_rails(self._trace)
        if polls and not names:
            raise MeterError("the phone has no power rails")
        if names and not {*self.options.rails} <= {*names.values()}:
            raise MeterError(f"the phone's rails are {', '.join(names.values())}")
        used = [index for index, name in names.items() if name in (self.options.rails or [name])]
        self.covers = "the rails " + " + ".join(sorted(names[index] for index in used))
        totals = {
            self._booted + max(poll[index][0] for index in used) / 1e3: sum(poll[index][1] for index in used)
            for poll in polls
            if poll.keys() >= {*used}
        }
        return [Reading(a, b, (totals[b] - totals[a]) / 1e6 / (b - a)) for a, b in pairwise(sorted(totals))]


def read_rails(trace: bytes) -> tuple[dict[int, str], list[dict[int, tuple[int, int]]]]:
    """Each rail's name by its index, and for each poll its ms since boot and its microjoules so far.

    The field numbers are those of Perfetto's trace_packet.proto and power_rails.proto.
    """
    file, names, polls = io.BytesIO(trace), {}, []
    with suppress(CorruptError):  # The last packet may be half written.
        for end in nested(file, len(trace), 1, 40):
            poll = {}
            for number, kind, size in fields(file, end):
                if kind == VARINT:
                    continue
                numbers, name = defaultdict[int, int](int), ""
                for part, part_kind, value in fields(file, file.tell() + size):
                    if part_kind == VARINT:
                        numbers[part] = value
                    elif part == 2:
                        name = text(file, file.tell() + value)
                if number == 1:
                    names[numbers[1]] = name
                elif number == 2:
                    poll[numbers[1]] = numbers[2], numbers[3]
            polls.append(poll)
    return names, polls


_ON_A_CHARGER = (
    "USB or a charger is charging the phone, so its battery hides the load. Unplug it and use adb over Wi-Fi"
)
_ASK_SERVICE = "cmd battery get -f current_now; dumpsys battery"
# Vendors give amperes in micro or milli. No phone draws 10 A, nor under 10 mA at work.
_LEAST_MICROAMPS = 10_000
_CELLS_V = (2.5, 10.0)


class Battery(ShellMeter, PolledMeter):
    """Vendors differ in the sign of the current too, but an unplugged phone only discharges."""

    Options = SysfsOptions
    covers = "the whole phone"
    period_s, lag_s, least_s = 0.5, 5.0, 15.0
    may_freeze = True

    def open(self) -> None:
        self._currents: set[int] = set()
        self._folder = f"{self.options.root}/class/power_supply/battery"
        self.check()
        self._has_files = self._from_files() is not None
        if not self._has_files:  # Many phones hide them from the shell.
            self.period_s = 2.0  # Asking the service starts two programs.
        if self.poll() is None:
            raise MeterError("the phone doesn't give its battery's current")
        super().open()

    def poll(self) -> float | None:
        """Volts times the current, in whichever unit that has."""
        if (found := self._from_files() if self._has_files else self._from_service()) is None:
            return None
        current, voltage = found
        volts = next((v for v in (voltage / 1e6, voltage / 1e3) if _CELLS_V[0] < v < _CELLS_V[1]), None)
        if volts is None:
            raise MeterError(f"the battery's voltage reads {voltage}")
        self._currents = {min([current, *self._currents]), max([current, *self._currents])}
        return abs(current) * volts

    def readings(self) -> Sequence[Reading]:
        found = super().readings()
        amperes = 1e-6 if max(map(abs, self._currents)) >= _LEAST_MICROAMPS else 1e-3
        return [each._replace(watts=each.watts * amperes) for each in found]

    def check(self) -> None:
        _require_unplugged(self.ask("dumpsys battery"))
        if self._currents and min(self._currents) < 0 < max(self._currents):
            raise MeterError("the battery's current changed direction, so it was charged meanwhile")

    def _from_files(self) -> list[int] | None:
        if re.search(r"\tCharging", self.ask(f"show {shlex.quote(self._folder)}/status")):
            raise MeterError(_ON_A_CHARGER)
        return self.numbers([f"{self._folder}/current_now", f"{self._folder}/voltage_now"])

    def _from_service(self) -> list[int] | None:
        answer = self.ask(_ASK_SERVICE)
        _require_unplugged(answer)
        found = re.match(r"(-?\d{1,9})\s*\n.*?^\s*voltage: (\d+)", answer, re.DOTALL | re.MULTILINE)
        return [int(found[1]), int(found[2])] if found else None


def _require_unplugged(dumpsys: str) -> None:
    charging = parse_battery(dumpsys).charging
    if charging is None:
        raise MeterError("the phone doesn't say whether it is charging; `dumpsys battery reset` may help")
    if charging:
        raise MeterError(_ON_A_CHARGER)
