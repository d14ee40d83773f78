"""Each built-in meter, on a stand-in."""

import ctypes
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import psutil
import pytest

from benchfleet_worker.devices.android.source import AdbSource
from benchfleet_worker.devices.gpus import GpuSource
from benchfleet_worker.devices.ssh.board import BoardGpu
from benchfleet_worker.meters import METERS, MeterError, android
from benchfleet_worker.meters import nvml as nvml_meter
from benchfleet_worker.transports.local import LocalTransport
from tests.sensors.test_devices import write
from tests.support import models
from tests.support.parts import eventually
from tests.support.shell import Shell

HOST = SimpleNamespace(transport=LocalTransport())


@pytest.fixture
def opened():
    with ExitStack() as held:

        def open_meter(name, device=HOST, period_s=0.02, **options):
            meter = METERS.load(name)(device, options)
            meter.period_s = period_s
            held.callback(meter.held.close)
            meter.open()
            return meter

        yield open_meter


def watts(meter):
    return eventually(meter.readings)[-1].watts


def joules(meter):
    return sum(each.watts * (each.until - each.since) for each in meter.readings())


def refusal(call):
    with pytest.raises(MeterError) as caught:
        eventually(lambda: call() and False, 10)
    return str(caught.value)


def zones(counts):
    return {
        f"class/powercap/{folder}/{file}": value
        for folder, (name, count) in counts.items()
        for file, value in {"name": name, "energy_uj": count, "max_energy_range_uj": 10**10}.items()
    }


def test_rapl_adds_packages_and_dram_once_and_wraps(opened, tmp_path):
    names = {":0": "package-0", ":0:0": "core", ":0:1": "dram", ":1": "package-1", ":2": "psys"}
    names = {f"intel-rapl{n}": name for n, name in (names | {"-mmio:0": "package-0"}).items()}

    def count(microjoules):
        write(tmp_path, zones({folder: (name, microjoules) for folder, name in names.items()}))

    count(10**10 - 10**6)
    meter = opened("rapl", period_s=60, root=str(tmp_path))
    count(10**6)
    assert (meter.poll(), meter.covers) == (6, "package-0 + dram + package-1")
    count(0)
    assert "reset" in refusal(meter.poll)


def test_rapl_that_is_absent_or_unreadable(opened, tmp_path):
    assert "RAPL" in refusal(lambda: opened("rapl", root=str(tmp_path)))
    write(tmp_path, zones({"intel-rapl:0": ("package-0", "")}))
    assert "energy_uj" in refusal(lambda: opened("rapl", root=str(tmp_path)))


def ina3221(number, *labels):
    files = {"name": "ina3221", "in7_label": "sum of shunt voltages", "in7_input": 9, "curr4_input": 9000}
    for n, label in enumerate(labels, 1):
        files |= {f"in{n}_label": label, f"in{n}_input": 5000, f"curr{n}_input": 1000 // n}
    return {f"class/hwmon/hwmon{number}/{name}": value for name, value in files.items()}


@pytest.mark.parametrize(
    ("files", "options", "expected"),
    [
        (ina3221(1, "VDD_IN", "VDD_CPU_GPU_CV", "VDD_SOC"), {}, 5),
        (ina3221(1, "VDD_GPU_SOC", "VDD_CPU_CV", "VIN_SYS_5V0") | ina3221(2, "VDDQ_VDD2_1V8AO"), {}, 9.165),
        ({"class/hwmon/hwmon1/name": "ina226", "class/hwmon/hwmon1/power1_input": 3500000}, {}, 3.5),
        (ina3221(1, "a", "b", "c"), {"rails": ["a", "b"]}, 7.5),
    ],
)
def test_hwmon_counts_no_rail_twice(opened, tmp_path, files, options, expected):
    write(
        tmp_path / "a b", files | {"class/hwmon/hwmon0/name": "amdgpu", "class/hwmon/hwmon0/power1_input": 7}
    )
    assert watts(opened("hwmon", root=str(tmp_path / "a b"), **options)) == pytest.approx(expected)


def test_hwmon_asks_which_of_unknown_rails_to_add(opened, tmp_path):
    write(tmp_path, ina3221(1, "main", "core"))
    assert "main, core" in refusal(lambda: opened("hwmon", root=str(tmp_path)))


def test_a_boards_sensors_and_gpu(opened, connect, tmp_path, monkeypatch):
    board = connect()
    write(tmp_path / "sys", ina3221(1, "VDD_IN"))
    assert watts(opened("hwmon", board.cpu, root=str(tmp_path / "sys"))) == 5

    write(tmp_path, {"nvidia-smi": '#!/bin/sh\nwhile [ "$2" = GPU-1 ] && echo 71.25; do sleep 0.05; done'})
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setattr(nvml_meter, "_SMI", f"PATH={tmp_path}:$PATH; {nvml_meter._SMI}")
    gpu = BoardGpu(board, None, SimpleNamespace(gpu_uuid="GPU-1", uuid="MIG-7", instance=0))
    gpu.transport = board.cpu.transport
    assert watts(opened("nvml", gpu)) == 71.25


def test_nvml_prefers_the_counter(opened, nvml):
    gpu, without_sensor = GpuSource("w", None, []).scan()
    polled = opened("nvml", gpu)
    assert watts(polled) == 61.5 and polled.lag_s > 1
    assert "NVML" in refusal(lambda: opened("nvml", without_sensor))

    counter = ctypes.c_ulonglong.in_dll(nvml, "energy_mj")
    counter.value = 10**9
    counted = opened("nvml", gpu)

    def spend():
        counter.value += 3000
        return counted.readings()

    eventually(spend)
    assert joules(counted) > 2.9 and (joules(counted) + 0.1) % 3 < 0.2


def test_a_command_may_be_slow_unflushed_and_noisy_and_is_ended(opened, tmp_path):
    script = (
        "import os, signal, time\nsignal.signal(15, signal.SIG_IGN)\n"
        "open('%s', 'w').write(str(os.getpid()))\n"
        "while True: print('Acme 3000\\n\\nnan\\n-1\\n9.9E37\\n12 V\\n+4.5E+00 W\\r'); time.sleep(0.03)"
    )
    write(tmp_path, {"supply.py": script % (tmp_path / "pid")})
    meter = opened("command", run=f"sleep 0.2; {sys.executable} -IS {tmp_path}/supply.py")
    assert watts(meter) == 4.5
    program = psutil.Process(int((tmp_path / "pid").read_text()))
    meter.held.close()
    eventually(lambda: not program.is_running() or program.status() == psutil.STATUS_ZOMBIE)


def test_a_command_that_dies_says_why(opened):
    assert "no such port" in refusal(opened("command", run="echo 5; echo no such port >&2").readings)


def field(number, value):
    def varint(n):
        return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)

    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def trace(*names):
    """Rail n draws n + 1 watts."""
    packets = [b"".join(field(1, field(1, n) + field(2, name)) for n, name in enumerate(names))]
    for ms in (1000, 1250, 1500) if names else ():
        data = (field(1, n) + field(2, ms) + field(3, 2**33 + ms * 1000 * (n + 1)) for n in range(len(names)))
        packets.append(b"".join(field(2, each) for each in data) + field(3, 77))
    return b"".join(field(1, field(8, 5) + field(40, packet)) for packet in packets) + b"\x0a\x7fcut"


