import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchfleet.analysis.comparison.ranking import rank
from benchfleet.analysis.comparison.sides import compare
from benchfleet.cli.comparison_tables import print_standings
from benchfleet.cli.options import Format
from benchfleet_contract.errors import InputError
from tests.queries.made import result

TIMES = st.lists(st.floats(10, 10.3), min_size=2, max_size=6)


def runs(*times, **fields):
    return [result(time, **fields) for time in times]


@pytest.mark.parametrize(("base", "head", "past"), [(2, 2, 0), (3, 8, 0), (6, 1, 0), (1, 1, 6), (1, 1, 18)])
def test_the_interval_holds_the_true_ratio_95_times_in_100(base, head, past):
    draw = random.Random(0)

    def simulated(count, level):
        return runs(*(level * draw.lognormvariate(0, 0.04) for _ in range(count)))

    rows = [compare(simulated(base, 10), simulated(head, 11), simulated(past, 10))[0] for _ in range(500)]
    assert 0.92 <= sum(row.low <= 1.1 <= row.high for row in rows) / len(rows) <= 0.99


@given(TIMES, TIMES)
def test_swapping_the_sides_inverts_the_answer(one, other):
    (there,), (back,) = compare(runs(*one), runs(*other)), compare(runs(*other), runs(*one))
    assert there.low <= there.ratio <= there.high
    assert (there.ratio * back.ratio, there.low * back.high) == pytest.approx((1, 1))


def test_samples_are_no_evidence_of_how_runs_vary():
    (row,) = compare(runs(10, samples_ms=[10.0] * 999), runs(11, samples_ms=[11.0] * 999))
    assert (row.low, row.verdict) == (None, "unsure")
    assert (row.gated(5).gate, row.gated(10).gate) == ("fail", "pass")


def test_noise_does_not_fail_the_gate_and_an_old_step_does_not_hide_a_regression():
    assert compare(runs(8, 10, 12), runs(9, 11, 14))[0].gated(5).gate == "unsure"
    (row,) = compare(runs(10), runs(11), runs(10, 10.1, 9.9, 10, 20, 20.2, 19.9, 20.1))
    assert row.interval_from == "history" and row.gated(5).gate == "fail"


def test_cases_pair_on_what_the_sides_share():
    def grid(time, **fields):
        return [result(time * n, params={"threads": n}, **fields) for n in (1, 4)]

    base = grid(10) + runs(1, name="gone")
    rows = compare(base, grid(5, device="gpu0", backend="cuda") + grid(2, device="gpu1", backend="cuda"))
    assert [row.ratio for row in rows] == [0.5, 0.2, 0.5, 0.2, None]
    assert rows[0].differs == {"device": ("phone", "gpu0"), "backend": ("cpu", "cuda")}
    assert (rows[-1].name, rows[-1].verdict) == ("gone", "base only")
    assert {row.verdict for row in compare(grid(1), grid(1, name="other"))} == {"base only", "head only"}
    assert len(compare(grid(1), grid(1, name="other"), named={"name"})) == 2


def test_only_like_is_set_against_like():
    base = runs(10, mean_ms=12.0, runtime_version="2") + runs(99, mean_ms=99.0, runtime_version="1")
    (row,) = compare(base, runs(None, mean_ms=24.0) + runs(None, mean_ms=90.0, validity="suspect"))
    assert (row.statistic, row.ratio, row.suspect) == ("mean_ms", 2, True)
    assert compare(runs(10), runs(None, min_ms=3.0))[0].verdict == "incomparable"
    assert compare(runs(0), runs(1))[0].ratio is None


def test_a_run_counts_for_the_narrower_side_only():
    tonight = runs(20)
    assert compare(tonight + runs(10, 10), tonight)[0].ratio == 2


def test_a_winner_at_each_size():
    made = [
        result(time, name, params={"size": size}, device=device, backend=backend)
        for name, factor in (("loop", 2), ("packed", 1))
        for size in (10, 2)
        for device, backend, time in (("phone", "cpu", size * factor), ("gpu0", "cuda", 5 * factor))
    ]
    winners = [
        (row.case["size"], *row.variant.values()) for row in rank(made, ["name", "device"]) if row.winner
    ]
    assert winners == [(2, "packed", "phone"), (10, "packed", "gpu0")]
    with pytest.raises(InputError, match="no 'sise'"):
        rank(made, ["sise"])


@pytest.mark.parametrize(
    ("params", "rows"),
    [
        ([{"inputs": "a.npz"}, {"inputs": "b.npz"}, {"inputs": "c.npz"}], 1),
        ([{"length": 128}, {"length": 128}, {}], 1),
        ([{"size": 10}, {"size": 10}, {"size": 20}], 2),
    ],
)
def test_what_goes_with_a_name_leaves_it_its_rivals(params, rows):
    made = [
        result(10 + place, name, params=own | {"threads": threads})
        for place, (name, own) in enumerate(zip("abc", params, strict=True))
        for threads in (1, 2)
    ]
    found = rank(made, ["name"])
    assert len({repr(row.case) for row in found}) == 2 * rows
    assert [(row.name, row.case["threads"]) for row in found if row.winner] == [("a", 1), ("a", 2)]
    ((key, value),) = params[0].items()
    assert (f"{key}={value}" in (found[0].note or "")) == (rows == 1)


def test_a_param_that_one_benchmark_sweeps_makes_columns_and_no_diagonal():
    made = [result(10 * beam, "decode", params={"beam": beam}) for beam in (1, 4)] + [result(20, "encode")]
    found = rank(made, ["name"])
    assert len({repr(row.case) for row in found}) == 1
    assert sorted((row.ratio, row.variant) for row in found) == [
        (1, {"name": "decode", "beam": 1}),
        (2, {"name": "encode"}),
        (4, {"name": "decode", "beam": 4}),
    ]


def test_names_that_differ_in_nothing_else_share_one_row(capsys):
    print_standings(rank([result(10, "small"), result(30, "large")], ["name"]), Format.TABLE)
    assert [line for line in capsys.readouterr().out.splitlines() if "10.00" in line and "30.00" in line]
