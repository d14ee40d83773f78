import hashlib
import threading

import onnx
import pytest
from huggingface_hub import constants

from benchfleet.coordinator.schedules.timekeeper import Timekeeper
from benchfleet.sources.policy import SourcePolicy
from benchfleet_contract.errors import InputError
from tests.schedules.nights import add, change, firings, live, measured, notices, story
from tests.support.bench import case


def test_each_night_fetches_its_own_build_or_does_not_run(lab, web):
    add(lab, live(f"{web.url}/m.onnx"))
    for day, build in enumerate([b"monday", b"tuesday", None], start=2):
        web.files["/m.onnx"] = build
        assert measured(lab, day) == build
    assert ["404" in notice for notice in notices(lab)] == [True]
    assert list(lab.coordinator.blobs.incoming.iterdir()) == []


@pytest.fixture
def hub(web, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "ENDPOINT", web.url)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", web.url + "/{repo_id}/resolve/{revision}/{filename}"
    )
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)


@pytest.mark.parametrize("source", ["hf://org/repo/m.onnx", "{}/org/repo/resolve/main/m.onnx"])
def test_only_a_changed_or_damaged_build_is_downloaded_again(lab, web, hub, source):
    add(lab, live(source.format(web.url)))
    for day, build in enumerate([b"one", b"one", b"two", b"two", b"two"], start=2):
        web.files["/org/repo/resolve/main/m.onnx"] = build
        if day == 6:
            (lab.coordinator.blobs.folder / hashlib.sha256(build).hexdigest()).write_bytes(b"owt")
        assert measured(lab, day) == build
    assert list(filter(None, web.sent)) == [b"one", b"two", b"two"]


def test_the_hubs_cache_never_stands_in_for_tonights_build(lab, web, hub, tmp_path, monkeypatch):
    add(lab, live("hf://org/repo/m.onnx"), secret=lab.secret("ann", "submit"))
    for day, build in enumerate([b"monday", b"tuesday"], start=2):
        commit = hashlib.sha1(build).hexdigest()
        web.files = {f"/org/repo/resolve/{revision}/m.onnx": build for revision in ("main", commit)}
        assert measured(lab, day) == build
    branch = tmp_path / "hub/models--org--repo/refs/main"  # as `benchfleet run` on this machine leaves it
    branch.parent.mkdir(parents=True)
    cached = branch.parents[1] / f"snapshots/{commit}/m.onnx"
    cached.parent.mkdir(parents=True)
    cached.write_bytes(build)
    branch.write_text(commit)
    web.files = {}
    assert measured(lab, 4) is None
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert measured(lab, 5) is None
    assert ["hf://org/repo/m.onnx" in notice for notice in notices(lab)] == [True, True]


def test_a_slow_download_holds_up_nobody_and_a_pause_meanwhile_counts(lab, web):
    web.files["/m.onnx"], web.held["/m.onnx"] = b"slow", threading.Event()
    add(lab, live(f"{web.url}/m.onnx"))
    add(lab, case(), name="quick")
    lab.wait(86400)
    timekeeper = Timekeeper()
    slow, quick = timekeeper.fire_schedules(lab.coordinator)
    quick.join()
    assert story(lab, "quick") == [("03-02T02:30", "fired")]
    lab.wait(600)
    assert timekeeper.fire_schedules(lab.coordinator) == []
    change(lab, paused=True)
    web.held["/m.onnx"].set()
    slow.join()
    assert story(lab) == []


def test_hosts_are_held_to_the_allow_list_redirects_included(lab, web):
    with pytest.raises(InputError, match="BENCHFLEET_FETCH_ALLOW"):
        add(lab, live(f"{web.url}/m.onnx"), secret=lab.secret("ann", "submit"))
    lab.coordinator.sources = SourcePolicy(hosts=("127.0.0.*",))
    add(lab, live(f"{web.url}/m.onnx"), secret=lab.secret("ann", "submit"))
    web.files = {"/m.onnx": f"http://localhost:{web.server_port}/private", "/private": b"private"}
    assert measured(lab, 2) is None
    assert "may not fetch from localhost" in firings(lab)[0]["reason"]
    assert web.asked == ["/m.onnx"]


