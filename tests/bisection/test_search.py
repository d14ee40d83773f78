from random import Random

import pytest

from benchfleet.analysis.bisection import History, UnusableCommitError, find_commit
from benchfleet_contract.analysis.paired import Pairs
from benchfleet_contract.metrics import Metric
from benchfleet_contract.pairs import Pairing

LINE = History({str(n): [str(n - 1)] * (n > 0) for n in range(32, -1, -1)})
# Two branches are merged, and the second has merged the trunk into itself.
MERGED = History(
    {
        "bad": ["m2"],
        "m2": ["t2", "b3"],
        "b3": ["b2"],
        "b2": ["b1", "t1"],
        "b1": ["root"],
        "t2": ["m1"],
        "m1": ["t1", "a3"],
        "a3": ["a2"],
        "a2": ["a1"],
        "a1": ["good"],
        "t1": ["good"],
        "good": ["root"],
        "root": [],
    }
)


def search(changes, history=LINE, broken=(), lies=(), metric=None, base=100):
    """Each commit adds its change to its descendants. The comparisons numbered in `lies` are reversed."""
    good, bad = ("0", "32") if history is LINE else ("good", "bad")
    asked = []

    def value(commit):
        return base + sum(change for each, change in changes.items() if each in history.ancestors(commit))

    def compare(old, new, margin_pct, _round):
        for commit in {old, new} & {*broken}:
            raise UnusableCommitError(commit, "it doesn't build")
        asked.append((old, new))
        a, b = value(old), value(new)
        if len(asked) in lies:
            b = a if a != b else a + sum(changes.values())
        pairing = Pairing(metric="own", margin_pct=margin_pct)
        return Pairs([a] * 4, [b] * 4, pairing, metric or Metric()).weigh()

    return find_commit(history, good, bad, compare(good, bad, 3, 0), compare), asked


@pytest.mark.parametrize("change", [5, -20, 5000])
def test_every_commit_is_found_and_measured_afresh_against_its_parent(change):
    for culprit in range(1, 33):
        found, asked = search({str(culprit): change})
        assert found.candidates == [str(culprit)]
        assert found.verdict.ratio == pytest.approx(1 + change / 100)
        assert asked[-2:] == [(str(culprit - 1), str(culprit))] * 2
        assert len(asked) <= 12


@pytest.mark.parametrize(
    ("metric", "base", "change"),
    [(Metric(better="higher"), 60, -9), (Metric(unit="dB", better="higher"), -3, -2), (Metric(), 0, 4)],
)
def test_any_metric_is_followed(metric, base, change):
    assert search({"21": change}, metric=metric, base=base)[0].candidates == ["21"]


def test_one_false_verdict_anywhere_never_names_another_commit():
    for culprit in ("1", "11", "22", "32"):
        for lie in range(2, 13):
            assert search({culprit: 10}, lies=[lie])[0].candidates == [culprit]


def test_ends_that_differed_by_chance_give_nothing():
    ends = Pairs([100] * 4, [110] * 4, Pairing(metric="own"), Metric()).weigh()
    same = Pairs([100] * 4, [100] * 4, Pairing(metric="own"), Metric()).weigh()
    assert find_commit(LINE, "0", "32", ends, lambda *_: same) is None


def test_broken_commits_leave_just_the_candidates_that_they_hide():
    random = Random(0)
    for _ in range(60):
        broken, culprit = {*random.sample(range(1, 32), 12)}, random.randint(1, 32)
        before = max({*range(culprit)} - broken)
        after = min({*range(culprit, 33)} - broken)
        found, _ = search({str(culprit): 10}, broken=[*map(str, broken)])
        assert found.candidates == [str(n) for n in range(before + 1, after + 1)]


def test_of_two_slowdowns_the_larger_is_named_and_said_to_be_partial():
    for changes, larger in (({"5": 10, "25": 60}, "25"), ({"5": 60, "25": 10}, "5")):
        assert search(changes)[0].candidates == [larger]
    found, _ = search({"5": 20, "25": 24})
    assert found.candidates in (["5"], ["25"])
    assert found.is_partial


@pytest.mark.parametrize("culprit", ["4", "27"])
@pytest.mark.parametrize("blip", [80, -40])
def test_a_change_that_was_undone_is_not_blamed(culprit, blip):
    assert search({"14": blip, "19": -blip, culprit: 20})[0].candidates == [culprit]


def test_a_creep_names_no_single_commit():
    found, _ = search({str(n): 4 for n in range(1, 33)})
    assert len(found.candidates) > 2


@pytest.mark.parametrize("culprit", sorted(MERGED.between("good", "bad")))
def test_a_merged_branch_is_entered_and_a_merge_itself_can_be_the_cause(culprit):
    assert search({culprit: 10}, MERGED)[0].candidates == [culprit]


def test_a_merge_is_not_blamed_for_a_branch_that_could_not_be_seen():
    assert search({"a3": 10}, MERGED, broken=["a3"])[0].candidates == ["a3", "m1"]
    assert search({"a2": 10}, MERGED, broken=["a3", "t1", "m1"])[0].candidates == ["a2"]
