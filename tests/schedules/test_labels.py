import pytest

from benchfleet.coordinator.schedules.fetching import _ScheduleReader
from benchfleet.sources.label_files import labels_in
from benchfleet.sources.reader import SourceReader
from benchfleet.sources.snapshots import SnapshotReader
from benchfleet.sweeps.request import build_request
from benchfleet_contract.errors import InputError
from tests.schedules.nights import add, live, measured, notices


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf# built\r\nexport COMMIT='0012e45'\r\nbuild = 1.10 # tonight\r\nempty=\r\n",
        b'{\n\t"commit": "0012e45", "build": 1.10, "steps": [{"a": 1}], "none": null}',
        b"commit: 0012e45\nnested: {commit: other}\nbuild: 1.10\nnone:\n",
        "commit=0012e45\nbuild=1.10".encode("utf-16"),
    ],
)
def test_labels_stay_the_text_that_was_written(tmp_path, content):
    (tmp_path / "f").write_bytes(content)
    assert labels_in(tmp_path / "f", "f") == {"commit": "0012e45", "build": "1.10"}


@pytest.mark.parametrize(
    "content", [b"", b"\x80", b"a=1\nb", b"[a, b]", b"<html>", b"a: [", b"a=1\n" * 2**15]
)
def test_a_file_that_holds_no_labels_is_named(tmp_path, content):
    (tmp_path / "f").write_bytes(content)
    with pytest.raises(InputError, match=r"build\.env"):
        labels_in(tmp_path / "f", "/builds/build.env")


@pytest.mark.parametrize("where", ["disk", "web"])
def test_each_night_has_its_own_commit_or_does_not_run(lab, web, tmp_path, where):
    path = tmp_path / "build.env"
    path.write_text("commit=old")
    web.files["/m.onnx"] = b"model"
    sweep = {"name": "nightly", "cases": [live(f"{web.url}/m.onnx")]}
    add(lab, sweep=sweep | {"labels_from": str(path) if where == "disk" else f"{web.url}/build.env"})
    for day, content in enumerate([b"commit=a\nschedule=other", b"abcdef0"], start=2):
        path.write_bytes(content)
        web.files["/build.env"] = content
        measured(lab, day)
    path.unlink()
    del web.files["/build.env"]
    assert measured(lab, 4) is None
    assert [result["labels"] for result in lab.get("/results")] == [
        {"commit": commit, "schedule": "nightly"} for commit in ("abcdef0", "a")
    ]
    assert ["build.env" in notice for notice in notices(lab)] == [True]


def test_a_build_that_lands_during_the_firing_is_not_given_the_last_ones_commit(lab, web, monkeypatch):
    web.files = {"/m.onnx": b"model", "/build.env": b"commit=a"}
    read = _ScheduleReader.read
    monkeypatch.setattr(
        _ScheduleReader, "read", lambda *given: web.files.update({"/build.env": b"commit=b"}) or read(*given)
    )
    cases = [live(f"{web.url}/m.onnx")]
    add(lab, sweep={"name": "nightly", "cases": cases, "labels_from": f"{web.url}/build.env"})
    assert (measured(lab, 2), measured(lab, 2)) == (None, b"model")
    assert lab.get("/results")[0]["labels"]["commit"] == "b"


def test_a_token_reads_labels_only_where_it_may_read_models(lab, tmp_path):
    (tmp_path / "private.env").write_text("a=1")
    sweep = {
        "name": "n",
        "cases": [live("hf://org/repo/m.onnx")],
        "labels_from": str(tmp_path / "private.env"),
    }
    with pytest.raises(InputError, match="BENCHFLEET_MODEL_FOLDERS"):
        add(lab, secret=lab.secret("ann", "submit"), sweep=sweep)


def test_a_run_and_a_snapshot_take_the_labels_of_the_build_that_they_send(tmp_path):
    (tmp_path / "f.py").write_text("def f(): pass")
    (tmp_path / "build.env").write_text("commit=a\nbranch=other")
    keys = "labels_from: build.env\nlabels: {branch: main}\nrepository: git@example.com:team/app.git\n"
    (tmp_path / "s.yaml").write_text(keys + "callable: f.py:f")
    request = build_request(str(tmp_path / "s.yaml"), {})
    for reader in (SourceReader(tmp_path), SnapshotReader(tmp_path, [], copy=True)):
        read = reader.read_sweep(request)
        assert read.labels_from is None
        assert read.cases[0].labels == {
            "commit": "a",
            "branch": "main",
            "repository": "https://example.com/team/app",
        }
    (tmp_path / "s.yaml").write_text(keys + "model: https://example.com/m.onnx")
    live_model = SnapshotReader(tmp_path, [], copy=True).read_sweep(
        build_request(str(tmp_path / "s.yaml"), {})
    )
    assert live_model.labels_from and "commit" not in live_model.cases[0].labels
