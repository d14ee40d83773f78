"""Linux's own meters, on a host or a board: RAPL's counters, and INA sensors under hwmon."""

import math
import posixpath
import re

from benchfleet_contract.base import Name
from benchfleet_worker.meters import MeterError
from benchfleet_worker.meters.polling import PolledMeter, ShellMeter, SysfsOptions

_MOST_STEP_UJ = 5e9
"""No zone spends so much between two readings, so its counter was reset."""
_INPUT_RAILS = ("VDD_IN", "POM_5V_IN", "VIN")
# These modules meter no input, and their rails add up to it. Orin's VDDQ_VDD2_1V8AO is fed by VIN_SYS_5V0.
_AGX_ORIN = ("VDD_GPU_SOC", "VDD_CPU_CV", "VIN_SYS_5V0")
_AGX_XAVIER = ("GPU", "CPU", "SOC", "CV", "VDDRQ", "SYS5V")


class Rapl(ShellMeter, PolledMeter):
    """A package includes its cores and uncore, but not its DRAM. psys includes them all."""

    Options = SysfsOptions
    is_counter = True

    def open(self) -> None:
        # The glob leaves out intel-rapl-mmio, which is the first package again. AMD's zones have these names.
        zones = self.find("class/powercap/intel-rapl:*", "name", "energy_uj", "max_energy_range_uj")
        names = {folder: zone.get("name", "") for folder, zone in sorted(zones.items())}
        if any(name.startswith("package") for name in names.values()):
            used = [folder for folder, name in names.items() if name.startswith(("package", "dram"))]
        elif not (used := [folder for folder, name in names.items() if name == "psys"][:1]):
            raise MeterError("there is no RAPL zone")
        self._counters = [f"{folder}/energy_uj" for folder in used]
        counts = self.numbers(self._counters)
        ranges = self.numbers([f"{folder}/max_energy_range_uj" for folder in used])
        if counts is None or ranges is None:
            raise MeterError(
                f"{posixpath.dirname(used[0])}/intel-rapl:*/energy_uj can't be read. By default only root may"
            )
        self._counts, self._ranges, self._spent_uj = counts, ranges, 0
        self.covers = " + ".join(names[folder] for folder in used)
        super().open()

    def poll(self) -> float | None:
        if (counts := self.numbers(self._counters)) is None:
            return None
        for now, before, most in zip(counts, self._counts, self._ranges, strict=True):
            step = now - before if now >= before else now + most - before
            if not 0 <= step < _MOST_STEP_UJ:
                raise MeterError("a counter was reset during the run")
            self._spent_uj += step
        self._counts = counts
        return self._spent_uj / 1e6


class _HwmonOptions(SysfsOptions):
    rails: tuple[Name, ...] = ()


class Hwmon(ShellMeter, PolledMeter):
    """One rail often feeds another, so several are added only where they are known to be apart."""

    Options = _HwmonOptions
    lag_s = 1.0  # A Jetson's sensor averages 512 conversions.

    def open(self) -> None:
        rails = self._rails()
        if not rails:
            raise MeterError("there is no readable INA sensor under hwmon")
        known = [*([name] for name in _INPUT_RAILS), _AGX_ORIN, _AGX_XAVIER, [*rails] * (len(rails) == 1)]
        chosen = self.options.rails or next((own for own in known if own and {*own} <= rails.keys()), ())
        if not chosen or not {*chosen} <= rails.keys():
            raise MeterError(
                f"the rails are {', '.join(rails)}. List those that don't feed each other in the worker's "
                "configuration, as meter: {hwmon: {rails: [NAME]}}"
            )
        self._factors = [rails[name] for name in dict.fromkeys(chosen)]
        self.covers = " + ".join(sorted({*chosen}))
        super().open()

    def poll(self) -> float | None:
        if (numbers := self.numbers([path for paths in self._factors for path in paths])) is None:
            return None
        unused = iter(numbers)
        return sum(math.prod(next(unused) for _ in paths) for paths in self._factors) / 1e6

    def _rails(self) -> dict[str, list[str]]:
        """The files whose product is each one's microwatts. An INA3221's channels 4 to 7 are its shunts."""
        chips, rails = self.find("class/hwmon/hwmon*", "name"), {}
        for number, name in ((posixpath.basename(f), chip["name"]) for f, chip in sorted(chips.items())):
            if not re.fullmatch(r"ina\d+", name):
                continue
            wanted = ("label", "power1_input", "in[123]_label", "in[123]_input", "curr[123]_input")
            for folder, files in self.find(f"class/hwmon/{number}", *wanted).items():
                channels = {f"in{n}_label": [f"in{n}_input", f"curr{n}_input"] for n in "123"}
                own = {"label": ["power1_input"]} if "power1_input" in files else channels
                for index, (label_file, factors) in enumerate(own.items(), 1):
                    label = files.get(label_file)
                    if label != "NC" and all(files.get(factor) for factor in factors):
                        label = label if label and label not in rails else f"{number}.{index}"
                        rails[label] = [f"{folder}/{factor}" for factor in factors]
        return rails
