import json

import pytest

from benchfleet_contract.profiles import MAX_PROFILE_ROWS
from benchfleet_worker.answers.traces import operator_times
from benchfleet_worker.faults import JobFault


def trace(*runs):
    """Each run lists (name, start, duration) in the order that the nodes ended."""
    events = []
    for run in runs:
        for name, ts, dur in run:
            args = {"op_name": "Op", "provider": "P"}
            events.append({"cat": "Node", "name": f"{name}_kernel_time", "ts": ts, "dur": dur, "args": args})
        events.append({"cat": "Session", "name": "model_run", "ts": 0, "dur": 0, "args": {}})
    return json.dumps(events).encode()


def times(*runs):
    return [(each.name, each.ms) for each in operator_times(trace(*runs))]


def test_the_first_run_and_a_stall_are_left_out():
    runs = [[("a\n", 0, 10), ("b", 10, slow)] for slow in (90_000, 2000, 50_000, 1000)]
    assert times(*runs) == [("b", 2.0), ("a ", 0.01)]


def test_a_loop_is_not_charged_for_its_body():
    run = [("before", 0, 50), ("body", 110, 300), ("body", 420, 400), ("loop", 100, 800)]
    assert times(run, run) == [("body", 0.7), ("loop", 0.1), ("before", 0.05)]


def test_only_the_slowest_rows_are_kept():
    run = [(f"n{index}", index * 10_000, index) for index in range(MAX_PROFILE_ROWS + 5)]
    found = times([], run)
    assert (len(found), found[-1][0]) == (MAX_PROFILE_ROWS, "n5")


@pytest.mark.parametrize("bad", [b"", b"[{", trace([("a", 0, 1)], [])])
def test_a_trace_with_nothing_to_use_is_a_fault(bad):
    with pytest.raises(JobFault):
        operator_times(bad)
