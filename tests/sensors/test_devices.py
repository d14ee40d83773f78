import sys
import threading

import pytest

from benchfleet_contract.conditions import Conditions
from benchfleet_worker.config import WorkerConfig
from benchfleet_worker.devices import inventory
from benchfleet_worker.devices.android.source import AdbSource
from benchfleet_worker.devices.ssh.probe import parse_description
from benchfleet_worker.sensors.local import LocalSensors
from benchfleet_worker.storage.claims import claimed
from benchfleet_worker.transports.base import Command
from benchfleet_worker.transports.local import LocalTransport
from tests.sensors.test_parsing import thermalservice
from tests.support.parts import eventually

# The work is done by a child that lives on.
BURN = "import time\nwhile time.process_time() < 0.3: pass\nprint(flush=True)\ntime.sleep(60)"


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (draft := root / ".draft").write_text(f"{content}\n")
        draft.replace(root / name)  # A meter may be reading it.


def zone(index, name, value):
    folder = f"class/thermal/thermal_zone{index}"
    return {f"{folder}/type": name, f"{folder}/temp": value}


def test_a_host(tmp_path):
    assert LocalSensors(tmp_path).read(None).model_copy(update={"cpu": None}) == Conditions()
    count = "devices/system/cpu/cpu0/thermal_throttle/package_throttle_count"
    files = zone(0, "acpitz", 90000) | zone(1, "x86_pkg_temp", 51000)
    files |= {"class/hwmon/hwmon0/name": "coretemp", "class/hwmon/hwmon0/temp1_input": 53000, count: 7}
    files["devices/system/cpu/cpufreq/policy0/scaling_cur_freq"] = 2400000
    files["class/power_supply/A-mouse/uevent"] = "POWER_SUPPLY_SCOPE=Device\nPOWER_SUPPLY_CAPACITY=5"
    files["class/power_supply/BAT0/uevent"] = "POWER_SUPPLY_STATUS=Discharging\nPOWER_SUPPLY_CAPACITY=64"
    write(tmp_path, files)
    sensors = LocalSensors(tmp_path)
    first = sensors.read(None)
    assert (first.temperature_c, first.clocks_mhz) == (53, {"cpu0": 2400})
    assert (first.battery_pct, first.charging, first.throttled) == (64, False, None)
    write(tmp_path, {count: 9})
    assert [sensors.read(None).throttled for _ in range(2)] == [True, False]


@pytest.mark.parametrize(("flags", "reasons"), [("50000", ()), ("50005", ("under-voltage", "throttled"))])
def test_a_raspberry_pi_is_judged_by_its_present_flags(tmp_path, flags, reasons):
    write(tmp_path, {"devices/platform/soc/soc:firmware/get_throttled": flags})
    found = LocalSensors(tmp_path).read(None)
    assert (found.throttled, found.throttle_reasons) == (bool(reasons), reasons)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
@pytest.mark.parametrize("where", ["host", "board"])
def test_an_agents_children_count_as_its_own(where, request):
    board = request.getfixturevalue("connect")().cpu if where == "board" else None
    transport, read = (
        (board.transport, board.conditions) if board else (LocalTransport(), LocalSensors().read)
    )
    agent = transport.launch(Command(["sh", "-c", 'read -r _; "$@"; :', "sh", sys.executable, "-c", BURN]))
    try:
        before = read(agent).cpu
        agent.write(b"\n")
        assert agent.read_line(60) == b"\n"
        assert 0.25 <= read(agent).cpu.agent_s - before.agent_s <= 0.5
    finally:
        agent.kill()
    assert read(None).cpu.agent_s is None


def test_a_gpu_on_a_board(sshd, connect):
    sshd.install_gpus()
    gpu = connect().devices[1]
    assert (gpu.conditions().temperature_c, gpu.conditions().throttled) == (None, None)
    sshd.install(
        "nvidia-smi", 'case "$*" in *apps*) echo 41 ;; *) echo "83, 990, 1215, [N/A], 0x0021" ;; esac'
    )
    found = gpu.conditions()
    assert (found.clocks_mhz, found.power_w) == ({"sm": 990, "memory": 1215}, None)
    assert (found.throttle_reasons, found.other_processes) == (("thermal slowdown",), 1)
    assert gpu.report().temperature_c == 83


