from benchfleet.analysis.operator_changes import moved_most
from benchfleet_contract.profiles import OperatorTime


def profile(*nodes):
    return [OperatorTime(name=name, op_type=op_type, provider="CPU", ms=ms) for name, op_type, ms in nodes]


def test_nodes_match_by_name_and_then_by_type():
    before = profile(("c1", "Conv", 1), ("c2", "Conv", 9), ("a", "Add", 1), ("b", "Add", 1), ("r", "Relu", 1))
    after = profile(
        *[("c1", "Conv", 4), ("c2", "Conv", 9.01), ("c3", "Conv", 5)],
        *[("x", "Add", 2), ("y", "Add", 2), ("r", "Erf", 1)],
    )
    assert list(map(str, moved_most(before, after))) == [
        "Conv c3 (new, +5 ms)",
        "Conv c1 (+3 ms)",
        "Add nodes (+2 ms)",
        "Erf r (new, +1 ms)",
    ]
    assert list(map(str, moved_most(before, after, slower=False))) == ["Relu r (gone, -1 ms)"]
    assert moved_most(before, before) == []
