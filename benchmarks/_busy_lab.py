"""A lab that has run every night for most of a year. Its rows are copies of ones that the product wrote."""

import argparse
import shutil
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import func, select

from benchfleet.coordinator.alerts.announcing import watch_results
from benchfleet.store import tables
from benchmarks._filling import as_json, copy, execute, in_bulk, label, moment
from tests.support.bench import Bench, case, device
from tests.support.servers import Postgres, running
from tests.upkeep import filling

_NOW = datetime.now(UTC).replace(microsecond=0)
NIGHTS, NIGHTS_WITH_JOBS, CASES_PER_SCHEDULE, ALERTS_PER_INCIDENT = 330, 30, 150, 10
_FIRST_ID = 100_000
_DAY_S = 86_400
_START_S = int(_NOW.timestamp()) - 17 * 3600 - (NIGHTS - 1) * _DAY_S
_READING = {"temperature_c": 36.5, "battery_pct": 81, "charging": True, "throttled": False}
_READING["clocks_mhz"] = {"cpu0": 1704, "cpu4": 2367, "cpu8": 2914}
_MEASURED = {
    "samples_ms": [10 + n % 7 / 100 for n in range(200)],
    "load_ms": 80,
    "first_run_ms": 14,
    "peak_memory_mb": 120,
    "conditions": {"before": _READING, "after": _READING, "competing_load": 0.02},
    "environment": {
        "os": "Android 15",
        "hardware": "Google, Pixel 8, Tensor G3",
        "shapes": {"x": [1, 3, 224, 224]},
    },
}


class Size:
    """With 20 schedules: 1,000 devices, a million results and 110,000 jobs. Two sweeps have 10,000 each."""

    def __init__(self, schedules):
        self.schedules, self.series = schedules, CASES_PER_SCHEDULE * schedules
        self.devices, self.wide = 50 * schedules, 500 * schedules
        self.incidents = self.imports = 25 * schedules
        self.nights = {
            "tonight": f"n{(NIGHTS - 1) * schedules}",
            "last_night": f"n{(NIGHTS - 2) * schedules}",
        }


def lab_options(about):
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--schedules", type=int, default=20, help="each brings 50,000 results and 5,500 jobs")
    parser.add_argument("--engine", choices=("sqlite", "postgresql"), help="only this one")
    parser.add_argument("--keep", type=Path, help="a folder for the filled labs, which later runs copy")
    parser.add_argument("--only", default="", help="a regular expression for what to time")
    return parser


def count_misses(misses, options):
    """`misses` gets each engine, with the database's address, the home and the size of a copy of each lab."""
    missed = 0
    for engine in [options.engine] if options.engine else ["sqlite", "postgresql"]:
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(TemporaryDirectory()))
            kept = (options.keep or scratch).resolve() / engine
            server = running(Postgres, options.keep and kept / "server")
            postgres = None if engine == "sqlite" else stack.enter_context(server)
            sizes = {"small": Size(1), "large": Size(options.schedules)}
            copies = {
                name: _copy_of_lab(postgres, kept, scratch / name, size) for name, size in sizes.items()
            }
            labs = {name: (*stack.enter_context(copies[name]), sizes[name]) for name in sizes}
            missed += misses(engine, labs, options)
    return missed


@contextmanager
def _copy_of_lab(postgres, kept, home, size):
    original = kept / str(size.schedules)
    filled = original / "filled"
    if not filled.exists():
        shutil.rmtree(original, ignore_errors=True)
        original.mkdir(parents=True)
        url = postgres.new_database() if postgres else f"sqlite:///{original}/lab.db"
        with Bench(url, original) as bench:
            _fill(bench, size)
        filled.write_text(url.rpartition("/")[2])
    shutil.copytree(original, home)
    url = postgres.new_database(filled.read_text()) if postgres else f"sqlite:///{home}/lab.db"
    try:
        yield url, home
    finally:
        if postgres:
            postgres.drop_database(url)


