import errno
import hashlib
import io
import json
import tracemalloc
import zipfile
from datetime import UTC, datetime

import pytest

from benchfleet.store.blobs import BlobStore
from benchfleet.store.copying import PlainTable
from benchfleet.store.database import Database
from benchfleet.store.tables import notices
from benchfleet.upkeep.backup import back_up
from benchfleet.upkeep.manifest import MANIFEST
from benchfleet.upkeep.restore import restore
from benchfleet_contract.errors import BenchfleetError, InputError
from tests.support.bench import MODEL, MODEL_SHA256, Bench, case, device
from tests.support.bench_client import client_of
from tests.support.shell import Shell
from tests.upkeep import filling
from tests.upkeep.rows import every_row, settings_of

ON_SQLITE = pytest.mark.parametrize("database_url", [None])


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    home = tmp_path_factory.mktemp("source")
    with Bench(None, home) as bench:
        filling.fill(bench)
        back_up(settings_of(None, home), home / "lab.zip", pytest.fail)
    return home / "lab.zip"


def files_of(home):
    files = (path for path in (home / "blobs").rglob("*") if path.is_file() and path.parent.name != "marks")
    return {path.name: path.read_bytes() for path in files}


def rewritten(backup, file, change):
    with zipfile.ZipFile(backup) as old:
        entries = {name: old.read(name) for name in old.namelist()}
    entries[MANIFEST] = manifest = json.loads(entries[MANIFEST])
    change(entries, manifest)
    with zipfile.ZipFile(file, "w") as new:
        for name, content in entries.items():
            new.writestr(name, json.dumps(content) if name == MANIFEST else content)
    return file


def test_a_busy_lab_moves_to_the_other_engine(bench, database_url, postgres, tmp_path, monkeypatch):
    filling.fill(bench)
    with bench.coordinator.database.write() as tx:
        tx.exec_driver_sql("CREATE TABLE my_notes (note TEXT)")
    before, read = every_row(database_url), PlainTable.rows
    del before["my_notes"]

    def rows_while_the_lab_works(table, tx):
        if table.name == "jobs":
            bench.submit(case("too late", devices=["pixel"]))
        return read(table, tx)

    monkeypatch.setattr(PlainTable, "rows", rows_while_the_lab_works)
    back_up(settings_of(database_url, tmp_path), tmp_path / "lab.zip", pytest.fail)
    assert (tmp_path / "lab.zip").stat().st_mode & 0o777 == 0o600

    url = postgres.new_database() if database_url.startswith("sqlite") else f"sqlite:///{tmp_path}/new.db"
    Database(url, tmp_path / "new").close()
    restore(settings_of(url, tmp_path / "new"), tmp_path / "lab.zip")
    assert files_of(tmp_path / "new") == files_of(tmp_path) != {}
    with Bench(url, tmp_path / "new") as moved:
        client_of(moved).enable_tokens("ann")
    assert every_row(url) == before | {"sessions": []}

    with Bench(url, tmp_path / "new") as moved:
        moved.time, moved._secrets = bench.time, dict(filling.SECRETS)
        (running,) = (attempt for attempt in before["attempts"] if not attempt["ended_at"])
        moved.succeed({"attempt": running["id"], "case": {"backend": "cpu"}})
        moved.submit(case("new", devices=["pixel"]))
        assert moved.run_all() == ["waits", "last", "new"]
        with moved.coordinator.database.read() as tx:
            assert tx.exec_driver_sql("SELECT 1 FROM benchfleet_results WHERE name = 'runs'").all() == [(1,)]


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_lab_that_holds_anything_is_left_alone(bench, database_url, tmp_path, backup):
    bench.secret("ann", "read")
    before = every_row(database_url), files_of(tmp_path)
    with pytest.raises(InputError, match=r"not empty \(it has tokens"):
        restore(settings_of(database_url, tmp_path), backup)
    assert (every_row(database_url), files_of(tmp_path)) == before


def other_last_artifact(entries, manifest):
    entries[f"artifacts/{manifest['artifacts'][-1]}"] = b"other"


def rows_with_no_parent(entries, manifest):
    entries["tables/results.jsonl"] = b""
    manifest["tables"]["results"]["sha256"] = hashlib.sha256(b"").hexdigest()


