"""`compare --fail-above`: what a side's time is, and what the gate may pass."""

import json
from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchfleet.analysis.comparison.ranking import rank
from benchfleet.analysis.comparison.sides import compare
from benchfleet_contract.errors import InputError
from benchmarks.gate import gate as simulated_gate
from tests.queries.made import result, store
from tests.support.bench import case, device
from tests.support.engines import BOTH_ENGINES, database_url, engine  # noqa: F401

GATE = "compare branch=main branch=pr --fail-above 10%"


def branch(name, times, seed=0, **fields):
    """Oldest first, with half a percent of noise; given back newest first."""
    random, labels = Random(seed), {"branch": name} | fields.pop("labels", {})
    made = [
        result(time * random.gauss(1, 0.005), day=day, labels=labels, **fields)
        for day, time in enumerate(times)
    ]
    return made[::-1]


def judged(base, head, percent=10):
    (row,) = compare(branch("main", base), branch("pr", head, seed=1), named={"branch"})
    return row.gated(percent)


@pytest.mark.parametrize(
    ("base", "head", "gate", "ratio"),
    [
        ([30] * 14 + [10] * 6, [20] * 3, "fail", 2),
        ([20] * 18 + [10] * 2, [20] * 3, "fail", 2),
        ([10] * 5, [10] * 12 + [20] * 3, "fail", 2),
        ([10] * 5, [20] * 12 + [10] * 2, "pass", 1),
        ([10] * 12 + [20] * 3, [20] * 3, "pass", 1),
        ([10] * 11 + [5], [14], "fail", 1.4),
        ([10] * 11 + [5], [10], "pass", 1),
        ([10] * 11 + [30], [14], "fail", 1.4),
        ([10, 40, 10], [13], "fail", 1.3),
        ([10] * 5, [10, 25, 10, 10], "pass", 1),
        # A newest run that stands alone may be a spike or a step.
        ([10] * 5, [10] * 19 + [20], "unsure", 2),
        ([10] * 5, [20] * 19 + [10], "unsure", 2),
        ([10] * 5, [10] * 19 + [5], "pass", 1),
        ([10] * 5, [15] * 5 + [30], "fail", 3),
        ([10] * 11 + [14], [14] * 3, "unsure", 1.4),
        ([30] * 11 + [10], [20] * 3, "unsure", 2),
        ([10, 10], [15, 29], "unsure", 2.09),
    ],
)
def test_a_side_is_its_present_level(base, head, gate, ratio):
    row = judged(base, head)
    assert (row.gate, row.ratio) == (gate, pytest.approx(ratio, rel=0.02))
    assert (row.remedy is not None) == (gate == "unsure")


@given(st.integers(3, 19), st.floats(1.3, 50), st.booleans(), st.data())
def test_no_spike_moves_a_base(runs, size, upwards, data):
    times = [10] * runs
    times.insert(data.draw(st.integers(0, runs)), 10 * size if upwards else 10 / size)
    assert judged(times, [11] * 3, 5).base_ms == pytest.approx(10, rel=0.01)


@given(*[st.lists(st.floats(1e-6, 1e6), min_size=1, max_size=20)] * 2)
def test_any_times_give_a_ratio_within_its_interval(base, head):
    row = judged(base, head)
    assert row.ratio == pytest.approx(row.head_ms / row.base_ms)
    assert row.low is None or row.low <= row.ratio <= row.high


def test_simulated_histories():
    random = Random(7)
    assert Counter(simulated_gate(random, 1.1) for _ in range(300))["fail"] >= 295
    assert Counter(simulated_gate(random, 1) for _ in range(300))["pass"] >= 299


def test_a_base_that_is_rebuilt_for_every_run_still_has_a_level():
    nights = branch("main", [10] * 11 + [30])
    nights = [each.model_copy(update={"model_sha256": f"{n:x}" * 64}) for n, each in enumerate(nights)]
    (row,) = compare(nights, branch("pr", [14] * 3), named={"branch"})
    assert (row.gated(10).gate, row.base_runs) == ("fail", 11)


def test_suspect_runs_pass_nothing_and_an_older_push_does_not_speak_for_them():
    base, older = branch("main", [10] * 5), branch("pr", [10] * 3, labels={"commit": "a"})
    for commit, gate in (("a", "pass"), ("b", "unsure")):
        head = branch("pr", [10], labels={"commit": commit}, validity="suspect") + older
        assert compare(base, head)[0].gated(10).gate == gate
    assert compare(branch("main", [10], validity="suspect"), older)[0].gated(10).gate == "unsure"


