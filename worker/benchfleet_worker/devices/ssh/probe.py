"""What a board is asked about itself, and how its answers are read."""

import re
from collections import defaultdict
from dataclasses import dataclass
from shlex import join, quote

from pydantic import TypeAdapter

from benchfleet_worker.devices.cuda import CudaDevice, visible
from benchfleet_worker.faults import LabFault
from benchfleet_worker.runtimes.registry import needed_modules
from benchfleet_worker.sensors.numbers import is_count
from benchfleet_worker.transports.base import Platform, RemotePython

# Each line is a key, a space and a value. A key may repeat.
DESCRIBE_SCRIPT = r"""
exec 2>/dev/null
say() { printf '%s %s\n' "$1" "$2"; }
say home "$HOME"
say system "$(uname -s)"
say release "$(uname -r)"
say arch "$(uname -m)"
say host "$(uname -n)"
say bits "$(getconf LONG_BIT)"
say cpus "$(getconf _NPROCESSORS_ONLN || nproc)"
say libc "$(getconf GNU_LIBC_VERSION || { ls /lib/ld-musl-* >/dev/null && echo musl; })"
say boot "$(cat /proc/sys/kernel/random/boot_id)"
say distribution "$(. /etc/os-release && printf %s "$PRETTY_NAME")"
say board "$(tr -d '\0' </proc/device-tree/model)"
say cpu "$(sed -n -E 's/^(model name|Model|Hardware)[[:space:]]*: //p' /proc/cpuinfo | head -n 1)"
read -r _ total_kb _ </proc/meminfo && say memory_mb $((total_kb / 1024))
say tegra "$(head -n 1 /etc/nv_tegra_release)"
for file in /sys/devices/system/cpu/cpu[0-9]*/cpufreq/cpuinfo_max_freq; do
  read -r khz <"$file" && core=${file%/cpufreq/*} && say khz "${core##*cpu} $khz"
done
for file in /sys/class/thermal/thermal_zone*/type /sys/class/hwmon/hwmon*/name; do
  case $file in */name) [ -e "${file%/*}/temp1_input" ] || continue ;; esac
  read -r name <"$file" && say sensor "$name"
done
timeout 15 nvidia-smi --query-gpu=index,uuid,name,driver_version --format=csv,noheader | sed 's/^/gpu /'
timeout 15 nvidia-smi -L | sed 's/^/listed /'
[ -z "${CUDA_VISIBLE_DEVICES+set}" ] || say visible "$CUDA_VISIBLE_DEVICES"
"""

# It finds packages without importing them, which for a runtime would take a board seconds.
_PYTHON_PROBE = """
import sys
sys.path[:] = filter(None, sys.path)
if sys.version_info < (3, 9):
    sys.exit("it is Python %d.%d, and 3.9 is needed" % sys.version_info[:2])
import importlib.metadata, importlib.util, json, re
packages = {name: "" for name in sys.argv[1:] if getattr(importlib.util.find_spec(name), "origin", None)}
for found in reversed(list(importlib.metadata.distributions())):
    about = found.metadata or {}
    name = re.sub("[-_.]+", "-", about.get("Name") or "").lower()
    if name in sys.argv[1:] and name not in packages and importlib.util.find_spec(name):
        # A bare folder is what an uninstall has left, unless the wheel is a namespace package.
        if "\\n%s/__init__.py" % name not in "\\n" + (found.read_text("RECORD") or name + "/__init__.py"):
            packages[name] = ""
    if name and (name in packages or name not in sys.argv[1:]):
        packages[name] = about.get("Version") or ""
print("\\n" + json.dumps([sys.executable, "%d.%d.%d" % sys.version_info[:3], packages]))
"""
_PYTHON_ANSWER = TypeAdapter(tuple[str, str, dict[str, str]])
_INSTANCE = re.compile(r"MIG (\S{1,40}) +Device +([0-9]{1,3}): \(UUID: (MIG-[\w/-]{1,80})\)")
_NARROW_ARCHES = {"aarch64": "armv7l", "x86_64": "i686"}


