import math
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchfleet_contract.cases import Case
from benchfleet_contract.conditions import Conditions
from benchfleet_contract.devices import DeviceReport
from benchfleet_worker.attempts import conditioning
from benchfleet_worker.attempts.context import AttemptContext
from benchfleet_worker.config import DeviceSettings
from benchfleet_worker.cooling import watch
from benchfleet_worker.devices.inventory import HeldDevice
from benchfleet_worker.faults import LabFault, Stopped
from tests.support.bench import ARTIFACT


class Simulated:
    """A device, the clock, and the event that the worker sleeps on."""

    reads_quietly = True

    def __init__(self, home):
        self.home, self.now, self.cancel_at = home, 0.0, math.inf

    def monotonic(self):
        return self.now

    def wait(self, seconds):
        self.now += seconds
        return self.now >= self.cancel_at

    def conditions(self, agent=None):
        reading = self.script(self.now)
        return Conditions(**reading) if isinstance(reading, dict) else Conditions(temperature_c=reading)

    def cool_down(self, script, kind="android", config=None, **asked):
        self.script, self.now, self.said = script, 0.0, []
        report = DeviceReport(key="k", suggested_name="n", kind=kind)
        held = HeldDevice(self, report, 10.0, DeviceSettings(**config or {}))
        case = Case(name="m", model=ARTIFACT, **asked)
        lease = AttemptContext(
            case, held, self, lambda _phase, detail: self.said.append(detail), home=self.home
        )
        return conditioning.cool_down(lease)

    def auto(self, start_c, idle_c, **asked):
        """Returns the seconds waited and the temperature that the run began at."""
        curve = lambda t: idle_c + (start_c - idle_c) * math.exp(-t / 30)  # noqa: E731
        return self.cool_down(curve, cooldown="auto", **asked).cooldown_s, curve(self.now)


@pytest.fixture
def device(tmp_path, monkeypatch):
    simulated = Simulated(tmp_path)
    for module in (conditioning, watch):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=simulated.monotonic))
    return simulated


@pytest.mark.parametrize(("kind", "celsius"), [("android", 42), ("cpu", 70), ("gpu", 65), ("ssh", 65)])
def test_an_idle_device_only_sleeps(device, kind, celsius):
    ready = device.cool_down(lambda _: celsius, kind, cooldown=0.3)
    assert (ready.cooldown_s, ready.finish().waited_s, ready.caveats) == (0.3, 0, [])


def test_a_hot_device_is_held_after_its_sleep(device):
    ready = device.cool_down(lambda t: 71 - t, max_temperature=45, config={"max_temperature": 60})
    found = ready.finish()
    assert (ready.cooldown_s, found.waited_s, found.before.temperature_c, found.gave_up) == (26, 16, 45, ())
    assert device.said == ["10 s", *(f"{celsius} C, limit 45 C" for celsius in (61, 56, 51, 46))]


@pytest.mark.parametrize(
    ("reading", "cause", "words"),
    [
        ({"temperature_c": 61}, "temperature", "61 C, limit 50 C"),
        ({"throttled": True, "throttle_reasons": ["thermal"]}, "throttling", "throttled: thermal"),
        ({"battery_pct": 12}, "battery", "battery 12%, needs 25%"),
    ],
)
def test_the_wait_is_bounded_and_a_silent_sensor_clears_nothing(device, reading, cause, words):
    ready = device.cool_down(lambda t: reading if t < 3 else {}, cooldown=0, config={"max_wait": 7.5})
    assert (ready.cooldown_s, ready.finish().gave_up, device.said) == (7.5, (cause,), [words])


def test_a_wait_can_be_cancelled(device):
    device.cancel_at = 4
    with pytest.raises(Stopped):
        device.cool_down(lambda _: 90, cooldown=0)
    assert device.now == 4


def test_without_a_sensor_auto_sleeps_and_a_chosen_limit_is_a_caveat(device):
    ready = device.cool_down(lambda _: None, cooldown="auto")
    assert (ready.cooldown_s, device.now, ready.caveats) == (10, 10, [])
    for asked in ({"max_temperature": 40}, {"config": {"max_temperature": 40}}):
        assert [each.code for each in device.cool_down(lambda _: None, **asked).caveats] == [
            "temperature_unknown"
        ]


def test_auto_waits_only_for_heat(device):
    assert device.auto(29, 29) == (0, 29)
    assert device.auto(31, 29) == (0, 31)
    assert 31.8 < device.auto(44, 29)[1] <= 32


def test_auto_is_not_fooled_by_a_first_reading_taken_hot(device):
    assert device.auto(48, 38)[1] < 39
    assert device.auto(40, 38)[0] == 0
    assert 41 < device.auto(48, 38)[1] < 42


def test_auto_follows_a_room_that_warms_and_cools(device):
    device.auto(25, 25)
    assert device.auto(33, 33)[0] == 30
    assert device.auto(34, 33)[0] == 0
    device.auto(24, 24)
    assert device.auto(33, 24)[1] <= 27


def test_auto_never_settles_for_more_than_the_limit(device):
    assert device.cool_down(lambda _: 60, cooldown="auto").finish().gave_up == ("temperature",)
    assert not (device.home / "idle").exists()
    device.auto(40, 40)
    assert device.auto(42.5, 40, max_temperature=41)[1] <= 41


def test_auto_says_when_the_bound_passed_short_of_idle(device):
    device.auto(30, 30)
    found = device.cool_down(lambda t: 45 - t, cooldown="auto", max_wait=5).finish()
    assert (found.gave_up, found.limit_c) == (("temperature",), 33)


def test_a_long_run_keeps_few_readings_and_its_worst(device):
    @settings(max_examples=25, derandomize=True, deadline=None)
    @given(st.integers(1, 300), st.integers(0, 300))
    def check(throttled_at, more_s):
        ready = device.cool_down(lambda t: {"throttled": t == throttled_at}, cooldown=0)
        for _ in range(2 * (throttled_at + more_s)):
            device.wait(0.5)
            ready.meanwhile()
        during = ready.finish().during
        assert min(throttled_at + more_s, 17) <= len(during) <= min(throttled_at + more_s, 32)
        assert sum(each.throttled for each in during) == 1

    check()


def test_a_phone_in_a_sustained_run_is_read_now_and_then(device):
    device.reads_quietly = False
    ready = device.cool_down(lambda t: 30 + t, cooldown=0, sustained=25)
    for _ in range(25):
        device.wait(1)
        ready.meanwhile()
    found = ready.finish()
    readings = [(each.elapsed_s, each.temperature_c) for each in (*found.during, found.after)]
    assert readings == [(10, 40), (20, 50), (25, 55)]


def test_a_phone_is_left_alone_during_its_run_and_may_vanish_after_it(device):
    device.reads_quietly = False
    ready = device.cool_down(lambda _: 30, cooldown=0)
    device.wait(5)
    ready.meanwhile()

    def gone(_):
        raise LabFault("gone")

    device.script = gone
    found = ready.finish()
    assert (found.before.temperature_c, found.during, found.after) == (30, (), None)