def test_a_phones_rails_and_battery(opened, phone, tmp_path, monkeypatch):
    source = AdbSource("w", tmp_path, 2**20)
    [device] = eventually(lambda: [each for each in source.scan() if each.report().state == "online"])
    assert "perfetto" in refusal(lambda: opened("rails", device))

    monkeypatch.setattr(android, "_FETCH_S", 0.05)
    traces = phone.data / "misc/perfetto-traces"
    traces.mkdir(parents=True)
    tools = {
        "perfetto": 'grep -q collect_power_rails && cp /answers/trace "$5" && exec sleep 60',
        "cmd": "echo 250",
    }
    for name, script in tools.items():
        write(phone.root / "system/bin", {name: f"#!/bin/sh\n{script}"})
        (phone.root / "system/bin" / name).chmod(0o755)
    (phone.answers / "trace").write_bytes(trace(b"S2M_VDD_CPUCL2", b"S2S_VDD_G3D"))
    rails = opened("rails", device)
    assert watts(rails) == pytest.approx(3) and "S2S_VDD_G3D" in rails.covers
    rails.held.close()
    eventually(lambda: not list(traces.iterdir()) and not any(p.name() == "sleep" for p in phone.processes()))
    (phone.answers / "trace").write_bytes(trace())
    assert "no power rails" in refusal(opened("rails", device).readings)

    def plug(usb):
        write(phone.answers, {"battery": f"  USB powered: {usb}\n  Max charging voltage: 0\n  voltage: 4000"})

    plug("false")
    assert opened("battery", device).poll() == 250 * 4
    for current, voltage in ((-500_000, 4_000_000), (500, 4000)):
        files = {"current_now": current, "voltage_now": voltage, "status": "Discharging"}
        write(phone.sys / "class/power_supply/battery", files)
        gauge = opened("battery", device)
        assert watts(gauge) == pytest.approx(2)
    with ThreadPoolExecutor(4) as threads:
        answers = threads.map(lambda number: int(gauge.ask(f"echo {number}")), range(40))
        assert list(answers) == list(range(40))
    plug("true")
    assert "USB" in refusal(gauge.check) and "USB" in refusal(lambda: opened("battery", device))


def test_through_the_command(tmp_path):
    models.tiny(tmp_path / "m.onnx")
    supply = '{command: {run: "while echo 4; do sleep 0.05; done", lag: 0, covers: the board}}'
    write(tmp_path, {"home/worker.yaml": f"devices: {{cpu: {{meter: {supply}}}}}"})
    [result] = Shell(tmp_path).json("run m.onnx --energy --iterations 3")
    found = {name: each["value"] for name, each in result["metrics"].items()}
    assert [found[name] for name in ("power_w", "idle_power_w")] == pytest.approx([4, 4])
    assert found["energy_mj"] == pytest.approx(4 * result["mean_ms"])
    assert result["iterations"] > 3 and "run_lengthened" in result["warnings"]
    assert result["environment"]["energy_covers"] == "the board"
