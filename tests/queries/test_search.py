import json
import random
import re
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import select, text

from benchfleet.store import result_search, views
from benchfleet.store.database import Database
from benchfleet.store.series_queries import among
from benchfleet.store.tables import series
from benchfleet_contract.http import NEXT_CURSOR_HEADER
from tests.queries.made import START, result, store
from tests.support.bench import Bench
from tests.support.parts import ROOT

NOON = START + timedelta(days=10)
FILTERS = [
    ({"name": "a*"}, lambda r: r.name.startswith("a")),
    ({"name": "b"}, lambda r: r.name == "b"),
    ({"device": "kind=gpu"}, lambda r: r.device == "gpu0"),
    ({"backend": "cuda", "runtime": "onnxruntime"}, lambda r: r.backend == "cuda"),
    ({"runtime_version": "2"}, lambda r: r.runtime_version == "2"),
    ({"param": "threads=4.0"}, lambda r: r.params["threads"] == 4),
    ({"label": "build=old"}, lambda r: r.labels["build"] == "old"),
    ({"label": ["build=new", "by=ann"]}, lambda r: r.labels == {"build": "new", "by": "ann"}),
    ({"since": NOON.isoformat()}, lambda r: r.measured_at and r.measured_at >= NOON),
    ({"until": NOON.isoformat()}, lambda r: r.measured_at and r.measured_at < NOON),
    ({"import_id": "i1"}, lambda r: r.import_id == "i1"),
    ({"sweep": "s1"}, lambda r: r.sweep == "s1"),
]


def pages(bench, path, **params):
    while True:
        response = bench.call("GET", path, params=params)
        yield response.json()
        if NEXT_CURSOR_HEADER not in response.headers:
            return
        params["cursor"] = response.headers[NEXT_CURSOR_HEADER]


def test_every_way_of_searching_agrees_with_filtering_by_hand(bench, monkeypatch):
    draw = random.Random(1)
    made = [
        result(
            name=draw.choice(["a1", "a2", "b"]),
            day=draw.randrange(20),
            device=draw.choice(["gpu0", "phone"]),
            backend=draw.choice(["cpu", "cpu", "cuda"]),
            runtime_version=draw.choice("12"),
            params={"threads": draw.choice([1, 4])},
            labels={"build": draw.choice(["old", "new"]), "by": draw.choice(["ann", "bo"])},
            import_id=draw.choice([None, "i1"]),
            sweep=draw.choice([None, "s1"]),
            excluded=draw.random() < 0.1,
            final=draw.random() < 0.9,
            **({"measured_at": None} if draw.random() < 0.05 else {}),
        )
        for _ in range(120)
    ]
    store(bench, made)
    newest_first = sorted(made, key=lambda each: each.measured_at or START)[::-1]
    for _ in range(50):
        monkeypatch.setattr(result_search, "_RARE_LABEL_ROWS", draw.choice([2, 1000]))
        monkeypatch.setattr(result_search, "_FEW_SERIES", draw.choice([0, 100]))
        chosen = draw.sample(FILTERS, draw.randrange(3))
        query = {key: value for filters, _ in chosen for key, value in filters.items()}
        holds = [test for filters, test in chosen if filters.items() <= query.items()]
        flags = {flag: draw.random() < 0.3 for flag in ("latest", "excluded", "every_try")}
        expected = [
            each
            for each in newest_first
            if all(test(each) for test in holds)
            and (flags["excluded"] or not each.excluded)
            and (flags["every_try"] or each.final)
        ]
        if flags["latest"]:
            expected = [e for e in expected if e is next(o for o in expected if o.series == e.series)]
        found = pages(bench, "/history", limit=draw.choice([9, 40]), **query, **flags)
        assert [row["id"] for page in found for row in page[::-1]] == [e.id for e in expected], (query, flags)


def test_a_series_has_one_id_in_every_database(bench, tmp_path):
    made = [result(device="one"), result(device="two"), result(device="two", labels={"branch": "pr"})]
    store(bench, made)
    bench.call("PATCH", "/devices/one", json={"name": "renamed"})
    with Bench(f"sqlite:///{tmp_path}/other.db", tmp_path / "other") as other:
        store(other, made[::-1])
        here, there = ({row["id"]: row["series"] for row in lab.get("/results")} for lab in (bench, other))
    assert here == there and len(set(here.values())) == 3


def test_any_number_of_values_fits_in_a_query(bench):
    store(bench, [result()])
    with bench.coordinator.database.read() as tx:
        search = result_search.Search(tx, result_search.ResultQuery(), range(70_000), [])
        assert len(search.newest_of_each_series(1)) == 1


@pytest.mark.parametrize("remade", [False, True])
def test_the_views_are_as_documented(bench, remade):
    if remade:
        with bench.coordinator.database.write() as tx:
            views.drop(tx)
            views.create(tx)
    kept = result(None, mean_ms=2.0, samples_ms=[1.5, 2.5], labels={"build": "old"})
    store(bench, [kept, result(excluded=True, samples_ms=[9.0], labels={"build": "bad"})])
    documented = re.findall(
        r"^\| `(benchfleet_\w+)` \|.*?\| `(.*)` \|$", (ROOT / "docs/reference/queries.md").read_text(), re.M
    )
    rows = {}
    with bench.coordinator.database.read() as tx:
        for view, columns in documented:
            found = tx.execute(text(f"SELECT * FROM {view}"))
            assert list(found.keys()) == columns.split()
            rows[view] = found.all()
    (flat,) = rows["benchfleet_results"]
    labels = json.loads(flat.labels) if isinstance(flat.labels, str) else flat.labels
    assert (flat.id, flat.device, flat.level_ms, labels) == (kept.id, "phone", 2.0, {"build": "old"})
    assert [(row.position, row.sample_ms) for row in rows["benchfleet_samples"]] == [(1, 1.5), (2, 2.5)]
    assert rows["benchfleet_labels"] == [(kept.id, "build", "old")]


def test_postgresql_keeps_no_plan_for_a_long_list(postgres, tmp_path):
    with closing(Database(postgres.new_database(), tmp_path)) as database, database.read() as tx:
        query = select(series.c.id).where(among(tx, series.c.id, range(500)))
        for each in [query] * 7 + [query.execution_options(yield_per=10)]:
            assert tx.scalars(each).all() == []
        assert not tx.scalar(text("SELECT count(*) FROM pg_prepared_statements WHERE statement ~ 'ANY'"))