def test_devices_are_compared_on_the_model_that_both_ran():
    old, new = {"model_sha256": "a" * 64}, {"model_sha256": "b" * 64}
    on_a = [result(48, device="a", **new), result(10, device="a", **old)]
    on_b = [result(10.1, device="b", **old)]
    for base, head in ((on_a, on_b), (on_b, on_a)):
        (row,) = compare(base, head, named={"device"})
        assert row.ratio == pytest.approx(1, abs=0.02) and "left out 1 with other model" in row.note
    assert [row.time_ms for row in rank(on_a + on_b, ["device"])] == [10, 10.1]

    (row,) = compare(on_a[:1], on_b, named={"device"})
    assert (row.verdict, row.ratio, row.gated(5).gate) == ("incomparable", None, "unsure")
    assert "aaaaaaaaaaaa" in row.note and "bbbbbbbbbbbb" in row.note
    assert not any(row.winner for row in rank(on_a[:1] + on_b, ["device"]))


def test_settings_are_compared_on_the_same_inputs_and_branches_on_their_own():
    def ran(time, tokens, **fields):
        return [result(time, environment={"shapes": {"ids": [1, tokens]}}, **fields)]

    one, four = ({"params": {"threads": threads}} for threads in (1, 4))
    assert compare(ran(8, 16, **one), ran(64, 256, **four) + ran(4, 16, **four))[0].ratio == 0.5
    (row,) = compare(ran(8, 16, labels={"branch": "main"}), ran(64, 256, labels={"branch": "pr"}))
    assert row.ratio == 8 and "changed: shapes" in row.note


@BOTH_ENGINES
def test_pinned_versions_pair_whatever_else_does(bench, command):
    for version, time in (("1.30", 10), ("1.32", 20)):
        pinned = result(time, "pinned", runtime_version=version, params={"runtime_version": version})
        store(bench, [pinned, result(time, "other", runtime_version=version)])
    rows = json.loads(command("compare runtime_version=1.30 runtime_version=1.32 --format json").stdout)
    assert [(row["name"], row["ratio"]) for row in rows] == [("other", 2), ("pinned", 2)]


@pytest.fixture
def push(bench):
    bench.beat(device("phone"), device("tablet"))

    def push(to, *names, failing=(), run=True, on="phone", labels=None, any=False, **settings):
        labels = {"branch": to} | (labels or {})
        sweep = bench.submit(*(case(n, devices=[on], any=any, labels=labels, **settings) for n in names))
        while run and (started := bench.start_all()):
            for each in started:
                if each["case"]["name"] in failing:
                    bench.step(each["attempt"], "finish", status="job_fault", error="out of memory")
                else:
                    bench.succeed(each, samples_ms=[10.0] * 5)
        return sweep

    return push


def verdicts(command, status, line=GATE):
    return {
        row["name"]: row["verdict"] for row in json.loads(command(f"{line} --format json", status).stdout)
    }


@pytest.mark.parametrize("any_device", [False, True])
@BOTH_ENGINES
def test_a_failed_job_fails_the_gate_until_its_case_runs_again(push, command, any_device):
    main = push("main", "encoder", "decoder", any=any_device)
    push("pr", "encoder", "decoder", any=any_device)
    broken = push("pr", "encoder", "decoder", failing=["decoder"], any=any_device)
    for line in (GATE, f"compare {main} {broken} --fail-above 10%"):
        assert verdicts(command, 3, line) == {"encoder": "unsure", "decoder": "failed"}
    table = command(f"{GATE} --allow-missing --format markdown", 3).stdout
    assert "out of memory" in table and f"benchfleet logs {broken}.2" in table
    command(f"{GATE} --name encoder", 0)
    push("pr", "decoder", any=any_device)
    command(GATE, 0)


def test_a_branch_with_nothing_but_failures_fails(push, command):
    push("main", "net")
    push("pr", "net", "new", failing=["net", "new"])
    assert verdicts(command, 3) == {"net": "failed", "new": "failed"}


@BOTH_ENGINES
def test_a_new_case_that_failed_is_forgotten_once_a_later_push_drops_it(push, command):
    push("main", "net")
    push("pr", "net", "trial", failing=["trial"], labels={"commit": "a"})
    push("pr", "net", labels={"commit": "a"})
    command(GATE, 3)
    push("pr", "net", labels={"commit": "b"})
    assert verdicts(command, 0) == {"net": "unsure"}


