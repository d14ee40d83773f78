"""A language model's results lead with their rates, wherever no metric is asked for."""

import pytest

from benchfleet.analysis.comparison.ranking import rank
from benchfleet.analysis.comparison.sides import compare
from benchfleet.analysis.networks import in_races
from benchfleet.cli import chart, columns, comparison_tables
from benchfleet.cli.options import Format
from benchfleet.cli.output import print_rows
from benchfleet.sweeps.pairs import paired_request, read_pairing
from benchfleet.web.charts import scaling_curves
from benchfleet.web.result_charts import charts_of
from benchfleet.web.speed_table import speed_tables
from benchfleet_contract.analysis.sustained import burst_and_steady
from benchfleet_contract.conditions import Conditions, RunConditions
from benchfleet_contract.metrics import BUILT_IN, DECODE_RATE, PREFILL_RATE, TTFT
from benchfleet_contract.results import Measurement, Result
from tests.queries.made import result
from tests.support.bench_client import client_of
from tests.support.nights import store_nights


def rates(decode, prefill=500):
    values = {DECODE_RATE: decode, PREFILL_RATE: prefill, TTFT: prefill and 64_000 / prefill}
    return {name: BUILT_IN[name].of(value) for name, value in values.items() if value}


def model(decode, prefill=500, **fields):
    return result(100, "lm", metrics=rates(decode, prefill), **fields)


@pytest.mark.parametrize(
    ("decode", "prefill", "gates"),
    [(30, 500, ["fail", "pass"]), (40, 400, ["pass", "fail"]), (50, 600, ["pass", "pass"])],
)
def test_a_gate_trips_on_either_rate_when_it_falls(decode, prefill, gates, capsys):
    main, pr = ({"labels": {"branch": branch}} for branch in ("main", "pr"))
    rows = compare([model(40, **main), result(**main)], [model(decode, prefill, **pr), result(**pr)])
    rows = [row.gated(5) for row in rows]
    assert [row.metric for row in rows] == [DECODE_RATE, PREFILL_RATE, "median_ms"]
    assert [row.gate for row in rows] == [*gates, "pass"]
    comparison_tables.print_comparison(rows, "main", "pr", 5, Format.TABLE)
    printed = capsys.readouterr().out
    assert PREFILL_RATE in printed
    assert "base ms" not in printed
    assert "base tokens/s" not in printed


def test_a_prompts_rate_is_never_set_against_a_decodings():
    (row,) = compare([model(None, params={"new_tokens": 0})], [model(40, None, params={"new_tokens": 8})])
    assert (row.verdict, row.ratio) == ("incomparable", None)


@pytest.mark.parametrize(
    ("asked", "new_tokens", "metric"),
    [(None, "8", DECODE_RATE), (None, "0", PREFILL_RATE), (TTFT, "8", TTFT), ("median_ms", "8", "median_ms")],
)
def test_ab_decides_on_the_leading_rate_unless_asked(asked, new_tokens, metric, tmp_path):
    (tmp_path / "genai_config.json").write_text("{}")
    options = {"threads": ["1,2"], "new_tokens": [new_tokens]}
    (placed,) = paired_request([str(tmp_path)], options, read_pairing(None, None, None, 5, asked)).cases
    assert placed.case.pairing.metric == metric


def test_each_rate_has_its_own_winner():
    rows = rank([model(40, 500, device="host"), model(20, 900, device="phone")], ["device"])
    assert [(row.metric, row.device) for row in rows if row.winner] == [
        (DECODE_RATE, "host"),
        (PREFILL_RATE, "phone"),
    ]


@pytest.mark.parametrize("by", [["runtime"], ["runtime", "device"]])
def test_a_file_and_a_folder_are_ranked_under_their_own_names(by):
    def measured(name, runtime, decode, new_tokens=8, **options):
        params = {"new_tokens": new_tokens, **options}
        return result(100, name, metrics=rates(decode, 0), runtime=runtime, params=params, model_sha256=name)

    found = [
        measured("q4", "llamacpp", 50, flash_attn=True),
        measured("q8", "llamacpp", 25),
        measured("int4", "genai", 40),
        measured("int4", "genai", 90, new_tokens=1),
    ]
    assert len(in_races(found)) == 4 and not in_races(found[:2])
    rows = [row for row in rank(found, by) if row.case["new_tokens"] == 8]
    assert {row.variant["name"]: row.ratio for row in rows} == {"q4": 1, "q8": 0.5, "int4": 0.8}


def test_tables_put_the_rates_before_the_time(capsys):
    found = [model(40, device="host"), model(20), result(4, device="host"), result(2)]
    print_rows(Result, found, columns.of_results(found), Format.TABLE)
    header = capsys.readouterr().out.splitlines()[0]
    assert header.index("decode") < header.index("prefill") < header.index("ttft") < header.index("median")
    best = [table.works[0].ranked[0] for table in speed_tables(found)]
    assert [(each.statistic, each.device) for each in best] == [(DECODE_RATE, "host"), ("median_ms", "phone")]


def test_a_sweep_over_depth_draws_each_rate(capsys):
    found = [model(rate, params={"context_depth": depth}) for depth, rate in [(512, 20), (0, 40)]]
    (_, decode), (label, _) = scaling_curves(found)
    assert (decode["data"][0]["x"], decode["data"][0]["y"]) == ([0, 512], [40, 20])
    assert PREFILL_RATE in label
    chart.print_depth_curves(found)
    assert [line.count("█") for line in capsys.readouterr().out.splitlines()[-2:]] == [40, 20]


def test_a_slower_decoding_is_one_alert_which_the_times_threshold_governs(bench):
    for decode in [40, 40.1, 39.9, 40.2, 39.8, 40, 30, 30.1, 29.9, 30]:
        store_nights(bench, [128 + 16_000 / decode], metrics=rates(decode))
    client = client_of(bench)
    assert [(each.metric, each.worse) for each in client.alerts()] == [(DECODE_RATE, True)]
    client.set_alert_threshold("m", 50)
    assert client.alerts() == []


def test_a_sustained_result_plots_its_whole_run_beside_the_temperature():
    conditions = RunConditions(
        before=Conditions(temperature_c=30),
        during=[Conditions(elapsed_s=65, temperature_c=70, throttled=True)],
        after=Conditions(elapsed_s=125, temperature_c=72),
    )
    samples = [500] * 120 + [1000] * 60
    run = Measurement(
        backend="cpu", runtime_version=None, samples_ms=samples, cooldown_s=0, conditions=conditions
    )
    _, steady = burst_and_steady(run, 120, {DECODE_RATE: [20_000 / ms for ms in samples]})
    ((_, figure),) = charts_of(model(20, conditions=steady.conditions))
    rate, heat = figure["data"]
    assert {(x < 65, y) for x, y in zip(rate["x"], rate["y"], strict=True)} == {(True, 40), (False, 20)}
    assert (heat["x"], heat["y"], heat["yaxis"]) == ([0, 65, 125], [30, 70, 72], "y2")
