"""A comparison reads a few series at a time, and answers as if it had read them all."""

import statistics
from random import Random

import pytest
from scipy.special import stdtrit

from benchfleet.analysis.comparison import outlines, pairs, ranking
from benchfleet.analysis.comparison.interval import critical_t, variance
from benchfleet.analysis.comparison.sides import compare
from benchfleet.store import traces
from benchfleet_contract.errors import InputError
from benchfleet_contract.results import Result
from tests.queries.made import result, store


def lab_of(seed):
    random = Random(seed)
    return [
        result(
            random.gauss(10, 0.3) * random.choice([1] * 9 + [2]),
            name,
            day,
            device=device,
            sweep=f"s{day}",
            params={"threads": threads},
            labels={"branch": "pr" if day % 3 == 2 else "main", "commit": str(day)},
            device_labels={"tier": "low" if device == "c" else "high"},
            validity=random.choice(["valid"] * 9 + ["suspect"]),
            environment={"os": random.choice("1111112")},
        )
        for day in range(6)
        for name in ("net", "other")
        for device in "abc"
        for threads in (1, 2)
        if (day, name, threads) != (5, "net", 1) and random.random() < 0.8
    ]


def as_json(rows):
    return [row.model_dump(mode="json") for row in rows]


def test_the_answer_is_the_same_however_little_is_read_at_once(bench, monkeypatch):
    store(bench, lab_of(1))
    every = [Result(**row) for row in bench.get("/results", limit=1000)]
    main, pr = ([each for each in every if each.labels["branch"] == branch] for branch in ("main", "pr"))
    compared = as_json(compare(main, pr, every, named={"branch"}))
    ranked = as_json(ranking.rank(main, ["device.tier", "threads"], every))
    monkeypatch.setattr(traces, "_SERIES_AT_ONCE", 5)
    monkeypatch.setattr(outlines, "_RESULTS_AT_ONCE", 3)
    assert bench.get("/compare", base="branch=main", head="branch=pr") == compared
    assert bench.get("/rank", of="branch=main", by="device.tier,threads") == ranked
    assert any(row["missing"] for row in compared)


def test_what_would_not_fit_in_memory_is_refused(monkeypatch):
    monkeypatch.setattr(pairs, "MAX_COMPARED_PAIRS", 3)
    monkeypatch.setattr(ranking, "MAX_RIVAL_RUNS", 3)
    every = [result(device=name) for name in "abcd"]
    with pytest.raises(InputError, match="--name"):
        compare(every[:2], every[2:], named={"device"})
    with pytest.raises(InputError, match="--device"):
        ranking.rank(every, ["device"])


def test_students_t_is_scipys():
    for freedom in (0.6, 1, 1.37, 2, 3.5, 4, 5, 21, 38, 1000):
        assert critical_t(freedom) == pytest.approx(stdtrit(freedom, 0.975), rel=1e-10)


def test_the_variance_is_the_standard_librarys_to_the_last_bit():
    draw = Random(0)
    for scale in (0, 1e-150, 1e-9, 1, 1e12):
        for count in (2, 3, 20):
            values = [draw.choice((0, 2.3)) + draw.gauss(0, scale) for _ in range(count)]
            assert variance(values) == statistics.variance(values)