@pytest.mark.parametrize(("work_pct", "computing"), [(0, False), (70, True), ("[N/A]", None)])
def test_a_boards_gpu_tells_an_idle_process_and_a_normal_power_cap(sshd, connect, work_pct, computing):
    sshd.install_gpus()
    gpu = connect().devices[1]
    answers = f"*apps*) echo 41 ;; *utilization*) echo '{work_pct}' ;; *limit*) echo 300.00, 300.00 ;;"
    sshd.install("nvidia-smi", f'case "$*" in {answers} *) echo "63, 990, 1215, 299.1, 0x0004" ;; esac')
    found = gpu.conditions()
    assert (found.throttled, found.other_processes, found.others_computing) == (False, 1, computing)


def test_a_boards_mig_instances_are_its_devices():
    answer = """home /root
gpu 0, GPU-aa, NVIDIA A30, 580.65
gpu 1, GPU-bb, NVIDIA A30, 580.65
listed GPU 0: NVIDIA A30 (UUID: GPU-aa)
listed GPU 1: NVIDIA A30 (UUID: GPU-bb)
listed   MIG 2g.12gb     Device  0: (UUID: MIG-cc)
listed   MIG 1g.6gb      Device  1: (UUID: MIG-dd)
"""
    assert [gpu.uuid for gpu in parse_description(answer).gpus] == ["GPU-aa", "MIG-cc", "MIG-dd"]
    assert [gpu.model for gpu in parse_description(answer + "visible MIG-d").gpus] == [
        "NVIDIA A30 MIG 1g.6gb"
    ]
    assert parse_description(answer + "visible ").gpus == []


def test_a_phone(phone, tmp_path, monkeypatch):
    def heat(celsius):
        write(phone.answers, {"thermalservice": thermalservice([("CPU", 0, celsius), ("SKIN", 3, 33)])})

    heat(41.5)
    write(phone.answers, {"battery": "  USB powered: true\n  level: 80\n  scale: 100\n  temperature: 280"})
    sources = {"android": lambda: AdbSource("w", tmp_path, 2**20)}
    monkeypatch.setattr(inventory, "_FIRST_READING_S", 60)
    monkeypatch.setattr("benchfleet_worker.devices.android.roster.FIRST_ANSWER_S", 60)
    scanned = inventory.Inventory(sources, WorkerConfig(), lambda: None, tmp_path)
    scanned.start()
    scanned.wait_for_first_scan()
    scanned.stop()
    [held] = scanned.held().values()
    device = held.device
    assert (held.report.temperature_c, held.report.battery_pct) == (41.5, 80)

    heat(50)
    with claimed(tmp_path, {held.report.key: "exclusive"}, threading.Event(), lambda: None):
        inventory.IdleReadings(tmp_path).refresh([device])
    assert device.report().temperature_c == 41.5
    monkeypatch.setattr(inventory, "READ_EVERY_S", 0)
    readings = inventory.IdleReadings(tmp_path)
    readings.refresh([device])
    assert device.report().temperature_c == 50
    heat("NaN")
    eventually(lambda: readings.refresh([device]) or device.report().temperature_c is None)

    write(phone.sys, zone(0, "tsens_tz_sensor1", 612) | zone(1, "cpu-hw-trip-0", 95000))
    write(phone.sys, {"devices/system/cpu/cpufreq/policy4/scaling_cur_freq": 1800000})
    heat(30)
    agent = device.transport.launch(Command(["sleep", "60"]))
    found = device.conditions(agent)
    agent.kill()
    assert (found.temperature_c, found.clocks_mhz, found.throttled) == (61.2, {"cpu4": 1800}, False)
    assert found.cpu.agent_s is not None and found.cpu.at_s >= found.cpu_on_arrival.at_s
