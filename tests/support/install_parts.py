"""Set up the real parts that the tests use. What can't be had is named, and its tests skip, or fail in CI."""

import os
import shutil
import subprocess
import sys

from tests.rig import setup as phone_rig
from tests.support import genai, ncnn_library, pte_models, web_runtime
from tests.support.parts import PARTS

DEBIAN_PACKAGES = [
    "chromium",
    "cmake",
    "curl",
    "g++",
    "gcc",
    "libbenchmark-dev",
    "libvulkan1",
    "mesa-vulkan-drivers",
    "ninja-build",
    "openssh-server",
    "openssl",
    "postgresql",
    "redis-server",
    "systemd",
]
CONDA_PACKAGES = {"llamacpp": "llama.cpp=*=cpu*", "compose": "docker-compose"}


def is_installed(package):
    status = subprocess.run(["dpkg-query", "-W", "-f=${db:Status-Status}", package], capture_output=True)
    return status.stdout == b"installed"


def install_debian_packages():
    if not shutil.which("dpkg-query"):
        print(f"Some tests need {', '.join(DEBIAN_PACKAGES)}.", file=sys.stderr)
        return
    lacking = [package for package in DEBIAN_PACKAGES if not is_installed(package)]
    if lacking and os.geteuid() != 0:
        print(f"Some tests need: sudo apt-get install {' '.join(lacking)}", file=sys.stderr)
    elif lacking:
        quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "-qq", "update"], check=True)
        subprocess.run(
            ["apt-get", "-qq", "install", "--no-install-recommends", *lacking], check=True, env=quiet
        )


def install_conda_packages():
    for folder, package in CONDA_PACKAGES.items():
        if (PARTS / folder / "bin").exists():
            continue
        if shutil.which("micromamba"):
            create = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge"]
            subprocess.run([*create, "--prefix", PARTS / folder, package], check=True)
        else:
            print(f"Some tests need {package} on the PATH, or micromamba to fetch it.", file=sys.stderr)


if __name__ == "__main__":
    install_debian_packages()
    install_conda_packages()
    phone_rig.main()
    genai.main()
    ncnn_library.main()
    web_runtime.main()
    pte_models.main()
