"""Real coordinators on one PostgreSQL, which are frozen and killed."""

import signal
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

import httpx
import psycopg
import pytest

from benchfleet import Client
from benchfleet.lab import shared_files
from benchfleet.store import notices
from benchfleet.store.blobs import BlobStore
from benchfleet.store.database import WRITER_LOCK, Database
from benchfleet.store.membership import joined
from benchfleet_contract.errors import BenchfleetError, UnavailableError
from tests.support import models
from tests.support.bench import Bench, case, device
from tests.support.parts import eventually, free_port
from tests.support.shell import Shell
from tests.support.webhook import webhook

WORKER_TOKEN = "a-secret-of-twenty-characters"


@contextmanager
def serving(host, name):
    port, log = free_port(), host.folder / f"{name}.log"
    with log.open("w") as output, host.start(f"serve --port {port}", output=output) as process:
        try:
            eventually(lambda: "Serving on" in log.read_text() or process.poll(), what=name)
            assert process.poll() is None, log.read_text()
            process.url, process.log = f"http://127.0.0.1:{port}", log
            yield process
        finally:
            process.kill()


def freeze_in_a_write(process, database_url):
    """It queues for the writer's lock, is frozen, and then gets the lock."""
    with psycopg.connect(database_url.replace("+psycopg", ""), autocommit=True) as connection:
        waiting = (
            "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'advisory' "
            f"AND application_name LIKE '%-{process.pid}-%'"
        )
        with connection.transaction():
            connection.execute(f"SELECT pg_advisory_xact_lock({WRITER_LOCK})")
            eventually(
                lambda: (
                    connection.execute(f"SELECT pg_stat_clear_snapshot(); {waiting}").set_result(1).fetchone()
                ),
                what="a write",
            )
            process.send_signal(signal.SIGSTOP)


def test_a_frozen_and_a_killed_leader_stop_nothing(postgres, redis_server, tmp_path):
    url = postgres.new_database()
    models.tiny(tmp_path / "m.onnx")
    (sweep := tmp_path / "quick.yaml").write_text("{model: m.onnx, iterations: 2, max_repeats: 0}")
    with ExitStack() as running:
        hook = running.enter_context(webhook())
        settings = {
            "BENCHFLEET_DATABASE_URL": url,
            "BENCHFLEET_BROKER_URL": redis_server.url,
            "BENCHFLEET_LEASE_S": "5",
            "BENCHFLEET_NOTIFY_URLS": hook.url,
            "BENCHFLEET_WORKER_TOKEN": WORKER_TOKEN,
        }
        host = Shell(tmp_path / "host", **settings)
        first, second = (running.enter_context(serving(host, name)) for name in ("first", "second"))
        both = f"{first.url},{second.url}"
        rack = Shell(tmp_path / "rack", BENCHFLEET_URL=both, BENCHFLEET_TOKEN=WORKER_TOKEN, **settings)
        running.enter_context(rack.service("worker --name failover"))
        _, refusal = Shell(tmp_path / "stranger", **settings)("serve --port 0", status=1)
        assert str(tmp_path / "stranger") in refusal and "BENCHFLEET_HOME" in refusal
        client = running.enter_context(Client(both, host("token create ann --role admin")[0]))
        eventually(client.devices, what="the worker")
        database = running.enter_context(closing(Database(url, tmp_path / "own")))

        def run_and_notify(title):
            assert client.wait(client.submit(sweep).id).counts["succeeded"] == 1
            with database.write() as tx:
                notices.add(tx, key=title, title=title, body="text", now=database.clock.now())
            eventually(lambda: title in [each["title"] for each in hook.received], what=title)
            eventually(lambda: not unsent(database), what="its record")

        freeze_in_a_write(first, url)
        run_and_notify("frozen")
        first.send_signal(signal.SIGCONT)
        eventually(lambda: "follows" in first.log.read_text(), what="the thawed one to follow")
        second.kill()
        run_and_notify("killed")
        assert [each["title"] for each in hook.received] == ["frozen", "killed"]
        assert [job.attempts for job in client.jobs()] == [1, 1]
        assert httpx.get(f"{first.url}/healthz", trust_env=False).is_success
        assert "Traceback" not in first.log.read_text() + second.log.read_text()


def unsent(database):
    with database.read() as tx:
        return tx.exec_driver_sql("SELECT count(due_at) FROM notices").scalar()


def test_a_leader_that_is_cut_off_writes_nothing_more(postgres, tmp_path):
    url = postgres.new_database()
    with ExitStack() as held:
        old, new = (held.enter_context(closing(Database(url, tmp_path))) for _ in range(2))
        rival = held.enter_context(joined(new))
        fenced = held.enter_context(joined(old)).try_to_lead()
        assert rival.others() == {old.client_name} and not rival.try_to_lead()
        with fenced.write():
            assert rival.cut_off_frozen(60) == []
        assert rival.cut_off_frozen(0) == [old.client_name]
        eventually(rival.try_to_lead)
        with pytest.raises(UnavailableError):
            old.check()
        with pytest.raises(UnavailableError, match="lead"), fenced.write():
            pass
        with old.write():
            pass


def test_sqlite_has_one_coordinator_whatever_its_home(tmp_path):
    with closing(Database(None, tmp_path)) as database, joined(database):
        other = Database(f"sqlite:///{database.file}", tmp_path / "other")
        with closing(other), pytest.raises(BenchfleetError, match="PostgreSQL"), joined(other):
            pass


def test_a_home_without_the_labs_files_is_refused_unless_they_are_given_up(postgres, tmp_path):
    with Bench(postgres.new_database(), tmp_path / "home") as bench:

        def start(home, adopt=False):
            coordinator = replace(bench.coordinator, blobs=BlobStore(tmp_path / home / "blobs"))
            with shared_files.marked(coordinator):
                shared_files.require_same_files(coordinator, [], adopt=adopt)

        start("home")
        bench.beat(device("host", "cpu"))
        bench.submit(case())
        (tmp_path / "home").rename(tmp_path / "moved")
        start("moved")
        with pytest.raises(BenchfleetError, match="--without-old-files"):
            start("empty")
        start("empty", adopt=True)
        start("empty")
