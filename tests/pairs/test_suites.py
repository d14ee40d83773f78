"""Two suites: how their cases are matched, what each gap means to the gate, and the reports."""

import json
from math import exp
from random import Random
from xml.etree import ElementTree

import pytest

from benchfleet.cli.ab_report import junit_xml, print_suite
from benchfleet.cli.options import Format
from benchfleet.client.running import Watcher
from benchfleet.sweeps.keywords import read_call
from benchfleet.sweeps.pairs import paired_request, read_pairing
from benchfleet.sweeps.suites import suite_request
from benchfleet_contract.analysis.paired import Pairs, fewest_pairs
from benchfleet_contract.errors import InputError
from benchfleet_contract.metrics import Metric
from benchfleet_contract.pairs import PairedVerdict, Pairing, overall_gate
from benchfleet_worker.attempts.shuffling import shuffled_pairs
from benchfleet_worker.faults import JobFault
from tests.support.bench import device
from tests.support.bench_client import client_of
from tests.support.dashboard import exported, sign_in, visitor

MS = Metric(unit="ms")
HOSTILE = '<img src=x>|*&"é'


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path}/lab.db"


@pytest.fixture
def submit(bench, tmp_path, monkeypatch):
    """Submits two suites, each in a folder of its own, to a lab of two phones."""
    monkeypatch.setenv("BENCHFLEET_HOME", str(tmp_path / "home"))
    phones = [device(name) for name in ("one", "two")]
    for phone in phones:
        phone["offers"].append({"runtime": "command", "backend": None})
    bench.beat(*phones, runs_code_of="anyone")

    def submitted(base, head, max_pairs=None, **asked):
        for side, benchmarks in {"base": base, "head": head}.items():
            (tmp_path / side).mkdir(exist_ok=True)
            (tmp_path / side / "m.onnx").write_text(side)
            cases = [{"devices": ["one"], "model": "m.onnx"} | each for each in benchmarks]
            cases = [
                {k: v for k, v in each.items() if k != "model" or "command" not in each} for each in cases
            ]
            (tmp_path / side / "s.yaml").write_text(json.dumps({"benchmarks": cases}))
        client, files = client_of(bench), [f"{tmp_path}/{side}/s.yaml" for side in ("base", "head")]
        return client.submit(
            suite_request(files, {}, read_pairing(None, max_pairs, None, 5, **asked), client)
        ).id

    return submitted


def answer(bench, outcome_of):
    while started := bench.start_all():
        for each in started:
            bench.step(each["attempt"], "finish", **outcome_of(each["case"]))


def timed(case):
    if case["name"].startswith("broken"):
        return {"status": "job_fault", "error": f"Side {case['name'][-1]} (m): it crashed"}
    times = {"B": 8 if case["name"] == HOSTILE else 4} | ({} if case["pairing"]["unmatched"] else {"A": 4})
    runs = [
        {"side": side, "backend": "cpu", "runtime_version": "1", "samples_ms": [ms], "cooldown_s": 0}
        for side, ms in times.items()
    ]
    return {"status": "succeeded", "measurements": runs * (12 if "A" in times else 1)}


def seen(bench, sweep):
    return {(row.name, row.device): (row.word, row.gate) for row in client_of(bench).ab_verdicts(sweep)}


def test_each_case_has_a_verdict_or_a_reason_and_a_page(bench, submit):
    shared = [{"name": name} for name in ("kept", HOSTILE, "broken A", "broken B")]
    shared.append({"name": "npu", "backend": "nnapi"})
    sweep = submit([*shared, {"name": "gone"}], [{"name": "fresh"}, *reversed(shared)])
    assert seen(bench, sweep)["kept", "one"] == ("unfinished", "unsure")
    answer(bench, timed)
    assert seen(bench, sweep) == {
        ("kept", "one"): ("same", "pass"),
        (HOSTILE, "one"): ("slower", "fail"),
        ("broken A", "one"): ("incomparable", "unsure"),
        ("broken B", "one"): ("failed", "fail"),
        ("npu", "one"): ("skipped", None),
        ("gone", "one"): ("missing", "unsure"),
        ("fresh", "one"): ("new", None),
    }
    assert client_of(bench).results() == []

    web = sign_in(visitor(bench), bench.secret("ann", "submit"))
    job = next(row.job for row in client_of(bench).ab_verdicts(sweep) if row.name == HOSTILE)
    for address in (f"/sweeps/{sweep}", f"/jobs/{job}"):
        assert f'href="{address}/ab"' in web.get(address).text
        page = web.get(f"{address}/ab").text
        assert "2.000" in page and "&lt;img src=x&gt;" in page and "<img src=x" not in page
    assert len(exported(web, f"/sweeps/{sweep}/ab")) == 7


def test_the_client_waits_for_a_suites_verdicts_or_for_one(bench, submit, tmp_path, monkeypatch):
    client = client_of(bench)
    client.cancel(submit([{"name": "kept"}, {"name": HOSTILE}], [{"name": "kept"}, {"name": HOSTILE}]))
    monkeypatch.setattr(Watcher, "follow", lambda *_: answer(bench, timed))
    rows = client.ab(tmp_path / "base/s.yaml", tmp_path / "head/s.yaml", fail_above=5)
    assert [(row.name, row.gate) for row in rows] == [("kept", "pass"), (HOSTILE, "fail")]
    assert client.ab(tmp_path / "base/m.onnx", tmp_path / "head/m.onnx", devices=["one"]).verdict == "same"


