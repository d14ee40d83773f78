import os
import subprocess
import sys

import pytest

from benchfleet_worker.devices.android.source import AdbSource
from benchfleet_worker.faults import LabFault
from benchfleet_worker.transports.adb.link import list_connections
from benchfleet_worker.transports.adb.server import AdbServer
from benchfleet_worker.transports.base import Command, Platform
from tests.support.parts import eventually, free_port


@pytest.fixture
def source(rig, tmp_path):
    return AdbSource("w", tmp_path / "home", 2**30)


def await_states(source, expected):
    """Scan until the devices are exactly these keys in these states, and return them by key."""

    def devices():
        found = source.scan()
        states = sorted((device.report().key, device.report().state) for device in found)
        return states == sorted(expected.items()) and [{device.report().key: device for device in found}]

    return eventually(devices, 30, expected)[0]


def test_a_phone_is_described(phone, source):
    phone.set_properties({"ro.soc.model": "Tensor G3"})
    device = await_states(source, {"android:A1": "online"})["android:A1"]
    report = device.report()
    assert (report.suggested_name, report.kind, report.model) == ("pixel-8-A1", "android", "Pixel 8")
    assert report.facts == {
        "serial": "A1",
        "adb": phone.address,
        "os": "Android 14",
        "sdk": "34",
        "arch": os.uname().machine,
        "soc": "Tensor G3",
        "manufacturer": "Benchfleet",
        "memory_mb": str(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20),
    }
    assert ("onnxruntime", "cpu") in [(offer.runtime, offer.backend) for offer in report.offers]
    assert device.transport.platform == Platform("linux", os.uname().machine)
    phone.set_properties({"ro.build.fingerprint": "updated"})
    assert device.environment()["os"] == "updated"
    assert device.cpu_frequencies_khz() == {}


def test_a_phone_keeps_its_key_through_unplugging_and_a_worker_restart(rig, source, tmp_path):
    assert source.scan() == []
    phone = rig.plug(serial="A1")
    await_states(source, {"android:A1": "online"})
    phone.unplug(forget=False)
    restarted = AdbSource("w", tmp_path / "home", 2**30)
    assert "cable" in await_states(restarted, {"android:A1": "offline"})["android:A1"].report().remedy
    rig.ask(f"host:disconnect:{phone.address}/w")
    await_states(source, {})
    phone.replug()
    await_states(source, {"android:A1": "online"})


def test_one_phone_on_two_links_is_one_device(rig, phone, source):
    rig.connect(f"127.0.0.2:{phone.port}")
    await_states(source, {"android:A1": "online"})
    rig.ask(f"host:disconnect:{phone.address}/w")
    device = await_states(source, {"android:A1": "online"})["android:A1"]
    assert "Pixel 8" in device.environment()["hardware"]


def test_junk_and_shared_serials_merge_no_phones(rig, phone, source, tmp_path):
    await_states(source, {"android:A1": "online"})
    clone = rig.plug(serial="A1")
    junk = [rig.plug(serial="0123456789ABCDEF") for _ in range(2)]
    keys = ["android:A1", f"android:A1@{clone.address}/w", *(f"android:{each.address}/w" for each in junk)]
    await_states(source, dict.fromkeys(keys, "online"))
    phone.unplug()
    await_states(AdbSource("w", tmp_path / "home", 2**30), dict.fromkeys(keys[1:], "online"))


def test_a_booting_phone_waits(rig, source):
    phone = rig.plug(serial="A1", properties={"sys.boot_completed": ""})
    assert "starting up" in await_states(source, {"android:A1": "offline"})["android:A1"].report().remedy
    phone.set_properties({"sys.boot_completed": "1"})
    await_states(source, {"android:A1": "online"})


def test_an_android_linker_makes_it_android(rig, source, tmp_path):
    for folder in ("bin", "lib64"):
        (tmp_path / "bionic" / folder).mkdir(parents=True)
    (tmp_path / "bionic/bin/linker64").touch()
    rig.plug(serial="A1", bionic=tmp_path / "bionic")
    device = await_states(source, {"android:A1": "online"})["android:A1"]
    assert device.transport.platform == Platform("android", os.uname().machine)


