"""Simulated heat for stand-in phones."""

import math
from dataclasses import dataclass


def show_temperature(phone, celsius):
    zone = phone.sys / "class/thermal/thermal_zone0"
    zone.mkdir(parents=True, exist_ok=True)
    (zone / "type").write_text("cpu-0-0-usr\n")
    (zone / "next").write_text(f"{round(celsius * 1000)}\n")
    (zone / "next").replace(zone / "temp")


@dataclass
class HeatCurve:
    """Newton's law of cooling, toward `idle_c` at rest and toward `loaded_c` at work."""

    celsius: float
    idle_c: float = 30
    time_constant_s: float = 60
    loaded_c: float = 80
    now_s: float = 0

    def rest(self, seconds):
        self._approach(self.idle_c, seconds)

    def work(self, seconds):
        self._approach(self.loaded_c, seconds)

    def _approach(self, level_c, seconds):
        self.celsius = level_c + (self.celsius - level_c) * math.exp(-seconds / self.time_constant_s)
        self.now_s += seconds