@BOTH_ENGINES
def test_an_unfinished_job_leaves_the_gate_unsure(bench, push, command):
    push("main", "net")
    push("pr", "net")
    sweep = push("pr", "net", run=False)
    assert f"benchfleet wait {sweep}" in command(GATE, 4).stdout
    bench.call("POST", f"/sweeps/{sweep}/cancel")
    assert verdicts(command, 4) == {"net": "unfinished"}


def test_a_job_that_no_device_took_counts_only_for_those_that_could_have(push, command):
    push("main", "net")
    push("pr", "net")
    push("pr", "net", run=False, on="tab*", any=True)
    assert verdicts(command, 0, f"{GATE} --device phone") == {"net": "unsure"}
    push("pr", "net", run=False, on="*", any=True)
    assert verdicts(command, 4, f"{GATE} --device phone") == {"net": "unfinished"}


def test_a_renamed_case_is_missing(push, command):
    push("main", "retired")
    push("main", "net", "kept")
    push("pr", "renamed", "kept")
    assert "--allow-missing" in command(GATE, 4).stdout
    command(f"{GATE} --allow-missing", 0)
    command(f"{GATE} --name '[kr]*'", 0)
    command(f"{GATE} --name '[nr]*'", 4)
    with pytest.raises(InputError, match="no case in common"):
        command("compare branch=main branch=pr --name '[nr]*'")


@pytest.mark.parametrize("commits", [({}, {}), ({"commit": "a"}, {"commit": "b"})])
def test_an_older_push_does_not_stand_in_for_a_renamed_case(push, command, commits):
    push("main", "net", "kept")
    push("pr", "net", "kept", labels=commits[0])
    push("pr", "kept", labels=commits[0])
    command(GATE, 0)
    push("pr", "renamed", "kept", labels=commits[1])
    assert verdicts(command, 4)["net"] == "base only"


def test_a_case_is_missing_only_on_a_device_that_head_used_or_with_other_parameters(push, command):
    push("main", "net", on="*", batch_size=8)
    push("pr", "net", batch_size=8)
    command(GATE, 0)
    push("smaller", "net", batch_size=1)
    command("compare branch=main branch=smaller --fail-above 10%", 4)


@BOTH_ENGINES
def test_a_push_under_any_label_drops_the_cases_that_it_lacks(push, command):
    push("main", "net", "kept")
    push("pr", "net", "kept", labels={"build": "1"})
    push("pr", "kept", labels={"build": "2"})
    assert verdicts(command, 4)["net"] == "base only"


def test_a_result_that_a_command_stops_printing_is_missing():
    def printed(to, sweep, *names):
        fields = {"runtime": "command", "params": {"command": "tool"}, "labels": {"branch": to}}
        return [result(10, name, sweep=sweep, **fields) for name in names]

    head = printed("pr", "c", "enc") + printed("pr", "b", "enc", "dec")
    rows = compare(printed("main", "a", "enc", "dec"), head, named={"branch"})
    assert {row.name: row.gated(5).gate for row in rows} == {"enc": "pass", "dec": "unsure"}


@pytest.mark.parametrize("older_push", [False, True])
@BOTH_ENGINES
def test_a_filter_on_what_only_results_have_does_not_hide_a_failure(bench, push, command, older_push):
    for to in ["main", *["pr"] * older_push]:
        push(to, "net", run=False, sustained=60)
        bench.run_all(sustained_phase="steady")
    push("pr", "net", "other", failing=["net", "other"], sustained=60)
    assert verdicts(command, 3, f"{GATE} --param sustained_phase=steady") == {"net": "failed"}


def test_an_older_push_does_not_stand_in_for_a_time_of_zero():
    head = branch("pr", [0], labels={"commit": "b"}) + branch("pr", [10], labels={"commit": "a"})
    assert compare(branch("main", [10] * 5), head)[0].gated(10).gate == "unsure"


@pytest.mark.parametrize(("older", "newer"), [(8, 12), (10, 20)])
def test_two_pushes_far_apart_are_not_averaged_into_a_pass(older, newer):
    head = branch("pr", [newer], labels={"commit": "b"}) + branch("pr", [older], labels={"commit": "a"})
    row = compare(branch("main", [10] * 2), head)[0].gated(5)
    assert (row.gate, row.ratio) == ("unsure", pytest.approx(newer / 10, rel=0.02))
