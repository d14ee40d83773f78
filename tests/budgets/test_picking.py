import pytest

from benchfleet.analysis.budgets import check, middle_check
from benchfleet.analysis.picks import contests, pareto_front
from benchfleet_contract.metrics import BUILT_IN, KnownMetric, Metric
from tests.queries.made import result


def known(name):
    return KnownMetric(name=name, **dict(BUILT_IN[name]))


def ran(name, ms, *, shape=(1, 128), suspect=None, environment=None, fields=None, params=None, **values):
    metrics = {
        key: BUILT_IN.get(key, Metric()).of(value) for key, value in (values | {"median_ms": ms}).items()
    }
    made = {
        "metrics": metrics,
        "params": params or {},
        "min_ms": ms * 0.9,
        "p90_ms": ms * 1.01,
        "model_sha256": name,
        "environment": ({"shapes": {"x": list(shape)}} if shape else {}) | (environment or {}),
        "validity": "suspect" if suspect else "valid",
        "caveats": [{"code": suspect, "message": ""}] if suspect else [],
    }
    return result(ms, name, **made | (fields or {}))


def scored_against(sha256):
    texts = dict.fromkeys(
        ("reference", "reference_sha256", "reference_runtime", "inputs", "inputs_sha256"), sha256
    )
    return {"environment": {"accuracy": texts | {"examples": 1, "generated": [], "outputs": {}}}}


def picks(results, *budgets, **how):
    return [each.pick for each in contests(results, budgets, **how)]


def names(results, *budgets, **how):
    return [each.name for each in picks(results, *budgets, **how)]


VARIANTS = [
    ran("fp32", 10, cosine=1, model_size_mb=80),
    ran("fp16", 8, cosine=0.9999, model_size_mb=40),
    ran("int8", 4, cosine=0.98, model_size_mb=22),
    ran("q4", 9, cosine=0.9, model_size_mb=12),
]


@pytest.mark.parametrize(
    ("suspect", "budget", "gate"),
    [
        (None, "median_ms<=10", "pass"),
        (None, "median_ms<10", "fail"),
        (None, "energy_mj<=1000", "unsure"),
        ("noisy", "median_ms<=1000", "unsure"),
        ("noisy", "median_ms<=9.5", "unsure"),
        ("noisy", "median_ms<=5", "fail"),
        ("noisy", "cosine>=0.9", "pass"),
        ("noisy", "cosine>=0.99", "fail"),
        ("noisy", "model_size_mb<=22", "pass"),
        ("spent_input", "cosine>=0.9", "unsure"),
    ],
)
def test_what_passes_a_budget(suspect, budget, gate):
    assert check(ran("m", 10, suspect=suspect, cosine=0.98, model_size_mb=22), budget).gate == gate


def test_repeats_are_judged_by_their_middle_run():
    assert middle_check([ran("m", ms) for ms in (50, 9, 8)], "median_ms<=10").value == 9
    assert middle_check([ran("m", ms) for ms in (50, 9)], "median_ms<=10").gate == "fail"


def test_the_pick_changes_as_the_accuracy_budget_tightens():
    assert [names(VARIANTS, f"cosine>={least}") for least in (0.9, 0.99, 1)] == [["int8"], ["fp16"], ["fp32"]]
    assert names(VARIANTS, metric=known("model_size_mb")) == ["q4"]
    front = pareto_front(VARIANTS, known("median_ms"), known("cosine"))
    assert [each.name for each in front] == ["int8", "fp16", "fp32"]


