from benchfleet.coordinator.alerts import search
from benchfleet.coordinator.alerts.announcing import watch_results
from benchfleet.store import pooling


def post(bench, results, **fields):
    return bench.call(
        "POST", "/imports", json={"file": "f", "tool": "csv", "results": results, **fields}
    ).json()


def test_each_result_of_a_batch_keeps_its_own_values(bench):
    """The first and the last agree throughout, and 1, 1.0 and true are equal in Python."""
    usual = {"name": "net", "source": "csv", "measured_at": "2026-01-01T00:00:00Z", "median_ms": 2.0}
    unusual = [
        {"environment": {"x": 1}, "params": {"n": 1}},
        {"environment": {"x": True}, "params": {"n": True}},
        {"median_ms": 3.0, "final": False, "labels": {"build": "7"}},
        {"measured_at": "2026-01-02T03:04:05.000006Z", "samples_ms": [1.0, 2.0], "warmup_ms": [9.0]},
        {"metrics": {"wer": {"value": 0.5, "unit": "", "better": "lower"}}, "sweep": "s", "job": "s.3"},
    ]
    sent = [usual | {"id": f"r{n}"} | (unusual[n // 10] if n % 10 == 7 else {}) for n in range(53)]
    assert post(bench, sent)["added"] == 53
    stored = bench.get("/export/results")
    assert repr([{key: got[key] for key in each} for each, got in zip(sent, stored, strict=True)]) == repr(
        sent
    )
    for key in ("environment", "params", "final", "labels", "samples_ms", "metrics", "job"):
        assert [key in each for each in stored] == [key in each for each in sent]
    assert len({each["series"] for each in stored}) == 3


def test_pooling_waits_only_while_batches_arrive(bench, monkeypatch):
    def rows(night):
        shared = {"source": "csv", "median_ms": 1, "measured_at": f"2026-01-0{night}T00:00:00Z"}
        return [{"id": f"r{night}-{n}", "name": f"m{n}", **shared} for n in range(10)]

    def is_pooled():
        watch_results(bench.coordinator)
        with bench.coordinator.database.read() as tx:
            return pooling.due(tx) is None

    import_id, real, nights = post(bench, rows(1), more=True)["import_id"], search._search, [2]

    def overtaken(*arguments):
        if nights:
            post(bench, rows(nights.pop()), more=True, import_id=import_id)
        return real(*arguments)

    monkeypatch.setattr(search, "_search", overtaken)
    assert not is_pooled()
    assert is_pooled()
