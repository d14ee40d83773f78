"""What a phone or board says about itself."""

import re
from dataclasses import dataclass

from benchfleet_worker.transports.base import Platform

# Printed as getprop prints, so that one parser reads it all. A Linux board may have no getprop.
DESCRIBE_SCRIPT = """exec 2>/dev/null
getprop
say() { echo "[benchfleet.$1]: [$2]"; }
say machine "$(uname -m)"
say kernel "$(uname -r)"
say instance "$(cat /proc/sys/kernel/random/boot_id && stat -c %d:%i /data)"
say board "$(cat /proc/device-tree/model)"
say distribution "$(. /etc/os-release && echo "$PRETTY_NAME")"
read -r _ total_kb _ </proc/meminfo && say memory_mb $((total_kb / 1024))
for linker in linker64 linker; do [ ! -e /system/bin/$linker ] || say $linker 1; done
"""

# A parked core may lose its own folder, while its policy or a sibling still tells of it.
FREQUENCIES_SCRIPT = """cd /sys/devices/system/cpu 2>/dev/null || exit 0
exec 2>/dev/null
for core in cpu[0-9]*; do khz=; read -r khz <"$core/cpufreq/cpuinfo_max_freq"; echo "$core $khz"; done
for folder in cpufreq/policy[0-9]* cpu[0-9]*/cpufreq; do
  khz= related=; read -r khz <"$folder/cpuinfo_max_freq"; read -r related <"$folder/related_cpus"
  for core in $related; do echo "cpu$core $khz"; done
done
"""

_PROPERTY = re.compile(r"^\[([^\]\n]+)\]: \[((?:(?!\n\[[^\]\n]+\]: \[).)*?)\]\r?$", re.MULTILINE | re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x1f\x7f]+")
_SOC_PROPERTIES = ("ro.soc.model", "ro.chipname", "ro.hardware.chipname", "ro.board.platform", "ro.hardware")
# What uname says when a 64-bit system has a 32-bit shell.
_WIDE_ARCH = {"armv8l": "aarch64", "i686": "x86_64"}


@dataclass(frozen=True)
class Description:
    serial: str
    instance: str
    """The same over every link to one running system, and different for any other. Empty if unknown."""
    model: str
    platform: Platform
    booted: bool
    build: str
    kernel: str
    facts: dict[str, str]


def parse_description(text: str) -> Description:
    properties = {name: _CONTROL.sub(" ", value).strip() for name, value in _PROPERTY.findall(text)}

    def first(*names: str) -> str:
        return next((properties[name] for name in names if properties.get(name)), "")

    machine = first("benchfleet.machine")
    if first("benchfleet.linker64"):
        platform = Platform("android", _WIDE_ARCH.get(machine, machine))
    elif first("benchfleet.linker"):
        platform = Platform("android", first("ro.product.cpu.abi"))
    else:
        platform = Platform("linux", machine)

    release = first("ro.build.version.release")
    system = f"Android {release}" if release else first("benchfleet.distribution") or "Linux"
    facts = {
        "os": system,
        "sdk": first("ro.build.version.sdk"),
        "arch": platform.arch,
        "soc": first(*_SOC_PROPERTIES),
        "manufacturer": first("ro.product.manufacturer"),
        "memory_mb": first("benchfleet.memory_mb"),
    }
    return Description(
        serial=first("ro.serialno", "ro.boot.serialno"),
        instance=first("benchfleet.instance"),
        model=first("ro.product.model", "benchfleet.board"),
        platform=platform,
        booted=not release or first("sys.boot_completed") == "1",
        build=first("ro.build.fingerprint") or system,
        kernel=first("benchfleet.kernel"),
        facts={name: value for name, value in facts.items() if value},
    )


def parse_frequencies(text: str) -> dict[int, int]:
    """Empty unless every core is known: with its big cores offline, a phone's little ones would look big."""
    cores: dict[int, int] = {}
    for core, khz in re.findall(r"^cpu([0-9]{1,5}) ([0-9]{1,20}(?![0-9])|)", text, re.MULTILINE):
        cores[int(core)] = cores.get(int(core)) or int(khz or 0)
    return cores if all(cores.values()) else {}