def test_a_board_needs_no_getprop(phone, source):
    (phone.answers / "getprop").unlink()
    (device,) = await_states(source, {f"android:{phone.address}/w": "online"}).values()
    assert device.environment()["os"] == "Linux"


def test_a_hung_phone_holds_up_no_other_and_comes_back(rig, phone, source):
    phone.freeze()
    rig.plug(serial="B2")
    await_states(source, {f"android:{phone.address}/w": "offline", "android:B2": "online"})
    phone.thaw()
    await_states(source, {"android:A1": "online", "android:B2": "online"})


def test_a_phone_that_hangs_in_use_goes_offline(phone, source, impatient):
    device = await_states(source, {"android:A1": "online"})["android:A1"]
    phone.freeze()
    assert [each.report().state for each in source.scan()] == ["online"]  # Scans ask it nothing.
    with pytest.raises(LabFault):
        device.environment()
    await_states(source, {"android:A1": "offline"})
    phone.thaw()
    await_states(source, {"android:A1": "online"})


def test_a_dropped_link_is_offline_before_the_next_scan(phone, source):
    device = await_states(source, {"android:A1": "online"})["android:A1"]
    process = device.transport.launch(Command(["sleep", "1000"]))
    assert device.report().state == "online"
    phone.unplug()
    assert process.read_line(30) == b""
    assert device.report().state == "offline"


def test_frequencies_are_given_only_when_every_core_has_one(phone, source):
    device = await_states(source, {"android:A1": "online"})["android:A1"]
    cpus = phone.sys / "devices/system/cpu"

    def describe(folder, khz, related):
        (cpus / folder).mkdir(parents=True)
        (cpus / folder / "cpuinfo_max_freq").write_text(f"{khz}\n")
        (cpus / folder / "related_cpus").write_text(f"{related}\n")

    describe("cpu0/cpufreq", 1_400_000, "0 1")
    for core in (1, 2, 3):
        (cpus / f"cpu{core}").mkdir()
    assert device.cpu_frequencies_khz() == {}
    describe("cpufreq/policy2", 2_400_000, "2 3")
    assert device.cpu_frequencies_khz() == {0: 1_400_000, 1: 1_400_000, 2: 2_400_000, 3: 2_400_000}


@pytest.fixture
def no_server(monkeypatch, tmp_path):
    """Nothing listens, and the only place for an adb program is the test's folder."""
    monkeypatch.setenv("ANDROID_ADB_SERVER_HOST", "127.0.0.1")
    monkeypatch.setenv("ANDROID_ADB_SERVER_PORT", str(free_port()))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("ANDROID_HOME", raising=False)
    monkeypatch.delenv("ADBUTILS_ADB_PATH", raising=False)


@pytest.fixture
def adb_calls(no_server, tmp_path):
    (tmp_path / "adb").write_text('#!/bin/sh\necho "$@" >>"$0.calls"\n')
    (tmp_path / "adb").chmod(0o755)
    return tmp_path / "adb.calls"


def test_a_machine_without_adb_pays_nothing(no_server, tmp_path):
    script = (
        "import pathlib, sys; from benchfleet_worker.devices.android.source import AdbSource;"
        "print(AdbSource('w', pathlib.Path(), 1).scan(), 'adbutils' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[] False\n", "")


def test_an_installed_adb_is_started_once(adb_calls, tmp_path):
    source = AdbSource("w", tmp_path, 1)
    assert source.scan() == source.scan() == []
    assert adb_calls.read_text() == f"-P {os.environ['ANDROID_ADB_SERVER_PORT']} start-server\n"


def test_adbutils_starts_no_server_by_itself(adb_calls):
    with pytest.raises(LabFault, match="does not answer"):
        list_connections(AdbServer.from_environment())
    assert not adb_calls.exists()
