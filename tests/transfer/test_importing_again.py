"""What a file adds when it, or one like it, was imported before."""

import io
import json
from pathlib import Path

import pytest

from benchfleet.transfer import judging
from benchfleet_contract.errors import InputError
from benchfleet_contract.transfer import ImportOptions
from tests.support.bench_client import client_of

HEADER = "name,mean_ms\n"
RELEASED = json.loads(Path(__file__).with_name("released_imports.json").read_text())
"""Files, and the results that the last release's importer sent for them."""


def as_released(client, batch):
    client._connection.send("POST", "/imports", json=batch)


@pytest.fixture
def add(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def imported(name, text, by=client, **options):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
        return by.import_file(name, ImportOptions(**options))

    return imported


@pytest.mark.parametrize("pattern", ["day{}.csv", "day{}/results.csv"])
def test_daily_files_keep_a_figure_that_comes_back(client, add, pattern):
    for day, time in enumerate([12.5, 14.0, 12.5]):
        assert add(pattern.format(day), f"{HEADER}a,{time}\nb,{day + 1}\n").added == 2
    assert [each.mean_ms for each in client.results(name="a")] == [12.5, 14.0, 12.5]


def test_numbered_files_of_one_figure_keep_it_when_it_comes_back(client, add):
    days = {f"day{day}.csv": f"{HEADER}a,{time}\n" for day, time in enumerate([12.5, 14.0, 12.5])}
    assert [add(name, text).added for name, text in days.items()] == [1, 1, 1]
    for folder in ("", "moved/", "2/"):
        assert [add(folder + name, text).added for name, text in days.items()] == [0, 0, 0]
    assert add("renamed.csv", days["day0.csv"]).added == 0
    assert [each.mean_ms for each in client.results(latest=True)] == [12.5]


@pytest.mark.parametrize(
    "names",
    [
        ["2026-01-01/r50.csv", "2026-01-02/r50.csv", "2026-01-03/r50.csv"],
        ["Monday.csv", "Tuesday.csv", "Wednesday.csv"],
    ],
)
def test_a_folder_or_a_weekday_may_tell_the_days_apart(client, add, names):
    days = {name: f"{HEADER}a,{time}\n" for name, time in zip(names, [12.5, 14.0, 12.5], strict=True)}
    assert [add(name, text).added for name, text in days.items()] == [1, 1, 1]
    assert [add(name, text).added for name, text in days.items()] == [0, 0, 0]
    assert [each.mean_ms for each in client.results(latest=True)] == [12.5]


def test_a_file_is_followed_as_it_grows_and_is_renamed(client, add):
    text = HEADER + "a,1\n"
    assert add("one.csv", text).added == 1
    assert add("./one.csv", text := text + "a,2\n").added == 1
    assert add("two.csv", text).added == 0
    assert add(str(Path("two.csv").resolve()), text := text + "a,1\n").added == 1
    assert client.import_file(io.BytesIO(text.replace("\n", "\r\n").encode("utf-16"))).added == 0
    assert client.import_file(io.BytesIO(f"{HEADER}a,2\n".encode())).added == 1


@pytest.mark.parametrize("first_as", ["old.txt", "renamed.txt"])
def test_files_that_the_last_release_imported_add_nothing(client, add, first_as):
    for kind, file in RELEASED.items():
        as_released(client, {"file": f"{kind}/old.txt", "tool": "csv", "results": file["results"]})
        options = {"params": ["side"]} if kind == "sizes" else {}
        for name in (first_as, "copy.txt"):
            summary = add(f"{kind}/{name}", file["text"], **options)
            assert (summary.added, summary.known) == (0, len(file["results"])), kind
    assert add(f"undated/{first_as}", RELEASED["undated"]["text"] + "a,2\n").added == 1
    assert add("other.csv", HEADER + "a,1\nc,3\n").added == 2


def test_a_file_that_grew_since_the_last_release_adds_its_new_rows(client, add):
    file = RELEASED["undated"]
    as_released(client, {"file": "old.csv", "tool": "csv", "results": file["results"]})
    assert add(str(Path("old.csv").resolve()), file["text"] + "a,2\n").added == 1


def test_an_interrupted_import_continues_under_its_id(client, add, monkeypatch):
    monkeypatch.setattr(judging, "MAX_BATCH_ROWS", 2)
    text = HEADER + "a,1\na,2\na,oops\na,3\n"
    Path("big.csv").write_text(text)

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.import_file("big.csv", on_unread=interrupt)
    (begun,) = client.imports()
    assert (begun.added, add("big.csv", text).id) == (2, begun.id)
    assert add("big.csv", text + "a,4\n").id != begun.id
    assert client.exclude(imports=[begun.id]).changed == 3


def test_a_later_export_brings_samples_and_profiles(client, add):
    listed = {"id": "x1", "name": "a", "source": "measured", "measured_at": None, "mean_ms": 2}
    profile = [{"name": "conv1", "op_type": "Conv", "provider": "CPU", "ms": 1.5}]
    full = listed | {"samples_ms": [1, 3], "warmup_ms": [9], "profile": profile}
    add("listing.json", json.dumps([listed]))
    summaries = [add("full.json", json.dumps([each])) for each in (full, full | {"samples_ms": [7]})]
    assert [(each.added, each.unread, each.completed) for each in summaries] == [(0, 0, 1), (0, 0, 0)]
    (result,) = client.results(samples=True)
    assert (result.samples_ms, result.warmup_ms, result.profile[0].name) == ([1, 3], [9], "conv1")


@pytest.mark.parametrize("date", ["", "2025-03-01"])
def test_results_in_another_project_stay_there(bench, client, add, date):
    text = f"name,date,mean_ms\na,{date},1\n"
    add("a.csv", text, project="nightly")
    for by in (client, client_of(bench, bench.secret("bob", "submit"))):
        summary = add("a.csv", text, by=by, project="mine")
        assert (summary.added, summary.elsewhere) == (0, ["nightly"])
    with pytest.raises(InputError, match=r"nightly.*series move"):
        add("a.csv", text + f"a,{date},2\n", project="mine")
    assert add("a.csv", text + f"a,{date},2\n", project="nightly").added == 1
    assert [each.project for each in client.results()] == ["nightly"] * 2


def test_a_colleagues_file_of_the_same_name_is_another_file(bench, add):
    add("results.csv", HEADER + "a,1\n")
    assert (
        add("results.csv", HEADER + "a,1\nb,2\n", by=client_of(bench, bench.secret("bob", "submit"))).added
        == 2
    )
