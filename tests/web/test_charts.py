import csv
import html
import json
import re
import shlex

from hypothesis import given, settings
from hypothesis import strategies as st

from benchfleet.web.charts import scaling_curves
from benchfleet.web.pages import alerts, history
from benchfleet.web.result_charts import MOST_POINTS, histogram, samples_in_order
from benchfleet_contract.results import Result
from tests.queries import made
from tests.support.bench import case, device
from tests.support.nights import QUIET, SLOW, store_nights

HOSTILE = "<a href='//x'>\"&amp;</script> $(id)"


def figures(reply):
    assert reply.status_code == 200, reply.text
    return [json.loads(each) for each in re.findall(r"data-figure='([^']*)'", reply.text)]


def traces(figure):
    return {trace.get("name"): trace for trace in figure["data"]}


def measure(bench, *cases, ms=10.0, **measured):
    bench.wait(3600)
    bench.beat(device("box", kind="cpu"))
    sweep = bench.submit(*cases)
    bench.run_all(**{"samples_ms": [ms] * 20} | measured)
    return bench.get("/results", sweep=sweep)


def test_history_marks_a_step_a_new_runtime_and_a_suspect_run(bench, web):
    for night in range(20):
        found = measure(bench, case(HOSTILE), ms=10 + 10 * (night >= 10), runtime_version=f"{night // 10}")
        if night == 10:
            stepped = found[0]["id"]
    measure(bench, case(HOSTILE), ms=90, caveats=[{"code": "hot", "message": "Cool it."}])
    reply = web.get("/history", params={"name": HOSTILE, "device": "", "since": ""})
    (drawn,) = map(traces, figures(reply))
    assert drawn["median"]["y"] == [10] * 10 + [20] * 10
    assert drawn["suspect"]["y"] == [90]
    assert drawn["step, slower"]["customdata"] == [f"/results/{stepped}"]
    assert drawn["model, runtime or OS changed"]["customdata"] == [f"/results/{stepped}"]
    assert f'href="/results/{stepped}"' in reply.text
    assert "<a href='//x'>" not in reply.text


def test_history_is_filtered_bounded_and_paged(bench, web, monkeypatch):
    monkeypatch.setattr(history, "SERIES_PER_PAGE", 2)
    monkeypatch.setattr(history, "POINTS_PER_SERIES", 2)
    assert "plotly" not in web.get("/history").text
    for ms in (1, 2, 3):
        measure(bench, *(case(threads=n, labels={"n": str(ms)}) for n in (1, 2, 4)), ms=ms)
    first = web.get("/history")
    assert [traces(each)["median"]["y"] for each in figures(first)] == [[2, 3], [2, 3]]
    assert "to see older ones" in first.text
    more = html.unescape(re.search(r'rel="next" href="([^"]*)"', first.text)[1])
    assert len(figures(web.get(f"/history{more}"))) == 1
    rows = csv.DictReader(web.get("/history?param=threads=4&label=n=1&format=csv").text.splitlines())
    assert [float(row["median_ms"]) for row in rows] == [1]
    assert not figures(web.get("/history?until=2020-01-01"))
    assert "such as 2026-01-31" in web.get("/history?since=soon").text


def test_a_result_shows_its_samples_verdict_profile_and_command(bench, web):
    (result,) = measure(
        bench,
        case(HOSTILE, threads=2),
        samples_ms=[3.0, 1.0, 2.0],
        caveats=[{"code": "hot", "message": "Let it cool."}],
        conditions={"before": {"temperature_c": 71.5}},
        profile=[{"name": HOSTILE, "op_type": "Gemm", "provider": "CPU", "ms": 1}],
    )
    reply = web.get(f"/results/{result['id']}")
    in_order, counted = figures(reply)
    assert in_order["data"][0]["y"] == [3, 1, 2]
    assert sum(counted["data"][0]["y"]) == 3
    assert all(text in reply.text for text in ("Let it cool.", "71.5", "Gemm", "100.0%"))
    assert "<a href='//x'>" not in reply.text
    command = html.unescape(re.search(r'class="repeat">(.*?)</pre>', reply.text)[1])
    assert shlex.split(command)[2:] == [
        *("/models/m.onnx", "--threads", "2", "--name", HOSTILE, "--project", "ann", "--device", "box")
    ]
    assert web.get(f"/results/{result['id']}?format=csv").content.decode("utf-8-sig").split() == [
        "sample,ms",
        "1,3.0",
        "2,1.0",
        "3,2.0",
    ]
    assert web.get("/results/nothing").status_code == 404