def _fill(bench, size):
    filling.fill(bench)
    for rack in range(size.schedules):
        about = {"model": "Pixel 8", "facts": {"os": "Android 15", "soc": "Tensor G3"}, "battery_pct": 81}
        backends = ["cpu", "xnnpack", "nnapi", "qnn", "webgpu"]
        phones = [device(f"phone{50 * rack + n}", backends=backends, **about) for n in range(50)]
        bench.beat(*phones, worker=f"rack{rack}")
    bench.beat(*filling.DEVICES, device("spare"))
    bench.submit(case("model", devices=["spare"], threads=1))
    bench.run_all(**_MEASURED)
    watch_results(bench.coordinator)
    with bench.coordinator.database.write() as tx:
        phone = tx.scalar(select(func.min(tables.devices.c.id)).where(tables.devices.c.name == "phone0"))
        with in_bulk(tx, tables.results, tables.result_labels, tables.job_events, tables.attempts):
            _nights(tx, size, phone)
            _large_sweeps(tx, size, phone)
            _jobs(tx, size)
        _alerts(tx, size)
        _upkeep(tx, size, phone)
        if tx.dialect.name == "postgresql":
            for table in tables.results.metadata.sorted_tables:
                if table.autoincrement_column is not None:
                    execute(tx, f"SELECT setval('{table.name}_id_seq', max(id)) FROM {table.name}")
    bench.time = _NOW
    bench.beat()
    with bench.coordinator.database.write() as tx:
        execute(tx, f"UPDATE devices SET added_at = {moment(tx, _START_S)}")
        execute(tx, f"UPDATE workers SET alive_until = {moment(tx, int(_NOW.timestamp()) + 365 * _DAY_S)}")
    bench.submit(*(case(f"next{n}", devices=["phone*"]) for n in range(2)), name="unfinished")
    bench.dispatch()
    with bench.coordinator.database.session() as connection:
        if connection.dialect.name == "postgresql":
            execute(connection, "VACUUM ANALYZE")  # As autovacuum would have, in a lab that grew over a year.


def _history(tx, first_series, series, first_result, results, *, of_series, of_results):
    unique = {"uid": f"'s' || ({first_series} + n)", "key": f"'k' || ({first_series} + n)"}
    fresh = {"id": f"{first_series} + n", "branch": "'main'", "stale_since": "NULL"}
    copy(tx, tables.series, "name = 'model'", series, **unique, **fresh, **of_series)
    copy(
        tx,
        tables.results,
        "series_id = (SELECT id FROM series WHERE name = 'model')",
        results,
        id=f"{first_result} + n",
        uid=f"'r' || ({first_result} + n)",
        series_id=f"{first_series} + n % {series}",
        median_ms=f"10 + n % {series} % 90 + n * 7919 % 101 / 500.0",
        validity="CASE WHEN n % 23 = 0 THEN 'suspect' ELSE 'valid' END",
        ordered_at=of_results["measured_at"],
        **of_results,
    )


def _threads(tx, number):
    return as_json(tx, f"""'{{"threads": ' || ({number}) || '}}'""")


def _nights(tx, size, phone):
    """A schedule runs one model, with three counts of threads, on each of its rack's 50 phones."""
    per, sweeps = CASES_PER_SCHEDULE, NIGHTS * size.schedules
    named = {
        "name": f"'nightly' || (n % {size.schedules})",
        "project": f"'nightly' || (n % {size.schedules})",
    }
    at = moment(tx, f"{_START_S} + n / {size.schedules} * {_DAY_S}")
    tomorrow = moment(tx, _START_S + NIGHTS * _DAY_S)
    row_id = f"{_FIRST_ID} + n"
    copy(tx, tables.schedules, "true", size.schedules, id=row_id, next_due_at=tomorrow, **named)
    copy(
        tx,
        tables.sweeps,
        "true",
        sweeps,
        id=row_id,
        uid="'n' || n",
        created_at=at,
        request_id="NULL",
        **named,
    )
    of = {"schedule_id": f"{_FIRST_ID} + n % {size.schedules}", "sweep_id": row_id}
    copy(tx, tables.firings, "true", sweeps, id=row_id, due_at=at, at=at, reported="true", **of)
    _history(
        *(tx, _FIRST_ID, size.series, _FIRST_ID, NIGHTS * size.series),
        of_series={
            "project": f"'nightly' || (n / {per})",
            "name": f"'net' || (n / {per})",
            "params": _threads(tx, "1 + n % 3"),
            "device_id": f"{phone} + n / 3",
        },
        of_results={
            "sweep": f"'n' || (n / {per})",
            "job_number": f"1 + n % {per}",
            "measured_at": moment(tx, f"{_START_S} + n / {size.series} * {_DAY_S} + 100 + n % {size.series}"),
        },
    )


def _large_sweeps(tx, size, phone):
    """`wide` runs five models, with two counts of threads, on every phone. `deep` is a grid on one phone."""
    grids = {
        "wide": {
            "name": f"'wide' || (n / {2 * size.devices})",
            "params": _threads(tx, f"1 + n / {size.devices} % 2"),
            "device_id": f"{phone} + n % {size.devices}",
        },
        "deep": {"name": "'op' || (n / 8)", "params": _threads(tx, "1 + n % 8"), "device_id": phone + 3},
    }
    for number, (name, grid) in enumerate(grids.items()):
        at, before = int(_NOW.timestamp()) - (8 - 4 * number) * 3600, number * size.wide
        named = {"uid": f"'{name}'", "name": f"'{name}'", "request_id": "NULL"}
        sweep = _FIRST_ID + NIGHTS * size.schedules + number
        copy(tx, tables.sweeps, "true", 1, id=sweep, created_at=moment(tx, at), **named)
        _history(
            *(tx, _FIRST_ID + size.series + before, size.wide),
            *(_FIRST_ID + NIGHTS * size.series + before, size.wide),
            of_series=grid,
            of_results={
                "sweep": f"'{name}'",
                "job_number": "1 + n",
                "measured_at": moment(tx, f"{at} + 100 + n"),
            },
        )
    label(tx, f"id >= {_FIRST_ID}", branch="'main'", commit=f"'c' || ((id - {_FIRST_ID}) / {size.series})")


