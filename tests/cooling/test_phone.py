"""A real worker and a stand-in phone."""

import pytest

from tests.rig.heat import show_temperature

ON_PHONE = {"kind": "android", "runtime": "command", "backend": None, "iterations": None, "cooldown": 0}
GOVERNOR = "devices/system/cpu/cpufreq/policy0/scaling_governor"


@pytest.fixture
def program(tmp_path):
    (tmp_path / "job").write_text(f"#!/bin/sh\ncat /sys/class/thermal/*/temp /sys/{GOVERNOR}\n")
    return tmp_path / "job"


@pytest.fixture
def governor(phone):
    (phone.sys / GOVERNOR).parent.mkdir(parents=True)
    (phone.sys / GOVERNOR).write_text("schedutil\n")
    return phone.sys / GOVERNOR


def test_a_heated_phone_is_held_until_it_cools(phone, governor, coordinator, start_worker, program):
    show_temperature(phone, 61)
    devices = {"android": {"allow_lock_clocks": True}, "A1": {"max_temperature": 45}}
    start_worker(coordinator, kinds=["android"], runs_code_of="anyone", devices=devices)

    attempt = coordinator.send(program, lock_clocks=True, **ON_PHONE)
    coordinator.wait_for_phase(attempt, "cooling")
    show_temperature(phone, 40)
    output = coordinator.outcome(attempt).output
    assert output.stdout.split() == ["40000", "performance"]
    found = output.conditions
    assert (found.before.temperature_c, found.after.temperature_c, found.limit_c) == (40, 40, 45)
    assert output.cooldown_s == found.waited_s >= 1
    assert governor.read_text() == "schedutil\n"

    show_temperature(phone, 61)
    attempt = coordinator.send(program, lock_clocks=True, **ON_PHONE)
    coordinator.wait_for_phase(attempt, "cooling")
    coordinator.stops.append(attempt)
    assert coordinator.outcome(attempt).status == "cancelled"
    assert governor.read_text() == "schedutil\n"