def test_a_bad_backup_leaves_nothing_behind(database_url, tmp_path, backup):
    settings = settings_of(database_url, tmp_path / "home")
    for change, message in [
        (other_last_artifact, "artifacts/.* doesn't match"),
        (lambda entries, _: entries.update({"tables/notices.jsonl": b""}), "notices.jsonl doesn't match"),
        (rows_with_no_parent, "refuses a row of result_"),
        (lambda _, manifest: manifest["tables"].pop("jobs"), "differ in the table jobs"),
        (lambda _, manifest: manifest["artifacts"].append("../../outside"), "manifest can't be read"),
        (lambda _, manifest: manifest.update(revision="r9999"), "newer benchfleet"),
        (lambda _, manifest: manifest.update(format=2, tables=None), "newer benchfleet"),
        (lambda entries, _: entries.pop(MANIFEST), "not a benchfleet backup"),
    ]:
        with pytest.raises(BenchfleetError, match=message):
            restore(settings, rewritten(backup, tmp_path / "bad.zip", change))
        assert (every_row(database_url), files_of(settings.home)) == ({}, {})
    with_stray = rewritten(
        backup, tmp_path / "stray.zip", lambda entries, _: entries.update({"../stray": b""})
    )
    restore(settings, with_stray)
    assert list(tmp_path.rglob("stray")) == []


