"""Forgiving filters, their suggestions, and the list of jobs."""

import io

import pytest

from benchfleet_contract.errors import InputError, NotFoundError
from tests.support.bench import case, device
from tests.support.bench_client import client_of
from tests.support.dashboard import exported

HISTORY = """name,device,backend,measured_at,median_ms,params,branch
ResNet,Pixel 6,cpu,2026-01-01,1,"{""threads"": 1}",Main
ResNet50,pixel-7-pro,cpu,2026-01-01,2,"{""threads"": 16}",release-1
ResNet50,Galaxy S23,xnnpack,2026-01-01,3,"{""threads"": 4}",release-2
Émile[2],Galaxy S23,cpu,2026-01-01,4,{},Main
"""


@pytest.fixture
def client(bench):
    client = client_of(bench)
    client.import_file(io.BytesIO(HISTORY.encode()))
    return client


def test_a_filter_means_itself_and_otherwise_is_forgiven(client, web):
    for filters, medians in [
        ({"name": "ResNet"}, "1"),
        ({"name": " resnet "}, "1"),
        ({"name": "NET"}, "123"),
        ({"name": "res 50"}, "23"),
        ({"name": "res*0"}, "23"),
        ({"name": "[qr]esnet"}, "1"),
        ({"name": "Émile[2]"}, "4"),
        ({"name": "émile[2"}, "4"),
        ({"name": "emile"}, "4"),
        ({"name": "résnet"}, "1"),
        ({"device": "gálaxy", "backend": "xnnpäck"}, "3"),
        ({"since": "9000d", "until": "1h ago"}, "1234"),
        ({"since": "1h"}, ""),
        ({"name": "bert"}, ""),
        ({"device": " pixel"}, "12"),
        ({"device": "Pixel 7"}, "2"),
        ({"device": "model=galaxy"}, "34"),
        ({"backend": "XNN", "project": "OWN "}, "3"),
        ({"param": " Threads = 4"}, "3"),
        ({"param": "threads=1.0"}, "1"),
        ({"param": "threads=6"}, ""),
        ({"label": "Branch = main"}, "14"),
    ]:
        found = sorted(row["median_ms"][0] for row in exported(web, "/history", **filters))
        assert "".join(found) == medians, filters
    assert {row["name"] for row in exported(web, "/series", name="net", device="GALAXY")} == {"ResNet50"}


def test_a_comparisons_sides_are_forgiven_too(client, web):
    (row,) = exported(web, "/compare", base="device=pixel 7,name=resnet50", head="device=galaxy,backend=XNN")
    assert (float(row["base_value"]), float(row["head_value"])) == (2, 3)
    assert web.get("/compare", params={"base": "device=pixel", "head": "device=galaxy"}).status_code == 400


def test_a_ranking_keeps_ways_of_measuring_apart_and_loses_no_case(bench, client):
    varied = [case(name, warmup=n, labels={"warmup": str(n)}) for name in "ab" for n in (0, 9)]
    bench.beat(device("host", "cpu"))
    whole, partly = bench.submit(*varied), bench.submit(*varied, case("c"))
    once = bench.submit(*varied[:2], case("c"))
    bench.run_all()
    assert [(row.case["warmup"], row.name, row.runs) for row in client.rank(whole, ["name"])] == [
        (warmup, name, 1) for warmup in "09" for name in "ab"
    ]
    assert sorted((row.name, row.runs) for row in client.rank(partly, ["name"])) == [(n, 1) for n in "aabbc"]
    assert [(row.variant, row.runs) for row in client.rank(once, ["name"])] == [
        ({"name": "a", "warmup": "0"}, 1),
        ({"name": "a", "warmup": "9"}, 1),
        ({"name": "c"}, 1),
    ]


def test_a_page_offers_what_was_meant_and_never_picks_among_several(client, web):
    assert 'href="?name=ResNet50"' in web.get("/series?name=rsenet50").text
    unsure = web.get("/history?label=branch%3Drelease").text
    assert "branch%3Drelease-1" in unsure and "branch%3Drelease-2" in unsure and "data-figure" not in unsure


