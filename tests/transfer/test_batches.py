import pytest

from benchfleet.coordinator.alerts import search
from benchfleet.coordinator.alerts.announcing import watch_results
from benchfleet.store import pooling
from benchfleet.transfer import batches
from benchfleet.transfer.files import opened
from benchfleet_contract.errors import InputError
from benchfleet_contract.transfer import ImportOptions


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


def test_columns_are_stored_as_rows_are_and_must_be_whole(bench):
    columns = {"id": ["a", "b"], "name": ["m", "n"], "source": ["csv"] * 2, "samples_ms": [[1, 3], None]}
    for wrong, named in [
        ({"samples_ms": [[1]]}, "samples_ms"),
        ({"name": []}, "name"),
        ({"mean_ms": [1, 1e31]}, "mean_ms"),
        ({"labels": [{}, {"a": "\n"}]}, "labels"),
    ]:
        with pytest.raises(InputError, match=named):
            post(bench, None, columns=columns | wrong)
    assert post(bench, None, columns=columns)["added"] == 2
    assert [(each["name"], each.get("mean_ms")) for each in bench.get("/export/results")] == [
        ("m", 2),
        ("n", None),
    ]


def test_a_wordy_batch_is_halved(client, saved, monkeypatch):
    monkeypatch.setattr(batches, "_MOST_BYTES", 50)
    path = saved("name,mean_ms\n" + "".join(f"m{n},1\n" for n in range(5)))
    with opened(path, ImportOptions()) as file:
        assert [each.rows for each in batches.batches(file)] == [1] * 5
    assert client.import_file(path).added == 5
    assert [each.name for each in client.results()] == [f"m{n}" for n in range(5)]
