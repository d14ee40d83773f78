import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from elftools.elf.elffile import ELFFile

from benchfleet_worker.faults import JobFault
from benchfleet_worker.native.build import AGENT_FILE, agent_bundle
from benchfleet_worker.native.cache import cached_bundle, file_digest
from benchfleet_worker.native.onnxruntime_library import native_lacks
from benchfleet_worker.transports.base import Platform

PHONE = Platform("android", "aarch64")


@pytest.mark.parametrize(
    ("system", "arch", "machine", "loader", "libc"),
    [
        ("android", "aarch64", "EM_AARCH64", "/system/bin/linker64", "libc.so"),
        ("android", "x86_64", "EM_X86_64", "/system/bin/linker64", "libc.so"),
        ("linux", "aarch64", "EM_AARCH64", "/lib/ld-linux-aarch64.so.1", "libc.so.6"),
        ("linux", "x86_64", "EM_X86_64", "/lib64/ld-linux-x86-64.so.2", "libc.so.6"),
    ],
)
def test_the_agent_is_built_for_its_target(home, system, arch, machine, loader, libc):
    bundle = agent_bundle(Platform(system, arch), home)
    program = bundle.folder / AGENT_FILE
    assert bundle.executable
    assert os.access(program, os.X_OK)
    assert bundle.files == {AGENT_FILE: file_digest(program)}
    with program.open("rb") as file:
        elf = ELFFile(file)
        assert (elf["e_machine"], elf["e_type"]) == (machine, "ET_DYN")
        assert next(elf.iter_segments("PT_INTERP")).get_interp_name() == loader
        assert all(segment["p_align"] >= 16384 for segment in elf.iter_segments("PT_LOAD"))
        dynamic = next(elf.iter_segments("PT_DYNAMIC"))
        assert libc in [tag.needed for tag in dynamic.iter_tags("DT_NEEDED")]
        assert not list(dynamic.iter_tags("DT_VERNEED")), "it must not ask for a release of the C library"


def test_every_home_builds_the_same_agent_so_a_phone_gets_it_once(home, tmp_path, monkeypatch):
    first = agent_bundle(PHONE, home)
    monkeypatch.delenv("ZIG_GLOBAL_CACHE_DIR")
    monkeypatch.delenv("ZIG_LOCAL_CACHE_DIR")
    assert first.key == agent_bundle(PHONE, tmp_path / "another home").key


def test_a_bundle_is_made_once_however_many_ask_and_again_if_deleted(tmp_path):
    made = []

    def make(folder):
        made.append(folder)
        (folder / "file").write_text("content")

    with ThreadPoolExecutor(8) as pool:
        bundles = list(pool.map(lambda _: cached_bundle(tmp_path, ["recipe"], make), range(8)))
    assert len(made) == 1
    assert all(bundle == bundles[0] for bundle in bundles)
    (bundles[0].folder / "file").unlink()
    assert (cached_bundle(tmp_path, ["recipe"], make).folder / "file").read_text() == "content"


def test_without_ziglang_the_install_command_is_given(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "ziglang", None)
    with pytest.raises(JobFault, match=r'pip install "benchfleet\[android\]"'):
        agent_bundle(PHONE, tmp_path)
    assert all("benchfleet[android]" in lack for lack in native_lacks(PHONE).values())


@pytest.mark.parametrize(
    ("platform", "available"),
    [
        (PHONE, {"cpu", "xnnpack", "nnapi", "webgpu", "qnn"}),
        (Platform("android", "armv7l"), set()),
        (Platform("darwin", "aarch64"), set()),
    ],
)
def test_offers(platform, available):
    assert {backend for backend, lack in native_lacks(platform).items() if not lack} == available


def test_linux_has_no_android_backends():
    reasons = native_lacks(Platform("linux", "x86_64"))
    assert reasons["cpu"] is None
    assert "XNNPACK" in reasons["xnnpack"]
    assert "Android" in reasons["nnapi"]
