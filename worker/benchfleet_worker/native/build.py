"""Builds the C agent with zig, for Android or for glibc.

The agent declares what it needs of the C library and has its own entry point, so linking takes only empty
libraries with the right names. That needs no NDK, and spares zig building glibc's start files.
"""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution, distributions
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import benchfleet_agents
from benchfleet_contract.errors import missing_extra
from benchfleet_worker.faults import JobFault
from benchfleet_worker.native.cache import cached_bundle, file_digest
from benchfleet_worker.transports.base import Bundle, Platform

AGENT_FILE = "benchfleet-agent"
ANDROID_ABIS = {"aarch64": "arm64-v8a", "x86_64": "x86_64"}

_LOADERS = {
    Platform("android", "aarch64"): "/system/bin/linker64",
    Platform("android", "x86_64"): "/system/bin/linker64",
    Platform("linux", "aarch64"): "/lib/ld-linux-aarch64.so.1",
    Platform("linux", "x86_64"): "/lib64/ld-linux-x86-64.so.2",
}
_ABIS = {"android": "android", "linux": "gnu"}
# Before 2.34, glibc keeps dlopen and threads in libraries of their own.
_LIBRARIES = {"android": ("libc.so", "libdl.so"), "linux": ("libc.so.6", "libdl.so.2", "libpthread.so.0")}
_COMPILE = ("-c", "-O2", "-g0", "-std=gnu11", "-ffreestanding", "-nostdlib", "-fPIC", "-fno-stack-protector")
# Newer phones have 16 KB pages, and some arm64 boards 64 KB.
_LINK = ("-pie", "--unresolved-symbols=ignore-all", "--hash-style=both", "-znow", "-zmax-page-size=65536")


def why_no_agent(platform: Platform) -> str | None:
    """What stops this worker building the agent for a platform, if anything."""
    if reason := why_never(platform):
        return reason
    return None if find_spec("ziglang") else missing_extra("Building the native agent", "android")


def why_never(platform: Platform) -> str | None:
    if platform in _LOADERS:
        return None
    return (
        "the native agent runs on 64-bit Android and Linux (aarch64 or x86_64), "
        f"and this is {platform.system} on {platform.arch}"
    )


def agent_bundle(platform: Platform, home: Path, packages: Path | None = None) -> Bundle:
    """The agent for a platform, built on first use. The program is AGENT_FILE.

    `packages` are those of a job's environment, whose ziglang serves a worker that has none.
    """
    borrowed = distributions(name="ziglang", path=[str(packages)]) if packages else ()
    compiler = next(iter(borrowed), None)
    if reason := why_never(platform) if compiler else why_no_agent(platform):
        raise JobFault(reason)
    compiler = compiler or distribution("ziglang")
    zig = Path(str(compiler.locate_file("ziglang/zig")))
    sources = Path(benchfleet_agents.__file__).with_name("native")
    ingredients = [Path(__file__), *sorted(sources.rglob("*.[ch]"))]
    recipe = ["agent", platform.system, platform.arch, compiler.version, *map(file_digest, ingredients)]
    return cached_bundle(home, recipe, lambda folder: _build(zig, platform, sources, folder), executable=True)


def _build(zig: Path, platform: Platform, sources: Path, folder: Path) -> None:
    target = f"{platform.arch}-linux-{_ABIS[platform.system]}"
    with TemporaryDirectory(dir=folder) as scratch_name, ThreadPoolExecutor(os.cpu_count()) as pool:
        scratch = Path(scratch_name)

        def compile_file(source: Path) -> str:
            output = f"{source.parent.name}-{source.stem}.o"
            _zig(zig, scratch, "cc", "-target", target, *_COMPILE, f"-I{sources}", str(source), "-o", output)
            return output

        (scratch / "empty.c").touch()
        empty, *objects = pool.map(
            compile_file, [scratch.absolute() / "empty.c", *sorted(sources.rglob("*.c"))]
        )
        libraries = _LIBRARIES[platform.system]
        for library in libraries:
            _zig(zig, scratch, "ld.lld", "-shared", f"--soname={library}", empty, "-o", library)
        loader = f"--dynamic-linker={_LOADERS[platform]}"
        _zig(zig, scratch, "ld.lld", *_LINK, loader, *objects, *libraries, "-o", AGENT_FILE)
        (scratch / AGENT_FILE).replace(folder / AGENT_FILE)


def _zig(zig: Path, scratch: Path, *arguments: str) -> None:
    caches = dict.fromkeys(["ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"], str(scratch.absolute() / "cache"))
    done = subprocess.run(
        [zig, *arguments], cwd=scratch, env=caches | os.environ, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise JobFault(f"can't build the native agent: zig exited {done.returncode}: {done.stderr.strip()}")
