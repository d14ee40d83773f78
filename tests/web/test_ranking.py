import random
import re
from itertools import product

import pytest

from benchfleet.web import speed_table as tables
from benchfleet.web.pages import sweeps
from benchfleet.web.report import report_parts
from benchfleet.web.speed_table import speed_table
from benchfleet_contract.results import Result
from tests.support.bench import case, device
from tests.support.bench_client import client_of

HOT = [{"code": "hot", "message": "Let it cool."}]
FUNCTION = {"runtime": "python"}
TOOL = {"runtime": "command", "source": "benchncnn"}


def result(device, median_ms, name="m", **fields):
    known = dict.fromkeys(name for name, field in Result.model_fields.items() if field.is_required())
    known |= {"params": {}, "runtime": "onnxruntime", "backend": "cpu", "validity": "valid"}
    known |= {"source": "measured", "model_sha256": "a" * 64, "environment": {}, "labels": {}}
    known["series"] = repr((device, name, fields))
    return Result.model_construct(**known | {"name": name, "device": device, "median_ms": median_ms} | fields)


def ratios(table):
    return [[[t.ratio for t in cell] for cell in row.cells] for work in table.works for row in work.rows]


@pytest.mark.parametrize(
    ("kind", "other"),
    [
        ({}, {"backend": "xnnpack"}),
        ({}, {"runtime": "browser", "backend": "wasm"}),
        ({}, {"name": "the same file"}),
        ({}, {"params": {"threads": 2, "runtime_version": "1.20", "optimization": "all"}}),
        ({}, {"params": {"provider.arena": "0", "cores": "big", "runtime_library": "mine.so"}}),
        (FUNCTION, {"params": {"threads": 2}, "backend": "cuda"}),
        (TOOL, {"params": {"powersave": 2, "gpu_device": 1, "env.OMP_NUM_THREADS": "2"}}),
        (TOOL, {"params": {"threads": 4, "asked.threads": 8}}),
        (TOOL, {"model_sha256": "b" * 64}),
    ],
)
def test_another_setting_is_ranked(kind, other):
    table = speed_table([result("a", 4, **kind), result("b", 2, **kind | other)])
    assert [[(t.device, t.ratio) for t in work.ranked] for work in table.works] == [[("b", 1), ("a", 2)]]


@pytest.mark.parametrize(
    ("kind", "other"),
    [
        ({}, {"model_sha256": "b" * 64}),
        ({}, {"params": {"batch_size": 8}}),
        ({}, {"params": {"inputs": "q.npz"}}),
        ({}, {"params": {"sequence": 128}}),
        ({}, {"params": {"host_copies": True}}),
        ({"params": {"sustained_phase": "burst"}}, {"params": {"sustained_phase": "steady"}}),
        ({"environment": {"shapes": {"x": [1, 16]}}}, {"environment": {"shapes": {"x": [1, 256]}}}),
        ({"environment": {"inputs_sha256": "c" * 64}}, {"environment": {"inputs_sha256": "d" * 64}}),
        ({"environment": {"weights_sha256": "c" * 64}}, {"environment": {"weights_sha256": "d" * 64}}),
        (FUNCTION, {"name": "another function of the file"}),
        (FUNCTION, {"params": {"fp16": True}}),
        (FUNCTION | {"params": {"n": 1}}, {"params": {"n": True}}),
        (TOOL, {"name": "another row"}),
        (TOOL, {"params": {"args": "--large"}}),
        (TOOL, {"params": {"unheard_of": 2}}),
    ],
)
def test_other_work_is_not_ranked_and_has_a_title_of_its_own(kind, other):
    table = speed_table([result("a", 4, **kind), result("a", 2, **kind | other)])
    assert ratios(table) == [[[None]], [[None]]]
    assert len({repr((work.name, work.params)) for work in table.works}) == 2


def test_a_suspect_time_is_neither_ranked_nor_the_fastest():
    table = speed_table([result("a", 1, validity="suspect"), result("b", 10), result("c", 20)])
    assert ratios(table) == [[[None], [1], [2]]]
    assert (table.works[0].ranked[0].device, table.works[0].lowest_suspect.device) == ("b", "a")


def test_times_are_ranked_by_a_statistic_that_they_share():
    runs = [
        result("a", 1, mean_ms=6),
        result("b", None, mean_ms=3),
        result("c", None),
        result("d", 0, mean_ms=0),
    ]
    table = speed_table(runs)
    assert ratios(table) == [[[2], [1], [None], [None]]]
    assert {timing.statistic for timing in table.works[0].ranked} == {"mean_ms"}
    apart = speed_table([result("a", 4), result("b", 8), result("c", None, min_ms=1)])
    assert ratios(apart) == [[[1], [2], [None]]]