def test_cases_match_by_params_and_by_the_devices_that_selectors_find(bench, submit):
    base = [{"name": "m", "devices": ["*"], "threads": 1}, {"name": "n", "threads": 1}]
    head = [{"name": "m", "devices": ["tw*"], "threads": 1}, {"name": "n", "threads": 2}]
    for allow_missing, gate in ((False, "unsure"), (True, "pass")):
        sweep = submit(base, head, allow_missing=allow_missing)
        answer(bench, timed)
        rows = client_of(bench).ab_verdicts(sweep)
        assert [(row.name, row.params["threads"], row.device, row.word) for row in rows] == [
            ("m", 1, "two", "same"),
            ("m", 1, "one", "missing"),
            ("n", 2, "one", "new"),
            ("n", 1, "one", "missing"),
        ]
        assert overall_gate(rows) == gate


def test_a_device_that_head_never_uses_misses_nothing(bench, submit):
    sweep = submit([{"name": "m", "devices": ["*"]}], [{"name": "m"}])
    answer(bench, timed)
    assert seen(bench, sweep) == {("m", "one"): ("same", "pass"), ("m", "two"): ("base only", None)}


def test_a_gate_that_saw_nothing_cannot_tell(bench, submit):
    sweep = submit([{"name": "m"}], [{"name": "m"}], metric="peak_gpu_memory_mb")
    answer(bench, timed)
    rows = client_of(bench).ab_verdicts(sweep)
    assert (rows[0].verdict, overall_gate(rows)) == ("skipped", "unsure")
    assert ElementTree.fromstring(junit_xml(rows)).get("errors") == "1"


def test_every_device_counts_towards_the_proof_that_a_change_needs(submit):
    suite = [{"name": "m", "devices": ["*"], "threads": [1, 2, 3]}]
    with pytest.raises(InputError, match="6 cases"):
        submit(suite, suite, max_pairs=8)


@pytest.mark.parametrize(("lost", "word"), [("", "missing"), ("BM_old ERROR OCCURRED: 'no'\n", "failed")])
def test_each_benchmark_that_a_command_prints_has_its_verdict(bench, submit, lost, word):
    suite = [{"command": "micro"}]
    sweep = submit(suite, suite)

    def output(side, more="", **times):
        lines = "".join(f"BM_{name}  {us} us  {us} us  100\n" for name, us in times.items())
        stdout = f"Benchmark  Time  CPU  Iterations\n{'-' * 40}\n{lines}{more}"
        plain = {"stderr": "", "program_sha256": None, "device_kind": "android", "cooldown_s": 0}
        return {"side": side, "stdout": stdout, **plain}

    pair = [output("A", add=10, mul=20, old=5), output("B", lost, new=1, mul=30, add=10)]
    answer(bench, lambda _: {"status": "succeeded", "outputs": pair * 12})
    assert {name: found[0] for (name, _), found in seen(bench, sweep).items()} == {
        "BM_add": "same",
        "BM_mul": "slower",
        "BM_old": word,
        "BM_new": "new",
    }
    assert client_of(bench).results() == []


def test_a_larger_suite_needs_more_proof_of_a_change():
    for cases, fewest in ((None, 7), (50, 14)):
        pairing = Pairing(cases=cases)
        verdicts = [Pairs([1] * count, [2] * count, pairing, MS).verdict for count in (fewest - 1, fewest)]
        assert (fewest_pairs(pairing), verdicts) == (fewest, ["unsure", "slower"])


def test_pairs_go_where_the_gate_is_still_open():
    random, pairing = Random(4), Pairing(cases=50, gate_pct=15, margin_pct=1, extra_pairs=60)

    def spent(ratio):
        def run(side):
            return exp(random.gauss(0, 0.03)) * ratio ** (side == "B")

        return sum(1 for _ in shuffled_pairs(run, pairing, MS, random))

    assert spent(1) < 60 < spent(1.15) <= 120


def test_where_both_sides_break_it_is_the_heads_failure():
    def run(side):
        raise JobFault(side)

    for seed in range(6):
        with pytest.raises(JobFault, match="B"):
            list(shuffled_pairs(run, Pairing(), MS, Random(seed)))


def test_names_stay_text_in_a_comment_and_in_junit(capsys):
    shared = {"gate_pct": 5, "job": "s.1", "device": "one"}
    rows = [
        PairedVerdict(name="fine", verdict="same", ratio=1, pairs=9, gate="pass", **shared),
        PairedVerdict(name=HOSTILE, verdict="slower", ratio=2, pairs=9, gate="fail", **shared),
        PairedVerdict(name="a", verdict="incomparable", note="\x1b[1m\uffff]]>", gate="unsure", **shared),
    ]
    cases = ElementTree.fromstring(junit_xml(rows)).iter("testcase")
    kinds = {case.get("name"): case[0].tag for case in cases}
    assert kinds == {"fine": "system-out", HOSTILE: "failure", "a": "error"}
    print_suite(rows, Format.MARKDOWN)
    table = [line for line in capsys.readouterr().out.splitlines() if line.startswith("| ")]
    assert table[1].startswith(r"| \<img src=x\>\|\*\&") and "FAILS" in table[1]


def test_pythons_values_are_read_as_a_sweep_files(tmp_path):
    (tmp_path / "m.onnx").touch()
    keys = {"threads": [1, 4], "shape": "1x3", "labels": {"pr": "1,2"}, "profile": True}
    (placed,) = paired_request(*read_call(tmp_path / "m.onnx", keys), Pairing()).cases
    assert (placed.case.threads, placed.case.against.threads, placed.labels) == (1, 4, {"pr": "1,2"})
    assert placed.case.profile
    with pytest.raises(InputError, match="threads"):
        read_call("m.onnx", {"thread": 1})
