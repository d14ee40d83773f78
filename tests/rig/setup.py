"""Unpack Debian's adb, adbd, toybox and mksh among the test parts. Needs no root and installs nothing."""

import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.parts import PARTS

PROGRAMS = PARTS / "phone-rig"
# Libraries that the programs need and a minimal Debian lacks.
LIBRARY = re.compile(r"Depends: (android-lib\S+|libprotobuf\S+|libusb\S+)")


def output(*argv, cwd=None):
    return subprocess.run(argv, cwd=cwd, check=True, text=True, stdout=subprocess.PIPE).stdout


def private_apt(folder, codename):
    """Options for an apt with lists of its own, on this machine's mirror."""
    targets = output("apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)")
    mirror = dict(line.split() for line in targets.splitlines())[codename]
    suite = "bookworm-backports" if codename == "bookworm" else codename  # Debian 12 lacks adbd
    keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
    sources = folder / "sources.list"
    sources.write_text("".join(f"deb [signed-by={keyring}] {mirror} {s} main\n" for s in {codename, suite}))
    (folder / "lists" / "partial").mkdir(parents=True)
    settings = {
        "Dir::Etc::SourceList": sources,
        "Dir::Etc::SourceParts": "-",
        "Dir::State::Lists": folder / "lists",
        "Dir::Cache": folder,
        "APT::Sandbox::User": "root",
        "APT::Default-Release": suite,
    }
    return [f"-o{name}={value}" for name, value in settings.items()]


def main():
    if PROGRAMS.exists():
        return
    if sys.platform != "linux" or (system := platform.freedesktop_os_release())["ID"] != "debian":
        print("Stand-in phones need Debian, so their tests will be skipped.", file=sys.stderr)
        return
    PARTS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=PARTS) as scratch:
        folder = Path(scratch)
        options = private_apt(folder, system["VERSION_CODENAME"])
        output("apt-get", *options, "-qq", "update")
        packages, found = set(), {"adb", "adbd", "mksh", "toybox"}
        while found - packages:
            packages |= found
            found = set(LIBRARY.findall(output("apt-cache", *options, "depends", *packages)))
        output("apt-get", *options, "-qq", "download", *packages, cwd=folder)
        for package in folder.glob("*.deb"):
            output("dpkg-deb", "--extract", package, folder / "unpacked")
        (folder / "unpacked").rename(PROGRAMS)


if __name__ == "__main__":
    main()