def test_an_imported_device_is_selected_by_what_is_known_of_it(bench, client):
    carried = {"id": "r", "name": "net", "source": "measured", "median_ms": 5, "device": "shelf-1"}
    carried |= {"device_key": "android:1", "device_labels": {"tier": "low"}}
    carried["environment"] = {"hardware": "Google, Pixel 4a, arm64", "os": "Android 13"}
    bench.call("POST", "/imports", json={"file": "f", "tool": "t", "restoring": True, "results": [carried]})
    for selector, names in {
        "model=Pixel*": {"Pixel 6", "pixel-7-pro", "shelf-1"},
        "model=Pixel 7 Pro": {"pixel-7-pro"},
        "model!=Pixel*": {"Galaxy S23"},
        "kind=android,tier=low,os=Android*": {"shelf-1"},
        "kind=imported,name=s*": {"shelf-1"},
    }.items():
        assert {each["device"] for each in bench.get("/results", device=selector)} == names, selector
    rows = client.compare("device=model=Pixel*", "device=model=Galaxy*", name="ResNet50")
    assert [round(row.ratio, 2) for row in rows] == [1.5]


def test_nothing_loose_reaches_the_api_or_a_change_to_history(bench, client):
    assert client.results(name="resnet") == client.results(name="Net") == []
    for filters in ({"device": ["model=Pixel*"]}, {"device": ["pixel"]}, {"name": "resnet*"}):
        with pytest.raises(NotFoundError):
            client.rename_series("ResNet50", "other", **filters)
    assert client.move_series("archive", device=["model!=Pixel*"]).series == 2


def test_jobs_are_listed_filtered_and_lead_to_their_results(bench, web):
    bench.beat(device("pixel-8"), device("galaxy"))
    sweep = bench.submit(case("<i>Net", devices=["pixel-8"]), case("Broken", devices=["galaxy"]))
    for job in bench.start_all():
        if job["case"]["name"] == "Broken":
            bench.step(job["attempt"], "finish", status="job_fault", error="no such operator")
        else:
            bench.succeed(job)
    bench.submit(case("later", devices=["galaxy"]), by="bob")
    link = f'href="/results/{bench.get("/results")[0]["id"]}"'
    listed = web.get("/jobs").text
    assert link in listed and "no such operator" in listed and "&lt;i&gt;Net" in listed
    assert link in web.get(f"/jobs/{sweep}.1").text
    for filters, names in [
        ({"name": "brok"}, ["Broken"]),
        ({"device": "GAL"}, ["later", "Broken"]),
        ({"device": "gal", "state": "queued"}, ["later"]),
        ({"submitter": "Bob", "project": "bo"}, ["later"]),
        ({"sweep": f" {sweep} "}, ["<i>Net", "Broken"]),
    ]:
        assert [row["name"] for row in exported(web, "/jobs", **filters)] == names, filters
    assert [job["name"] for job in bench.get("/jobs", name="B*", device="galaxy")] == ["Broken"]
    assert web.get("/suggestions?field=name&typed=L&page=/jobs").json() == ["later"]


def test_the_api_and_the_pages_take_ages_and_whole_days(bench, client, web):
    for period, count in [({"since": "9000d"}, 4), ({"since": "today"}, 0), ({"until": "2026-01-01"}, 4)]:
        assert len(bench.get("/results", **period)) == count
    assert bench.get("/alerts", since="90d") == []
    assert web.get("/incidents?since=90d").status_code == 200
    for path in ("/history", "/alerts"):
        assert 'value="90d"' in web.get(path, params={"since": "90d"}).text
        refused = web.get(path, params={"since": "90x"})
        assert refused.status_code == 400 and "7d" in refused.text


def test_sweeps_are_filtered(bench, client, web):
    bench.beat(device("host", "cpu"))
    done = bench.submit(case("a"))
    bench.run_all()
    waiting = bench.submit(case("a"))
    known = client.sweep(done)
    for filters, ids in [
        ({"name": f" {known.name[1:].upper()}", "submitter": known.submitter.upper()}, [waiting, done]),
        ({"state": " Succeeded"}, [done]),
        ({"state": "fail"}, []),
        ({"name": "zzz"}, []),
        ({"submitter": "zzz"}, []),
    ]:
        assert [row["id"] for row in exported(web, "/sweeps", **filters)] == ids, filters
    assert done in web.get("/sweeps?state=succeeded").text
    refused = web.get("/sweeps?state=zzz&name=kept")
    assert refused.status_code == 400 and 'value="kept"' in refused.text


def test_the_clients_errors_name_keywords(client, tmp_path):
    (model := tmp_path / "m.onnx").touch()
    for call, keyword in [
        (lambda: client.ab(model), r"threads=\[1, 4\]"),
        (lambda: client.ab(model, model, max_pairs=0), "max_pairs"),
        (lambda: client.ab(model, model, margin=9, fail_above=1), "fail_above"),
        (lambda: client.plan(model, backend="qnn"), "backend_libraries"),
        (lambda: client.run(model, backend="qnn"), "backend_libraries"),
    ]:
        with pytest.raises(InputError, match=keyword) as refusal:
            call()
        assert "--" not in str(refusal.value)