def test_where_nothing_fits_the_budget_and_the_nearest_are_named():
    (none,) = picks(VARIANTS, "median_ms<=3", "model_size_mb<=100")
    assert (none.result, none.gate, none.nearest) == (None, "fail", VARIANTS[2].id)
    assert "median_ms<=3" in none.summary and "model_size_mb" not in none.summary
    (none,) = picks(VARIANTS, "median_ms<=5", "cosine>=0.99")
    assert "median_ms<=5 and cosine>=0.99" in none.summary
    assert picks(VARIANTS, "energy_mj<=5")[0].gate == "unsure"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({}, {"shape": (8, 128)}),
        ({}, {"shape": (128, 1)}),
        ({}, {"params": {"concurrency": 4}}),
        ({"params": {"stages": "enc,dec*10"}}, {"params": {"stages": "enc,dec*40"}}),
        ({}, {"environment": {"inputs_sha256": "a"}}),
        ({}, {"fields": {"device": "other"}}),
        ({"params": {"sustained_phase": "burst"}}, {"params": {"sustained_phase": "steady"}}),
        (scored_against("a"), scored_against("b")),
        [{"shape": None, "params": {"meshes": n}, "fields": {"runtime": "python"}} for n in (2, 9)],
        ({"params": {"prompt_tokens": 2}}, {"params": {"prompt_tokens": 9}}),
    ],
)
def test_other_work_is_picked_from_apart(one, other):
    assert names([ran("a", 1, **one), ran("b", 2, **other)]) == ["a", "b"]


def test_pipelines_that_pass_on_other_widths_are_picked_among():
    def pipeline(name, ms, frames, width):
        shapes = {"enc.audio": [1, frames], "dec.hidden": [1, width]}
        stages = {"enc": {"fed": {}}, "dec": {"fed": {"hidden": "enc.hidden"}}}
        return ran(name, ms, shape=None, environment={"shapes": shapes, "stages": stages})

    assert names([pipeline("base", 2, 80, 512), pipeline("tiny", 1, 80, 384)]) == ["tiny"]
    assert names([pipeline("long", 2, 80, 384), pipeline("short", 1, 40, 384)]) == ["long", "short"]


def test_settings_and_variants_are_picked_among():
    assert names([ran("a", 2, params={"threads": 1}), ran("b", 1, params={"bits": 8, "batch_size": 1})]) == [
        "b"
    ]
    beams = [ran(f"b{n}", n, shape=None, params={"beam": n}, wer=10 / n) for n in (1, 2, 4)]
    assert names(beams, "wer<=5") == ["b2"]
    batches = [ran(f"b{n}", 1 / n, shape=(n, 9), params={"batch_size": n}) for n in (1, 8)]
    assert names(batches, across=["batch_size"]) == ["b8"]


def test_energy_is_ranked_within_a_meter():
    runs = [ran(name, 1, energy_mj=1, environment={"energy_source": name}) for name in ("rapl", "nvml")]
    assert names(runs, metric=known("energy_mj")) == ["rapl", "nvml"]
    assert len(picks(runs)) == 1


def test_language_models_are_picked_by_their_rate():
    assert names([ran("a", 1, decode_tokens_per_s=10), ran("b", 2, decode_tokens_per_s=20)]) == ["b"]


def test_excluded_and_emulated_results_are_passed_over():
    runs = [ran("a", 1, fields={"excluded": True}), ran("b", 1, params={"software_gpu": True}), ran("c", 9)]
    assert names(runs) == ["c"]


def test_a_suspect_run_needs_a_clear_lead_and_meets_no_budget_on_time():
    assert names([ran("a", 9.9, suspect="noisy"), ran("b", 10)]) == ["b"]
    assert names([ran("a", 10, suspect="busy"), ran("b", 9.9, suspect="busy", fields={"p90_ms": 30})]) == [
        "b"
    ]
    runs = [ran("a", 5, suspect="noisy"), ran("b", 10)]
    assert names(runs) == ["a"] and "noisy" in picks(runs)[0].summary
    assert names(runs, "median_ms<=20") == ["b"]


def test_a_runner_up_within_the_noise_is_a_tie():
    assert [picks([ran("a", 10), ran("b", ms)])[0].tied for ms in (10.1, 12)] == [True, False]


def test_noise_makes_no_tie_with_a_far_slower_case():
    (pick,) = picks([ran("a", 10, suspect="noisy", fields={"p90_ms": 55}), ran("b", 40)])
    assert (pick.name, pick.tied) == ("a", False) and "p90_ms is 55" in pick.summary
    (pick,) = picks([ran("a", 10), ran("b", 40, fields={"p90_ms": 200})])
    assert not pick.tied and "p90_ms" not in pick.summary
    assert picks([ran("a", 10, fields={"p90_ms": 55}), ran("b", 11)])[0].tied