@pytest.mark.parametrize("seed", range(20))
def test_the_fastest_is_the_least_trusted_time_of_its_work_even_if_not_shown(seed, monkeypatch):
    monkeypatch.setattr(tables, "MOST_DEVICES", 2)
    rng = random.Random(seed)
    runs = [
        result(
            name,
            rng.uniform(1, 9),
            params={"batch_size": batch, "threads": threads},
            validity=rng.choice(["valid", "valid", "suspect"]),
            excluded=rng.random() < 0.2,
        )
        for name, batch, threads in product("abc", (1, 8), (1, 2, 4))
    ]
    rng.shuffle(runs)
    cut = rng.randint(8, len(runs))
    works = speed_table(runs[:cut], runs[cut:]).works
    assert works
    for work in works:
        same = [run for run in runs if run.params["batch_size"] == work.params["batch_size"]]
        best = sorted(run.median_ms for run in same if run.validity == "valid" and not run.excluded)[:2]
        assert [timing.value for timing in work.ranked[:2]] == best


def run_grid(bench, times, suspect=()):
    """Threads 1 and 2 on the devices a and b, with `times` by device and threads."""
    bench.beat(device("a"), device("b"))
    sweep = bench.submit(*(case(devices=[name], threads=n) for name, n in times))
    while started := bench.start_all():
        for assignment in started:
            key = assignment["device_key"].removeprefix("android:"), assignment["case"]["threads"]
            bench.succeed(assignment, [times[key]] * 30, caveats=HOT if key in suspect else [])
    return sweep


def section(page, label):
    found = re.search(rf'aria-label="{label}.*?<tbody>(.*?)</table>', page, re.DOTALL)
    return " ".join(re.sub(r"<[^>]+>", " ", found[1]).split()) if found else None


@pytest.fixture(params=["page", "report"])
def show(request, bench, web):
    client = client_of(bench)
    if request.param == "report":
        return lambda sweep: "".join(report_parts(client, client.sweep(sweep)))
    return lambda sweep: web.get(f"/sweeps/{sweep}").text


TIMES = {("a", 1): 10.2, ("b", 1): 15.8, ("a", 2): 9.0, ("b", 2): 7.9}


def test_the_fastest_device_and_setting_is_named(bench, show):
    page = show(run_grid(bench, TIMES))
    assert section(page, "Fastest").startswith("m b onnxruntime cpu threads=2 7.900")
    assert re.findall(r"([\d.]+) ([\d.]+)\u00d7", section(page, "Times")) == [
        ("10.20", "1.29"),
        ("15.80", "2.00"),
        ("9.000", "1.14"),
        ("7.900", "1.00"),
    ]


def test_suspects_and_exclusions_are_counted_and_win_nothing(bench, show):
    sweep = run_grid(bench, TIMES, suspect=[("b", 2)])
    (odd,) = [each["id"] for each in bench.get("/results", sweep=sweep) if each["median_ms"] == 9]
    client_of(bench).exclude(odd)
    page = show(sweep)
    assert section(page, "Fastest").startswith("m a onnxruntime cpu threads=1 10.20")
    assert "7.900" in section(page, "Fastest")
    assert all(count in page for count in ("4 results", ">1 suspect<", ">1 excluded<"))
    assert odd in section(page, "Excluded")
    assert "9.000" not in section(page, "Times")

    client_of(bench).exclude(sweeps=[sweep])
    page = show(sweep)
    assert ">4 excluded<" in page
    assert "has no results" not in page


def test_no_device_is_named_from_suspect_times_or_a_lone_result(bench, show):
    assert section(show(run_grid(bench, TIMES, suspect=TIMES)), "Fastest").startswith("m Not known")
    lone = show(run_grid(bench, {("a", 1): 5.0}))
    assert section(lone, "Fastest") is None
    assert "\u00d7" not in section(lone, "Times")


def test_a_page_that_is_cut_names_the_whole_sweeps_fastest(bench, web, monkeypatch):
    monkeypatch.setattr(sweeps, "MOST_RESULTS", 2)
    page = web.get(f"/sweeps/{run_grid(bench, TIMES)}").text
    assert section(page, "Fastest").startswith("m b onnxruntime cpu threads=2 7.900")


def test_a_cut_page_reads_only_the_later_results_that_could_win_its_work(bench, web, monkeypatch):
    bench.beat(device("a"))
    grid = [(name, batch, threads) for name in "mnop" for batch in (1, 2, 3) for threads in (1, 2, 4)]
    sweep = bench.submit(*(case(n, devices=["a"], threads=t, batch_size=b) for n, b, t in grid))
    times = random.Random(1).sample(range(10, 99), len(grid))
    while started := bench.start_all():
        bench.succeed(started[0], [times.pop()] * 20)
    whole = section(web.get(f"/sweeps/{sweep}").text, "Fastest")
    read, best_after = [], sweeps.reports.best_after
    monkeypatch.setattr(sweeps.reports, "best_after", lambda *given: read.extend(best_after(*given)) or read)
    monkeypatch.setattr(sweeps, "MOST_RESULTS", 3)
    winner = re.search(r" a \w: onnxruntime.*?as long", whole)[0]
    assert winner in section(web.get(f"/sweeps/{sweep}").text, "Fastest")
    assert len(read) == 2