def test_a_cut_or_altered_file_is_refused(tmp_path, backup):
    whole = backup.read_bytes()
    inside_jobs = whole.index(b"tables/jobs.jsonl") + 100
    altered = whole[:inside_jobs] + bytes([whole[inside_jobs] ^ 0x55]) + whole[inside_jobs + 1 :]
    for content in (altered, b"", whole[: len(whole) // 2], whole[:-1]):
        (tmp_path / "bad.zip").write_bytes(content)
        with pytest.raises(InputError, match=r"is damaged|cut short"):
            restore(settings_of(None, tmp_path), tmp_path / "bad.zip")
    assert every_row(f"sqlite:///{tmp_path}/benchfleet.db") == {}


@ON_SQLITE
def test_a_backup_replaces_only_a_backup_and_only_when_whole(bench, tmp_path, monkeypatch):
    settings, file = settings_of(None, tmp_path), tmp_path / "backups" / "lab.zip"
    with pytest.raises(BenchfleetError, match="Can't back up to"):
        back_up(settings, file, pytest.fail)
    file.parent.mkdir()
    back_up(settings, file, pytest.fail)
    back_up(settings, file, pytest.fail)
    older = file.read_bytes()
    for other in (tmp_path / "benchfleet.db", file.parent):
        with pytest.raises(InputError, match="is not a backup"):
            back_up(settings, other, pytest.fail)
    with pytest.raises(InputError, match="no lab"):
        back_up(settings_of(None, tmp_path / "mistyped"), file, pytest.fail)

    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("shutil.copyfileobj", full_disk)
    with pytest.raises(BenchfleetError, match="No space"):
        back_up(settings, file, pytest.fail)
    assert [path.read_bytes() for path in file.parent.iterdir()] == [older]


@ON_SQLITE
def test_a_damaged_artifact_does_not_spoil_the_backup(bench, tmp_path):
    filling.upload(bench, b"sound")
    (tmp_path / "blobs" / MODEL_SHA256).write_bytes(MODEL[:-1])
    warnings = []
    back_up(settings_of(None, tmp_path), tmp_path / "lab.zip", warnings.append)
    restore(settings_of(None, tmp_path / "new"), tmp_path / "lab.zip")
    assert list(files_of(tmp_path / "new").values()) == [b"sound"]
    assert [MODEL_SHA256 in warning for warning in warnings] == [True]


def test_a_restore_names_the_workers_tokens_that_it_brings_back(tmp_path):
    with Bench(None, tmp_path) as bench:
        bench.secret("stolen", "worker"), bench.secret("retired", "worker")
        client_of(bench).revoke_token("retired")
        back_up(settings_of(None, tmp_path), tmp_path / "lab.zip", pytest.fail)
    _, said = Shell(tmp_path)("restore lab.zip")
    assert "stolen" in said and "retired" not in said


@ON_SQLITE
def test_the_last_sound_copy_of_an_artifact_is_kept(bench, tmp_path):
    settings, file, blob = (
        settings_of(None, tmp_path),
        tmp_path / "lab.zip",
        tmp_path / "blobs" / MODEL_SHA256,
    )
    back_up(settings, file, pytest.fail)
    whole = file.read_bytes()
    blob.write_bytes(MODEL[:-1])
    with pytest.raises(BenchfleetError, match=MODEL_SHA256):
        back_up(settings, file, print)
    assert file.read_bytes() == whole
    blob.unlink()
    assert back_up(settings, file, pytest.fail).artifacts == []


@pytest.mark.parametrize("needer", ["nightly", "job"])
def test_a_backup_that_lacks_a_needed_file_replaces_nothing(bench, database_url, tmp_path, needer):
    settings, file, blob = (
        settings_of(database_url, tmp_path),
        tmp_path / "lab.zip",
        tmp_path / "blobs" / MODEL_SHA256,
    )
    bench.beat(device("pixel"))
    needs = case(devices=["pixel"], labels={"sha256": "0" * 64}, params={"sha256": "1" * 64})
    if needer == "job":
        bench.submit(needs)
    else:
        bench.call(
            "POST", "/schedules", json={"sweep": {"name": needer, "cases": [needs]}, "cron": "0 2 * * *"}
        )
    back_up(settings, file, pytest.fail)
    whole, warnings = file.read_bytes(), []
    for spoil in (lambda: blob.write_bytes(MODEL[:-1]), blob.unlink):
        spoil()
        with pytest.raises(BenchfleetError, match=f"{needer}.*{MODEL_SHA256}"):
            back_up(settings, file, warnings.append, overwrite=True)
        assert file.read_bytes() == whole
    assert back_up(settings, file, warnings.append, allow_incomplete=True).artifacts == []
    assert MODEL_SHA256 in warnings[-1]


@ON_SQLITE
def test_a_backup_is_kept_from_another_lab_and_from_its_own_past(bench, tmp_path):
    settings, file, client = settings_of(None, tmp_path), tmp_path / "lab.zip", client_of(bench)
    for name, made in (("a", tmp_path / "older.zip"), ("b", file)):
        client.import_file(io.BytesIO(f"name,device,mean_ms\n{name},phone,1\n".encode()))
        back_up(settings, made, pytest.fail)
    whole = file.read_bytes()
    restore(settings_of(None, tmp_path / "past"), tmp_path / "older.zip")
    with Bench(None, tmp_path / "mistyped"):
        pass
    for home, reason in (("mistyped", "another lab"), ("past", "lacks")):
        with pytest.raises(BenchfleetError, match=reason):
            back_up(settings_of(None, tmp_path / home), file, pytest.fail)
        assert file.read_bytes() == whole
    back_up(settings_of(None, tmp_path / "mistyped"), tmp_path / "older.zip", pytest.fail, overwrite=True)

    bench.time = datetime.now(UTC)
    client.delete(imports=[each.id for each in client.imports()])
    assert back_up(settings, file, pytest.fail).tables["results"].rows == 0


def test_the_right_database_with_the_wrong_home_replaces_nothing(bench, database_url, tmp_path):
    back_up(settings_of(database_url, tmp_path), tmp_path / "lab.zip", pytest.fail)
    BlobStore(tmp_path / "mistyped" / "blobs")
    with pytest.raises(BenchfleetError, match="mistyped/blobs"):
        back_up(settings_of(database_url, tmp_path / "mistyped"), tmp_path / "lab.zip", pytest.fail)


@ON_SQLITE
def test_neither_tables_nor_artifacts_are_held_in_memory(bench, tmp_path):
    size = 24 * 2**20
    with BlobStore(tmp_path / "blobs").receive(hashlib.sha256(bytes(size)).hexdigest()) as feed:
        feed(bytes(size))
    row = {
        "title": "",
        "body": "x" * (size // 1000),
        "created_at": bench.time,
        "tries": 0,
        "delivered_to": [],
    }
    with bench.coordinator.database.write() as tx:
        tx.execute(notices.insert(), [row | {"key": str(number)} for number in range(1000)])
    tracemalloc.start()
    try:
        back_up(settings_of(None, tmp_path), tmp_path / "lab.zip", pytest.fail)
        restored, *_ = restore(settings_of(None, tmp_path / "new"), tmp_path / "lab.zip")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (restored.tables["notices"].rows, len(restored.artifacts)) == (1000, 2)
    assert peak < size / 2