def _jobs(tx, size):
    """For the newest results, with an attempt and a log each. One in 50 had a lab fault first."""
    first = _FIRST_ID + (NIGHTS - NIGHTS_WITH_JOBS) * size.series
    count = NIGHTS_WITH_JOBS * size.series + 2 * size.wide
    job = f"(SELECT id FROM jobs WHERE name = 'model' AND id < {_FIRST_ID})"
    result = f"JOIN results r ON r.id = {first} + n JOIN series s ON s.id = r.series_id"
    joined = f"{result} JOIN sweeps w ON w.uid = r.sweep"
    own = {
        "name": "s.name",
        "params": "s.params",
        "created_at": "w.created_at",
        "finished_at": "r.measured_at",
    }
    where = {"sweep_id": "w.id", "device_id": "s.device_id"}
    copy(tx, tables.jobs, f"id = {job}", count, joined, id="r.id", number="r.job_number", **own, **where)
    minute = (
        "datetime(r.measured_at, '-1 minute')"
        if tx.dialect.name == "sqlite"
        else "r.measured_at - interval '1 minute'"
    )
    ran = {
        "job_id": "r.id",
        "device_id": "s.device_id",
        "started_at": minute,
        "sent_at": minute,
        "ended_at": "r.measured_at",
    }
    copy(tx, tables.attempts, f"job_id = {job}", count, result, id="'a' || n", **ran)
    lost = f"{result} WHERE n % 50 = 0"
    copy(tx, tables.attempts, f"job_id = {job}", count, lost, id="'f' || n", status="'lab_fault'", **ran)
    for number, phase in enumerate(("queued", "running", "measuring", "succeeded")):
        event = {"id": f"{_FIRST_ID} + 4 * n + {number}", "job_id": "r.id", "at": "r.measured_at"}
        copy(tx, tables.job_events, "true", count, joined, phase=f"'{phase}'", **event, **where)


def _alerts(tx, size):
    """The incidents are spread over the nights, and the newest third are open."""
    per = ALERTS_PER_INCIDENT

    def night(number):
        return f"(1 + {number} * {NIGHTS - 1} / {size.incidents})"

    def standing(number):
        state = f"CASE WHEN 3 * {number} >= {2 * size.incidents} THEN 'open' ELSE 'acknowledged' END"
        return {"state": state, "changed_at": moment(tx, f"{_START_S} + {night(number)} * {_DAY_S}")}

    row_id, series = f"{_FIRST_ID} + n", f"(n % {size.series})"
    copy(tx, tables.incidents, "true", size.incidents, id=row_id, uid="'i' || n", **standing("n"))
    after = f"{_FIRST_ID} + {night(f'(n / {per})')} * {size.series} + {series}"
    copy(
        *(tx, tables.alerts, "supported", size.incidents * per),
        id=row_id,
        uid="'a' || n",
        series_id=f"{_FIRST_ID} + {series}",
        incident=f"'i' || (n / {per})",
        dates=as_json(tx, "'[]'"),
        before_result=f"'r' || ({after} - {size.series})",
        after_result=f"'r' || ({after})",
        **standing(f"(n / {per})"),
    )


def _upkeep(tx, size, phone):
    row_id = f"{_FIRST_ID} + n"
    copy(tx, tables.imports, "true", size.imports, id=row_id, uid="'import' || n")
    copy(tx, tables.edits, "true", size.imports, id=row_id)
    first_job = _FIRST_ID + (NIGHTS - NIGHTS_WITH_JOBS) * size.series
    checked = {"device_id": f"{phone} + n % {size.devices}", "job_id": f"{first_job} + n"}
    copy(tx, tables.health_checks, "ended_at IS NOT NULL", 30 * size.devices, id=row_id, **checked)
    # The first nights came from files.
    imported = f"id BETWEEN {_FIRST_ID} AND {_FIRST_ID + 30 * size.series - 1}"
    execute(tx, f"UPDATE results SET import_id = 'import' || (id % {size.imports}) WHERE {imported}")
    newest = "(SELECT max(result_id) FROM result_samples)"
    copy(
        tx,
        tables.result_samples,
        f"result_id = {newest}",
        size.wide,
        result_id=f"{_FIRST_ID + NIGHTS * size.series} + n",
    )
