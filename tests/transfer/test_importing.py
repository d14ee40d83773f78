import pytest

from benchfleet.transfer import batches
from benchfleet_contract.errors import AccessError, InputError, NotFoundError
from benchfleet_contract.transfer import MAX_BATCH_ROWS, ImportOptions
from tests.support.bench import case, device
from tests.support.bench_client import client_of

HEADER = "name,device,mean_ms\n"
NIGHTS = "name,device,measured_at,median_ms\n"


def test_only_what_is_new_is_added(client, saved):
    rows, file = HEADER + "a,phone,1\n" * 2, saved("")

    def counts(text, **options):
        file.write_text(text)
        summary = client.import_file(file, ImportOptions(**options))
        return summary.added, summary.known

    assert counts(rows) == (2, 0)
    assert counts(rows) == (0, 2)
    assert counts(rows + "a,phone,1\nb,phone,2\n") == (2, 2)
    assert counts(rows, device="other") == (2, 0)
    assert counts(rows, labels={"build": "2"}) == (2, 0)
    assert counts(rows, labels={"build": "2"}) == (0, 2)
    assert [each.added for each in client.imports()] == [2, 2, 2, 2]


def test_a_report_named_after_its_file_is_known_under_another_name(client, saved):
    report = "Total inference requests: 10\nAverage inference time cost: 2.5 ms\nP50 Latency: 0.0024 s\n"
    first = saved(report)
    assert client.import_file(first).added == 1
    assert client.import_file(saved(report)).added == 0
    assert [result.name for result in client.results()] == [first.stem]


def test_a_profile_of_layers_is_not_taken_for_a_csv(client, saved):
    report = (
        "Graph: [net.tflite]\n"
        "Inference timings in us: Init: 900, First inference: 8000, "
        "Warmup (avg): 7000, Inference (avg): 6500\n"
        "\t[node type]\t[first]\t[avg ms]\t[times called]\t[Name]\n"
        "\tCONV_2D\t2.1\t2.0\t1\t[conv1]:0\n"
    )
    client.import_file(saved(report))
    assert [(each.source, each.mean_ms) for each in client.results()] == [("benchmark_model", 6.5)]


def test_equal_rows_stay_apart_across_batches(client, saved):
    rows = MAX_BATCH_ROWS + 1
    summary = client.import_file(saved(HEADER + "a,phone,1\n" * rows))
    assert (summary.added, summary.known) == (rows, 0)
    assert [(each.id, each.added) for each in client.imports()] == [(summary.id, rows)]


def test_statistics_come_from_samples_and_nothing_is_invented(client, saved):
    client.import_file(saved('name,mean_ms,samples_ms\nb,7,"[1, 2, 6]"\na,5,\n'))
    sampled, bare = client.results(samples=True)
    assert (sampled.mean_ms, sampled.median_ms, sampled.iterations) == (7, 2, 3)
    given = {
        field for field, value in bare.model_dump().items() if value is not None and field.endswith("_ms")
    }
    assert given == {"mean_ms"}
    assert (bare.source, bare.device, bare.measured_at, bare.iterations) == ("csv", None, None, None)


def test_undated_series_are_listed_in_file_order_with_the_last_run_newest(bench, client, saved):
    client.import_file(saved(HEADER + "z,p,1\na,p,2\nm,p,3\na,p,4\n"))
    assert [result.mean_ms for result in client.results()] == [1, 4, 2, 3]
    assert [result["mean_ms"] for result in bench.get("/results", latest=True)] == [1, 4, 3]


def test_a_known_name_joins_the_device_and_others_stay_out_of_the_lab(bench, client, saved):
    bench.beat(device("pixel"))
    client.import_file(saved(HEADER + "a,PIXEL,1\na,Galaxy S9 (old),2\na,later,3\n"))
    client.rename_device("pixel", "renamed")
    assert [result.device for result in client.results()] == ["renamed", "Galaxy S9 (old)", "later"]
    assert [result.mean_ms for result in client.results(device="galaxy*")] == [2]
    assert [each.name for each in client.devices()] == ["renamed"]
    assert [job["device"] for job in bench.jobs(bench.submit(case(devices=["*"])))] == ["renamed"]
    with pytest.raises(InputError, match="imported results"):
        client.rename_device("renamed", "later")

    bench.beat(device("pixel"), device("later"))
    assert [each.name for each in client.devices()] == ["later", "renamed"]
    assert [result.mean_ms for result in client.results(device="kind=android")] == [1, 3]


def test_exclusion_is_reversible_and_alerts_follow(bench, client, saved):
    def nights(month, level):
        return saved(
            NIGHTS + "".join(f"m,p,2026-0{month}-{day:02},{level + day % 3 / 20}\n" for day in range(1, 26))
        )

    client.import_file(nights(1, 10))
    bad = client.import_file(nights(2, 20)).id
    assert len(bench.get("/alerts")) == 1
    assert client.exclude(imports=[bad]).changed == 25
    assert (len(client.results()), bench.get("/alerts"), client.imports()[0].excluded) == (25, [], 25)
    assert client.import_file(nights(2, 20)).added == 0
    assert client.include(imports=[bad]).changed == 25
    assert (len(client.results()), len(bench.get("/alerts"))) == (50, 1)


def test_excluding_a_sweep_or_a_result(bench, client):
    bench.beat(device("cpu", "cpu"))
    night = bench.submit(case("a"), case("b"))
    bench.submit(case("c"))
    bench.run_all()
    client.exclude(sweeps=[night])
    (left,) = client.results()
    with pytest.raises(NotFoundError, match="nope"):
        client.exclude(left.id, "nope")
    assert client.results() == [left]
    count = client.exclude(left.id, sweeps=[night])
    assert (count.matched, count.changed, client.results()) == (3, 1, [])
    with pytest.raises(InputError, match="Name a result"):
        client.include()


def test_a_reader_may_export_but_change_nothing(bench, saved):
    reader = client_of(bench, bench.secret("bob", "read"))
    assert list(reader.exported_results()) == []
    with pytest.raises(AccessError):
        reader.import_file(saved(HEADER + "a,p,1\n"))
    with pytest.raises(AccessError):
        reader.exclude("any")


def test_a_file_that_another_process_reads_gives_the_same(client, tmp_path, monkeypatch):
    table = tmp_path / "long.csv"
    table.write_text("name,mean_ms\na,1\na,1\nb,oops\n")
    assert client.import_file(table).added == 2
    monkeypatch.setattr(batches, "_WORTH_A_PROCESS_BYTES", 0)
    unread = []
    again = client.import_file(table, on_unread=unread.append)
    assert (again.tool, again.added, again.known, [each.line for each in unread]) == ("csv", 0, 2, [4])
    table.write_text('name,mean_ms\na,"1,234"\n')
    with pytest.raises(InputError, match=r"long\.csv: line 2.*--decimal"):
        client.import_file(table)