@dataclass(frozen=True)
class GpuDescription:
    cuda: CudaDevice | None
    """None for a Jetson's integrated GPU."""
    model: str
    driver: str

    @property
    def uuid(self) -> str | None:
        return self.cuda.uuid if self.cuda else None


@dataclass(frozen=True)
class Description:
    home: str
    boot_id: str
    platform: Platform
    model: str
    cpus: int | None
    facts: dict[str, str]
    frequencies_khz: dict[int, int]
    gpus: list[GpuDescription]


def parse_description(answer: str) -> Description:
    said: defaultdict[str, list[str]] = defaultdict(list)
    for line in answer.split("\n"):
        key, _, value = line.partition(" ")
        said[key].append(value)
    if "home" not in said:
        raise LabFault("The board's answer about itself was cut short")
    one = defaultdict(str, {key: " ".join(values[0].split()) for key, values in said.items()})

    # A 64-bit kernel may run a 32-bit system, as Raspberry Pi OS does.
    arch = _NARROW_ARCHES.get(one["arch"], one["arch"]) if one["bits"] == "32" else one["arch"]
    system = one["system"].lower() + ("-musl" if one["libc"] == "musl" else "")
    model = one["board"] or one["cpu"] or arch
    facts = {
        "os": ", ".join(filter(None, [one["distribution"], f"{one['system']} {one['release']}"])),
        "arch": arch,
        "host": one["host"],
        "cpu": one["cpu"],
        "libc": one["libc"],
        "memory_mb": one["memory_mb"],
        "sensors": ", ".join(sorted(set(said["sensor"]))),
    }
    clocks = [entry.partition(" ")[::2] for entry in said["khz"]]
    if one["tegra"]:  # Its nvidia-smi, where there is one, gives no UUID that tells two Jetsons apart.
        release = one["tegra"].removeprefix("# ").partition(", GCID")[0]
        gpus = [GpuDescription(None, f"{model} (integrated GPU)", f"L4T {release}")]
    else:
        found = {gpu.cuda: gpu for line in said["gpu"] for gpu in _parse_gpu(line, "\n".join(said["listed"]))}
        chosen = visible([cuda for cuda in found if cuda], one.get("visible"))
        gpus = [found[cuda] for cuda in chosen]
    return Description(
        home=said["home"][0],
        boot_id=one["boot"] or one["host"],
        platform=Platform(system, arch),
        model=model,
        cpus=int(one["cpus"]) if is_count(one["cpus"]) else None,
        facts={key: value for key, value in facts.items() if value},
        frequencies_khz={int(core): int(khz) for core, khz in clocks if is_count(core) and is_count(khz)},
        gpus=gpus,
    )


def _parse_gpu(line: str, listed: str) -> list[GpuDescription]:
    """The GPU or its MIG instances. Nothing for a complaint, which nvidia-smi prints there too."""
    match [field.strip() for field in line.split(",")]:
        case [index, uuid, *name, driver] if is_count(index) and uuid.startswith("GPU-") and name:
            model, below = ", ".join(name), listed.partition(f"(UUID: {uuid})")[2].partition("\nGPU ")[0]
            return [
                GpuDescription(CudaDevice(int(index), uuid, own, int(slot)), f"{model} MIG {profile}", driver)
                for profile, slot, own in _INSTANCE.findall(below)
            ] or [GpuDescription(CudaDevice(int(index), uuid, uuid), model, driver)]
    return []


def python_script(interpreter: str) -> str:
    in_home = interpreter.startswith("~/")
    program = f'"$HOME"/{quote(interpreter[2:])}' if in_home else quote(interpreter)
    return f"{program} {join(['-c', _PYTHON_PROBE, *needed_modules()])} 2>&1 || :"


def parse_python(answer: str) -> RemotePython | str:
    """The interpreter, or why it is of no use."""
    lines = answer.strip().split("\n")
    for line in reversed(lines):
        try:
            executable, version, packages = _PYTHON_ANSWER.validate_json(line)
        except ValueError:
            continue
        return RemotePython(executable, version, packages)
    return lines[-1][-200:] or "it printed nothing"
