import pytest

from benchfleet.sweeps.repeating import repeat_command
from benchfleet.sweeps.request import build_request
from benchfleet_contract.budgets import Budget, listed_budgets
from benchfleet_contract.errors import InputError
from benchfleet_contract.metrics import Metric


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        (" p90_ms < = 20 ms ", "p90_ms<=20"),
        ("P90_MS<0.02s", "p90_ms<20"),
        ("median_ms≤250µs", "median_ms<=0.25"),
        ("cosine ≥ .99", "cosine>=0.99"),
        ("top1_agreement=>99.9%", "top1_agreement>=0.999"),
        ("peak_memory_mb<=1.5GB", "peak_memory_mb<=1536"),
        ("20ms >= p99_ms", "p99_ms<=20"),
        ("snr_db>-3dB", "snr_db>-3"),
        ("energy_mj<=1e-2 J", "energy_mj<=10"),
        ("decode_tokens_per_s>=30 tok/s", "decode_tokens_per_s>=30"),
        ("wer<=7%", "wer<=7 %"),
    ],
)
def test_a_budget_is_read_as_people_type_it(typed, read):
    assert str(Budget.read(typed)) == read == str(Budget.read(read))


@pytest.mark.parametrize(
    "limit", ["", "=20", "<=", "<=nan", "<=1e999", "<=1,500", "<=0,5", "<=20MB", "<=1.2.3", "<=2 0", "<1<2"]
)
def test_what_is_not_one_limit_is_refused(limit):
    with pytest.raises(ValueError, match="p90_ms"):
        [Budget.read(text) for text in listed_budgets([f"p90_ms{limit}"])]


def test_a_metric_without_a_unit_takes_the_one_in_its_name():
    assert Budget.read("wait_ms<=2s").converted(Metric()).limit == 2000


def test_a_score_is_not_taken_for_a_percentage():
    with pytest.raises(ValueError, match="top1_agreement"):
        Budget.read("top1_agreement>=99")


def test_budgets_are_no_axis_or_param_and_are_overridden_by_metric(tmp_path):
    (tmp_path / "m.onnx").touch()
    (file := tmp_path / "sweep.yaml").write_text(
        "model: m.onnx\nbudgets: [p90_ms<=20, cosine>=0.9]\nbenchmarks:\n"
        "- {name: a}\n- {name: b, budgets: {p90_ms: <= 1s}}\n- {name: c, budgets: []}\n"
    )

    def cases(**options):
        return [each.case for each in build_request(str(file), options).cases]

    assert [{*case.budgets} for case in cases()] == [
        {"p90_ms<=20", "cosine>=0.9"},
        {"p90_ms<=1000", "cosine>=0.9"},
        set(),
    ]
    first = cases(budgets=["cosine>0.5, load_ms<9"])[0]
    assert {*first.budgets} == {"p90_ms<=20", "cosine>0.5", "load_ms<9"}
    assert first.series_params() == {}
    assert "--budget 'load_ms<9'" in repeat_command(first, None)
    with pytest.raises(InputError, match="--budget"):
        cases(budgets=["p90_ms"])