def test_a_busy_server_delays_a_night_until_the_next_is_due(lab, web, pauses):
    def fire_after(seconds):
        lab.wait(seconds)
        return [thread.join() for thread in timekeeper.fire_schedules(lab.coordinator)]

    timekeeper, web.files["/m.onnx"] = Timekeeper(), (503, {"Retry-After": 3600})
    add(lab, live(f"{web.url}/m.onnx"))
    assert fire_after(86400) and not fire_after(3500) and fire_after(101)
    assert story(lab) == []
    assert ["503" in notice for notice in notices(lab)] == [True]
    web.files["/m.onnx"] = b"built"
    assert fire_after(3601)
    assert story(lab) == [("03-02T02:30", "fired")]

    web.files["/m.onnx"] = (429, {"Retry-After": 86400})
    add(lab, live(f"{web.url}/m.onnx"), name="hopeless")
    fire_after(86400)
    assert [outcome for _, outcome in story(lab, "hopeless")] == ["failed"]


def test_a_download_has_limits(lab, web, monkeypatch):
    lab.coordinator.sources = SourcePolicy(max_file_bytes=4)
    add(lab, live(f"{web.url}/m.onnx"))
    web.files["/m.onnx"] = b"large"
    assert measured(lab, 2) is None
    web.files["/m.onnx"] = b"late"
    monkeypatch.setattr("benchfleet.coordinator.schedules.fetching.MAX_FETCH_S", 0)
    assert measured(lab, 3) is None
    large, late = notices(lab)
    assert "BENCHFLEET_MAX_UPLOAD_GB" in large
    assert "Gave up" in late


def test_a_model_folder_is_read_each_night_and_cannot_be_left(lab, tmp_path):
    folder, outside = tmp_path / "models", tmp_path / "models-private"
    for each in (folder, outside):
        each.mkdir()
        (each / "m.onnx").write_bytes(each.name.encode())
    (folder / "link").symlink_to(outside)
    lab.coordinator.sources = SourcePolicy(folders=(folder,))
    for path in (outside / "m.onnx", folder / "../models-private/m.onnx", folder / "link/m.onnx"):
        with pytest.raises(InputError, match="leads outside"):
            add(lab, live(path), secret=lab.secret("ann", "admin"))
    with pytest.raises(InputError, match="leads outside"):  # Not even the owner follows a link out.
        add(lab, live(folder / "link/m.onnx"))
    with pytest.raises(InputError, match="has no file"):
        add(lab, live(folder / "typo.onnx"))
    add(lab, live(folder / "m.onnx"))
    (folder / "m.onnx").write_bytes(b"rebuilt")
    assert measured(lab, 2) == b"rebuilt"
    (folder / "m.onnx").unlink()
    (folder / "m.onnx").symlink_to(outside / "m.onnx")
    assert measured(lab, 3) is None

    # The model itself is inside, but the folder beside it, which holds its weights, is not.
    weights = onnx.TensorProto(
        data_location="EXTERNAL", external_data=[{"key": "location", "value": "w.bin"}]
    )
    onnx_bytes = onnx.ModelProto(graph=onnx.GraphProto(initializer=[weights])).SerializeToString()
    (folder / "real.onnx").write_bytes(onnx_bytes)
    (outside / "w.bin").write_bytes(b"private")
    (outside / "back.onnx").symlink_to(folder / "real.onnx")
    with pytest.raises(InputError, match="leads outside"):
        change(lab, sweep={"name": "x", "cases": [live(folder / "link/back.onnx")]})
    assert ["leads outside" in notice for notice in notices(lab)] == [True]
