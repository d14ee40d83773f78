"""Today's code on the databases and backups that each schema's own code made."""

import json
import shutil

import pytest

import benchfleet_migrations
from benchfleet.upkeep.backup import back_up
from benchfleet.upkeep.restore import restore
from benchfleet_contract.errors import BenchfleetError
from tests.support.bench import LEASE_S, MODEL, MODEL_SHA256, Bench, case
from tests.support.bench_client import client_of
from tests.upkeep import filling
from tests.upkeep.rows import as_far_as, every_row, load_dump, settings_of
from tests.upkeep.store_schema import STORED, migration_sha256

REVISIONS = sorted(folder.name for folder in STORED.glob("r[0-9]*"))


def test_every_schema_is_stored():
    assert benchfleet_migrations.revisions() == REVISIONS, "run: python -m tests.upkeep.store_schema"


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_stored_migration_is_never_edited(revision):
    assert migration_sha256(revision) == (STORED / revision / "migration.sha256").read_text().strip()


def engine_of(url):
    return "sqlite" if url.startswith("sqlite") else "postgresql"


def loaded(url, revision):
    load_dump(url, (STORED / revision / f"{engine_of(url)}.sql").read_text())
    rows = every_row(url)
    assert rows.pop("alembic_version") == [{"version_num": revision}]
    assert all(rows.values())
    return rows


def check_lab(url, home, rows, answers_file):
    said = json.loads(answers_file.read_text())
    with Bench(url, home) as bench:
        for each in rows["series"]:
            del each["key"]  # A migration may work it out anew.
            each.pop("stale", None)
        for each in rows["alerts"]:
            each.pop("cause_key", None)  # Incidents are made from the alerts themselves.
            if each.pop("change_pct", None):  # It follows from the levels, as the answers show.
                each.update(before=each.pop("before_ms"), after=each.pop("after_ms"))
        assert as_far_as(rows, every_row(url)) == rows
        bench.time = max(event["at"] for event in rows["job_events"])
        for job in said["/jobs"]:
            del job["waiting_for"]  # Worded afresh for each request.
        for schedule in said["/schedules"]:
            del schedule["problem"]  # So is this, from the jobs.
        assert as_far_as(said, filling.answers(bench, said)) == said

        bench._secrets |= filling.SECRETS
        bench.dispatch()
        for _ in range(6):
            bench.wait(LEASE_S / 2)
            bench.beat(*filling.DEVICES)
            bench.run_all()
        bench.submit(case("new", devices=["pixel"]))
        bench.run_all()
        newest = {job["name"]: (job["state"], job["attempts"]) for job in bench.get("/jobs")[:4]}
        assert newest == dict.fromkeys(["new", "last", "waits"], ("succeeded", 1)) | {
            "runs": ("succeeded", 2)
        }
    assert every_row(url)["alembic_version"] == [{"version_num": benchfleet_migrations.revisions()[-1]}]


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_stored_database_keeps_every_value_and_runs_its_jobs(revision, database_url, tmp_path):
    rows = loaded(database_url, revision)
    check_lab(database_url, tmp_path, rows, STORED / revision / f"{engine_of(database_url)}.json")


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_backup_of_a_stored_schema_restores(revision, database_url, tmp_path):
    source, file = f"sqlite:///{tmp_path}/old.db", STORED / revision / "sqlite.zip"
    rows = loaded(source, revision)
    if revision == "r0001":  # Its code had no backups, so today's takes one, and must not migrate.
        file = tmp_path / "lab.zip"
        (tmp_path / "old" / "blobs").mkdir(parents=True)
        (tmp_path / "old" / "blobs" / MODEL_SHA256).write_bytes(MODEL)
        for _ in range(2):
            back_up(settings_of(source, tmp_path / "old"), file, pytest.fail)
        assert every_row(source) == rows | {"alembic_version": [{"version_num": revision}]}
    contents, disabled, _ = restore(settings_of(database_url, tmp_path), file)
    assert (contents.revision, disabled) == (revision, ["ann"])
    with Bench(database_url, tmp_path) as bench:
        client_of(bench).enable_tokens("ann")
    rows["sessions"] = []
    check_lab(database_url, tmp_path, rows, STORED / revision / "sqlite.json")


@pytest.mark.parametrize("revision", REVISIONS[1:])
def test_a_stored_backup_is_replaced_only_by_its_own_lab(revision, tmp_path):
    file, url = (
        shutil.copy(STORED / revision / "sqlite.zip", tmp_path / "lab.zip"),
        f"sqlite:///{tmp_path}/old.db",
    )
    with Bench(None, tmp_path / "other"), pytest.raises(BenchfleetError, match="another lab"):
        back_up(settings_of(None, tmp_path / "other"), file, pytest.fail)
    loaded(url, revision)
    with Bench(url, tmp_path):
        assert back_up(settings_of(url, tmp_path), file, pytest.fail).revision == REVISIONS[-1]
