import dataclasses
import os
import shutil
import threading
import tracemalloc

import pytest

from benchfleet_contract import sizes
from benchfleet_worker.faults import JobFault, LabFault, Stopped
from benchfleet_worker.transports.adb.transport import AdbShell
from benchfleet_worker.transports.base import Command
from tests.android.links import bundle_of, pushed, shell_of, transport_of

MB = 2**20


def staged(phone, bundle):
    folder = phone.cache / "bundles" / bundle.key / "files"
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def keys(phone):
    return {path.name for path in (phone.cache / "bundles").iterdir()}


def test_a_restarted_worker_finds_everything_in_one_round_trip(phone, tmp_path, monkeypatch):
    model = bundle_of(tmp_path, {"m.onnx": b"graph", "data/weights": b"weights", "empty": b""})
    program = bundle_of(tmp_path, {"agent": b"#!/bin/sh\necho ran\n"}, executable=True)
    assert len(pushed(transport_of(phone), model, program)) == 4

    scripts, run = [], AdbShell.run
    monkeypatch.setattr(AdbShell, "run", lambda *arguments: scripts.append(arguments) or run(*arguments))
    transport = transport_of(phone)
    folders = transport.stage([model, program], threading.Event(), pytest.fail)
    assert len(scripts) == 1
    assert transport.launch(Command([f"{folders[1]}/agent"])).read_line(30) == b"ran\n"


def test_content_is_pushed_once_whatever_it_is_called(phone, tmp_path):
    transport = transport_of(phone)
    assert len(pushed(transport, bundle_of(tmp_path, {"a": b"same", "b": b"same"}))) == 1
    files = {"other/name": b"same", "new": b"new"}
    second = bundle_of(tmp_path, files)
    (announcement,) = pushed(transport, second)
    assert "new" in announcement
    assert staged(phone, second) == files
    assert not any(path.is_symlink() for path in phone.cache.rglob("*"))


def test_odd_names_stay_text(phone, tmp_path):
    names = ["a b", "-rf", "it's", '"$(touch x)"', "`touch x`;*", "a,0777", "模型 é/[x]%s", "line\u2028end"]
    files = {name: name.encode() for name in names}
    transport, first = transport_of(phone), bundle_of(tmp_path, files)
    pushed(transport, first)
    assert staged(phone, first) == files
    assert pushed(transport, first, bundle_of(tmp_path, {f"{name}2": files[name] for name in names})) == []
    assert not list(phone.data.rglob("x"))


def test_damage_and_a_wipe_are_repaired(phone, tmp_path):
    files = {"a": b"first", "b": b"second", "c": b"third"}
    transport, bundle = transport_of(phone), bundle_of(tmp_path, files)
    pushed(transport, bundle)
    folder = phone.cache / "bundles" / bundle.key / "files"
    (folder / "a").write_bytes(b"fir")
    (folder / "b").unlink()
    assert len(pushed(transport, bundle)) == 2
    assert staged(phone, bundle) == files
    shutil.rmtree(phone.cache)
    assert len(pushed(transport, bundle)) == 3
    assert staged(phone, bundle) == files


def test_the_least_recently_used_goes_first(phone, tmp_path):
    a, b, c = (bundle_of(tmp_path, {"m": letter * 1000}) for letter in (b"a", b"b", b"c"))
    transport = transport_of(phone, limit_bytes=2500)
    for bundle in (a, b, a, c):
        pushed(transport, bundle)
    assert keys(phone) == {a.key, c.key}
    with pytest.raises(JobFault, match="cache size limit"):
        pushed(transport, a, b, c)
    assert keys(phone) == {a.key, c.key}


def test_content_is_rescued_from_an_evicted_bundle(phone, tmp_path):
    transport = transport_of(phone, limit_bytes=1500)
    old, new = (bundle_of(tmp_path, {name: b"w" * 1000}) for name in ("old", "new"))
    pushed(transport, old)
    assert pushed(transport, new) == []
    assert keys(phone) == {new.key}
    assert staged(phone, new) == {"new": b"w" * 1000}


