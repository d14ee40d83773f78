import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import exc, insert, select

from benchfleet.store.database import Database
from benchfleet.store.tables import attempts, metadata
from benchfleet_contract.errors import BenchfleetError, InputError, UnavailableError
from tests.support.bench import case, device
from tests.support.parts import free_port


def test_the_migrations_build_the_schema(bench):
    with bench.coordinator.database.read() as tx:
        assert compare_metadata(MigrationContext.configure(tx), metadata) == []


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
