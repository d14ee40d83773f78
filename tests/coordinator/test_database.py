import json

import pytest
from sqlalchemy import NullPool, create_engine, exc, insert, inspect, select

import benchfleet_migrations
from benchfleet.store import views
from benchfleet.store.database import Database
from benchfleet.store.tables import attempts, metadata
from benchfleet_contract.errors import BenchfleetError, InputError, UnavailableError
from tests.support.bench import Bench, case, device
from tests.support.parts import free_port
from tests.support.servers import Postgres, running


def schema(engine):
    """Tables, keys and indexes as the database itself describes them, conditions and orders included."""
    found = inspect(engine)
    readers = (
        found.get_pk_constraint,
        found.get_foreign_keys,
        found.get_unique_constraints,
        found.get_indexes,
    )
    described = {}
    for table in set(found.get_table_names()) - {"alembic_version"}:
        keys = [read(table) for read in readers]
        parts = [*found.get_columns(table), keys[0], *keys[1], *keys[2], *keys[3]]
        described[table] = sorted(json.dumps(part, default=str, sort_keys=True) for part in parts)
    return described


@pytest.mark.parametrize("revision", benchfleet_migrations.revisions())
def test_a_database_of_any_revision_migrates_to_the_schema_of_a_new_one(database_url, tmp_path, revision):
    Database(database_url, tmp_path).close()
    engine = create_engine(database_url, poolclass=NullPool)
    expected = schema(engine)
    with engine.begin() as tx:
        views.drop(tx)
        metadata.drop_all(tx)
        tx.exec_driver_sql("DROP TABLE alembic_version")
        benchfleet_migrations.upgrade(tx, revision)
    Database(database_url, tmp_path).close()
    assert schema(engine) == expected


@pytest.mark.parametrize("column", ["job_id", "device_id"])
def test_a_second_live_attempt_is_impossible(bench, column):
    bench.beat(device("one"), device("two"))
    bench.submit(case(devices=["one"]), case(devices=["one"]))
    bench.dispatch()
    with pytest.raises(exc.IntegrityError, match=r"(?i)unique"), bench.coordinator.database.write() as tx:
        live = tx.execute(select(attempts)).one()._asdict()
        tx.execute(insert(attempts), {**live, "id": "second", column: 2})


def test_a_newer_database_is_left_alone(bench, database_url, tmp_path):
    with bench.coordinator.database.write() as tx:
        tx.exec_driver_sql("UPDATE alembic_version SET version_num = 'r9999'")
    with pytest.raises(BenchfleetError, match="newer benchfleet"):
        Database(database_url, tmp_path)


def test_an_unusable_database_is_named_without_its_password(tmp_path):
    (tmp_path / "benchfleet.db").write_text("not a database, whatever its name may say" * 10)
    with pytest.raises(UnavailableError, match="not a database"):
        Database(None, tmp_path)
    with pytest.raises(UnavailableError, match="refused") as refusal:
        Database(f"postgresql://me:hunter2@127.0.0.1:{free_port()}/lab", tmp_path)
    assert "hunter2" not in str(refusal.value)
    with pytest.raises(InputError, match="must look like"):
        Database("mysql://x", tmp_path)


def test_healthz_notices_a_lost_database_and_its_return(tmp_path):
    with running(Postgres) as server, Bench(server.new_database(), tmp_path) as bench:
        server.stop()
        assert bench.http.get("/healthz").status_code == 503
        server.start()
        assert bench.http.get("/healthz").status_code == 200