def test_scaling_curves_follow_each_varying_number_and_escape_names(bench):
    found = measure(bench, *(case(HOSTILE, threads=n, batch_size=8) for n in (4, 1)), case("lone", threads=2))
    ((label, figure),) = scaling_curves([Result(**each) for each in found])
    (line,) = figure["data"]
    assert (label, line["x"]) == ("Median time against threads", [1, 4])
    assert "<" not in line["name"]
    assert html.unescape(line["name"]).startswith(HOSTILE)


def test_the_chart_library_is_cacheable(web):
    reply = web.get("/vendor/plotly.min.js")
    assert "plotly.js v" in reply.text
    assert "max-age" in reply.headers["cache-control"]


def test_thinning_keeps_the_extremes_where_they_were():
    samples = [5.0] * 100_001
    samples[12_345], samples[-1] = 99.0, 1.0
    label, figure = samples_in_order(samples, [])
    kept = dict(zip(figure["data"][0]["x"], figure["data"][0]["y"], strict=True))
    assert "thinned" in label
    assert len(kept) <= MOST_POINTS
    assert (kept[12_346], kept[100_001]) == (99, 1)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.floats(0, 1e9), min_size=1, max_size=300))
def test_a_histogram_counts_every_sample(samples):
    assert sum(sum(bar["y"]) for bar in histogram(samples)[1]["data"]) == len(samples)


def test_several_outliers_leave_the_other_samples_their_shape():
    bars, outliers = histogram([1 + n / 1000 for n in range(94)] + [9, 14, 20, 28, 35, 90])[1]["data"]
    assert outliers["y"] == [6] and max(bars["x"]) < 1.1 and max(bars["y"]) < 10


def test_an_alerts_page_charts_its_step_and_names_its_commits(bench, web, monkeypatch):
    for commit, nights in (("aaaaaaa", QUIET), ("bbbbbbb", SLOW * 3)):
        store_nights(bench, nights, "net", labels={"commit": commit})
    (alert,) = bench.get("/alerts")
    assert "aaaaaaa..bbbbbbb" in web.get("/history").text
    for depth in (400, 5):
        monkeypatch.setattr(alerts, "_MOST_CHARTED", depth)
        reply = web.get(f"/alerts/{alert['id']}")
        (drawn,) = map(traces, figures(reply))
        assert len(drawn["step, slower"]["x"]) == 1 and "only the commit" in reply.text


def test_an_imported_result_has_its_pages_without_a_date_a_median_or_samples(bench, web):
    imported = made.result(None, mean_ms=7.0, measured_at=None, source="benchncnn")
    made.store(bench, [imported])
    (drawn,) = map(traces, figures(web.get("/history")))
    assert (drawn["mean"]["x"], drawn["mean"]["y"]) == ([1], [7])
    reply = web.get(f"/results/{imported.id}")
    assert not figures(reply)
    assert "There is no command" in reply.text


def test_a_results_page_shows_each_outputs_accuracy(bench, web):
    outputs = {"logits": {"cosine": 0.99991, "top1_agreement": 1}, "<b>": {"cosine": 0.99912}}
    accuracy = {"reference": "fp32.onnx", "reference_runtime": "onnxruntime", "inputs": None, "examples": 8}
    accuracy |= {"reference_sha256": "a", "inputs_sha256": "b", "generated": ["x"], "outputs": outputs}
    bench.beat(device("host", "cpu"))
    bench.submit(case())
    bench.run_all(metrics={"cosine": 0.99912, "top1_agreement": 1}, environment={"accuracy": accuracy})
    page = web.get(f"/results/{bench.get('/results')[0]['id']}").text
    assert all(each in page for each in ("0.999910", "0.999120", "&lt;b&gt;", "8 generated examples"))
