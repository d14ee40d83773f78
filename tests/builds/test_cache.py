"""The cache of environments, with real pip and the smallest wheels at hand."""

import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchfleet_worker.environments.cache import holding_environment
from benchfleet_worker.environments.recipes import Recipe
from benchfleet_worker.faults import LabFault, Stopped
from benchfleet_worker.native.cache import cached_bundle
from tests.support.parts import free_port

FIRST, SECOND, THIRD = (
    Recipe("onnxruntime", "it", (wanted,), False)
    for wanted in ("flatbuffers", "flatbuffers>1", "flatbuffers>2")
)


def hold(recipe, home, stop=None, announce=lambda _: None):
    return holding_environment(recipe, home, {}, stop or threading.Event(), announce)


def kept(home):
    return {path.name for path in (home / "environments").glob("onnxruntime*")}


def use_index(monkeypatch, port):
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{port}/simple")


def test_jobs_that_race_share_one_build(tmp_path):
    said = []

    def job(_):
        with hold(FIRST, tmp_path, announce=said.append):
            return any(FIRST.folder(tmp_path).glob("lib/*/site-packages/flatbuffers"))

    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(job, range(3)))
    assert said.count("installing it") == 1


def test_the_limit_drops_only_idle_environments(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHFLEET_BUILDS_GB", "1e-9")
    with hold(FIRST, tmp_path):
        with hold(SECOND, tmp_path):
            pass
        with hold(THIRD, tmp_path):
            assert kept(tmp_path) == {FIRST.key, THIRD.key}


def test_an_unreachable_index_is_the_labs_fault(tmp_path, monkeypatch):
    use_index(monkeypatch, free_port())
    with pytest.raises(LabFault, match="can't be reached"), hold(FIRST, tmp_path):
        pass
    assert not kept(tmp_path)


def test_cancelling_ends_pip_and_leaves_nothing(tmp_path, monkeypatch):
    stop = threading.Event()

    def job():
        with hold(FIRST, tmp_path, stop):
            pass

    with socket.create_server(("127.0.0.1", 0)) as index, ThreadPoolExecutor(1) as pool:
        use_index(monkeypatch, index.getsockname()[1])
        index.settimeout(60)
        running = pool.submit(job)
        with index.accept()[0] as request:
            stop.set()
            with pytest.raises(Stopped):
                running.result()
            request.settimeout(10)
            while request.recv(65536):  # ends only once pip has gone
                pass
    assert not kept(tmp_path)


def test_old_native_libraries_make_room_and_can_be_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHFLEET_BUILDS_GB", "1e-9")

    def bundle(name):
        return cached_bundle(tmp_path, [name], lambda folder: (folder / "lib").write_text(name))

    old, recent = bundle("old"), bundle("recent")
    os.utime(old.folder, (0, 0))
    bundle("new")
    assert (old.folder.exists(), recent.folder.exists()) == (False, True)
    assert (bundle("old").folder / "lib").read_text() == "old"
