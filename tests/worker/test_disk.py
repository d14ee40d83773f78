"""The spool's promises, and a small disk that really fills."""

import errno
import hashlib
import os
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from benchfleet_contract.attempts import Outcome
from benchfleet_contract.commands import ProgramOutput
from benchfleet_worker.devices.resting import Rests
from benchfleet_worker.faults import JobFault
from benchfleet_worker.link.coordinator import CoordinatorClient
from benchfleet_worker.link.outbox import Outbox
from benchfleet_worker.storage import spool
from benchfleet_worker.storage.cache import ArtifactCache
from benchfleet_worker.storage.claims import claimed
from benchfleet_worker.storage.room import DiskFull
from tests.support.parts import eventually, missing
from tests.worker.coordinator import TOKEN, artifact_of

KB = 1024
PRINTED = ProgramOutput(stdout="1", stderr="", device_kind="cpu", program_sha256=None, cooldown_s=0)
DONE = Outcome(status="succeeded", output=PRINTED)


@pytest.fixture
def disk(tmp_path):
    """A file system of 1 MB and 64 files, mounted only for the process that holds it."""
    script = 'mount -t tmpfs -o size=1m,nr_inodes=64 disk "$0" && echo mounted && read -r _'
    argv = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, tmp_path]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            missing("user namespaces, for a small disk")
        yield Path(f"/proc/{holder.pid}/root{tmp_path}")


def fill(path):
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        path.write_bytes(bytes(2048 * KB))


def outbox_on(folder, coordinator):
    return Outbox(CoordinatorClient(coordinator.url, TOKEN), spool.Spool(folder), lambda: True)


def test_the_cache_gives_way_and_then_says_that_the_disk_is_full(disk):
    contents = {hashlib.sha256(data).hexdigest(): data for data in (b"a" * 600 * KB, b"b" * 600 * KB)}
    cache = ArtifactCache(disk / "cache", 2**30, lambda sha256: (part for part in [contents[sha256]]))

    def fetch(data):
        with cache.holding([artifact_of({"m": data})], threading.Event(), print) as bundles:
            assert [(bundle.folder / "m").read_bytes() for bundle in bundles.values()] == [data]

    a, b = contents.values()
    fetch(a)
    fetch(b)
    with cache.holding([artifact_of({"m": b})], threading.Event(), print):
        with pytest.raises(DiskFull, match="worker's disk is full"):
            fetch(a)
        assert not list(disk.rglob("*.part"))
    fetch(a)


def test_locks_need_room_too(disk):
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        for number in range(100):
            (disk / f"other{number}").touch()
    claiming = disk / "locks", {"cpu": "exclusive"}, threading.Event(), print
    with pytest.raises(DiskFull, match="worker's disk is full"), claimed(*claiming):
        pass
    for other in disk.glob("other*"):
        other.unlink()
    with claimed(*claiming):
        assert list(disk.glob("locks/*.exclusive"))


def test_an_outcome_waits_in_memory_until_there_is_room(disk, coordinator):
    outbox, coordinator.unavailable = outbox_on(disk / "spool", coordinator), {"finish"}
    fill(disk / "other")
    outbox.send("a", DONE)
    assert (outbox.attempts, list(disk.glob("spool/*"))) == (["a"], [])
    (disk / "other").unlink()
    outbox.flush()
    assert outbox_on(disk / "spool", coordinator).attempts == ["a"]


def test_only_an_outcome_that_must_wait_is_synced(tmp_path, coordinator, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    outbox = outbox_on(tmp_path / "spool", coordinator)
    outbox.send("taken", DONE)
    assert not synced
    coordinator.unavailable = {"finish"}
    outbox.send("waiting", DONE)
    assert {(tmp_path / name).stat().st_ino for name in ("spool", "spool/waiting.json")} <= set(synced)


@pytest.mark.parametrize(
    ("step_s", "rebooted", "age_s"), [(9000, False, 5), (-9000, False, 5), (70, True, 70)]
)
def test_an_age_goes_by_the_wall_clock_only_after_a_reboot(tmp_path, monkeypatch, step_s, rebooted, age_s):
    written = spool.Spool(tmp_path).add("a", DONE)
    monkeypatch.setattr(time, "time", lambda: written.spooled_at + step_s)
    monkeypatch.setattr(spool, "uptime_s", lambda: written.uptime_s + 5)
    if rebooted:
        monkeypatch.setattr(spool, "boot_id", lambda: "another")
    [entry] = spool.Spool(tmp_path).left_over()
    assert entry.aged().output.age_s == pytest.approx(age_s)


def test_a_worker_rests_while_its_disk_is_full_but_not_on_a_models_word(disk, monkeypatch):
    monkeypatch.setattr("benchfleet_worker.devices.resting.RECHECK_S", 0.01)
    device = SimpleNamespace(transport=None, report=lambda: SimpleNamespace(key="cpu"))
    rests = Rests(disk, ArtifactCache(disk / "cache", 2**30, None), lambda: None)
    no_space = JobFault(os.strerror(errno.ENOSPC))
    assert rests.after(no_space, device) is None
    fill(disk / "other")
    assert rests.after(JobFault("a bad model"), device) is None
    assert str(disk) in rests.after(no_space, device)
    rests.start()
    assert rests.reason("any other")
    (disk / "other").unlink()
    eventually(lambda: rests.reason("cpu") is None)
    rests.stop()


@pytest.mark.parametrize("is_silent", [False, True])
def test_a_damaged_copy_is_fetched_again(tmp_path, is_silent):
    data = bytes(2048 * KB)
    cache, artifact = (
        ArtifactCache(tmp_path, 2**30, lambda _: (part for part in [data])),
        artifact_of({"m": data}),
    )
    with suppress(JobFault), cache.holding([artifact], threading.Event(), print) as bundles:
        copy = bundles[artifact].folder / "m"
        before = copy.stat()
        copy.write_bytes(b"x" * len(data))
        os.utime(copy, ns=(0, before.st_mtime_ns if is_silent else 0))
        if is_silent:
            raise JobFault
    with cache.holding([artifact], threading.Event(), print):
        assert copy.read_bytes() == data