def test_a_full_disk_evicts_and_then_says_so(rig, tmp_path):
    phone = rig.plug(disk_mb=8)
    transport = transport_of(phone)
    a, b = (bundle_of(tmp_path, {"m": letter * 5 * MB}) for letter in (b"a", b"b"))
    assert pushed(transport, a) and pushed(transport, b)
    big = bundle_of(tmp_path, {"m": bytes(9 * MB)})
    with pytest.raises(JobFault, match=r"10\.0 MB.*[78]\.\d MB"):
        pushed(transport, big)
    (filler := phone.root / "data/local/tmp/filler").write_bytes(bytes(2 * MB))
    with pytest.raises(LabFault, match="storage is full"):
        pushed(transport, bundle_of(tmp_path, {"m": bytes(6 * MB)}))
    assert transport.disk_trouble(MB) is None
    assert "full" in transport.disk_trouble(7 * MB)
    with pytest.raises(OSError, match="No space left"):
        filler.write_bytes(bytes(8 * MB))
    assert "No space left" in transport.disk_trouble(MB)
    filler.unlink()
    assert pushed(transport, b) == []
    with pytest.raises(LabFault, match="No space left"):
        shell_of(phone).upload(big.folder / "m", "/data/local/tmp/m", threading.Event(), [].append)


def test_a_doubted_copy_is_pushed_again_only_if_it_is_damaged(phone, tmp_path):
    transport, bundle = transport_of(phone), bundle_of(tmp_path, {"m": b"graph", "w": b"weights"})
    pushed(transport, bundle)
    copy = phone.cache / "bundles" / bundle.key / "files/m"
    written_at = copy.stat().st_mtime
    copy.write_bytes(b"GRAPH")
    os.utime(copy, (written_at, written_at))
    transport.doubt([bundle.key])
    assert len(pushed(transport, bundle)) == 1
    assert copy.read_bytes() == b"graph"


def test_a_wrong_hash_is_never_put_in_place(phone, tmp_path):
    bundle = dataclasses.replace(bundle_of(tmp_path, {"m": b"m"}), files={"m": "0" * 64})
    with pytest.raises(LabFault, match="does not match its SHA-256"):
        pushed(transport_of(phone), bundle)
    assert staged(phone, bundle) == {}


@pytest.mark.parametrize("fault", [Stopped, LabFault])
def test_an_interrupted_bundle_keeps_its_finished_files(phone, tmp_path, fault):
    files = {"first": b"1", "second": b"2" * MB}
    bundle, stop = bundle_of(tmp_path, files), threading.Event()
    interrupt = stop.set if fault is Stopped else phone.unplug
    with pytest.raises(fault):
        transport_of(phone).stage([bundle], stop, lambda text: "second" in text and interrupt())
    assert staged(phone, bundle) == {"first": b"1"}
    if fault is LabFault:
        phone.replug()
    assert len(pushed(transport_of(phone), bundle)) == 1
    assert staged(phone, bundle) == files


def test_a_push_is_streamed(phone, tmp_path):
    transport, bundle = transport_of(phone), bundle_of(tmp_path, {"m": bytes(24 * MB)})
    tracemalloc.start()
    try:
        assert pushed(transport, bundle)
        assert tracemalloc.get_traced_memory()[1] < 6 * MB
    finally:
        tracemalloc.stop()


def test_a_large_push_tells_how_far_it_is(phone, tmp_path, monkeypatch):
    monkeypatch.setattr(sizes, "_LARGE_BYTES", MB)
    told = pushed(transport_of(phone), bundle_of(tmp_path, {"m": bytes(2 * MB)}))
    assert [line.split(", ")[1][0] for line in told if "%" in line] == list("123456789")
