"""The window in which streams overlap, from made-up clocks."""

from threading import Barrier

import pytest

from benchfleet_agents.pipeline import Pipeline
from benchfleet_agents.runtimes.base import Workload
from benchfleet_agents.streams import Streams
from benchfleet_worker.attempts.agent import Block, Ran
from benchfleet_worker.attempts.streams import overlapped

MS = 10**6


def stream(began_ms, *runs_ms, cpu_share=1):
    starts = [(began_ms + sum(runs_ms[:at])) * MS for at in range(len(runs_ms))]
    runs = [ms * MS for ms in runs_ms]
    times = {"runs_ns": runs, "starts_ns": starts, "cpu_ns": int(cpu_share * sum(runs))}
    return Ran(began_ns=starts[0], ended_ns=starts[-1] + runs[-1], parts_ns={"all": runs}, **times)


def codes(window, streams=2, backend="cpu"):
    return [caveat.code for caveat in window.caveats(streams, backend)]


def test_the_rate_is_the_wall_clocks_and_counts_a_request_under_way_in_part():
    whole, window = overlapped(Block(5, 5), [stream(0, 10, 10, 10, 10), stream(0, 25, 25)])
    assert whole.runs_ns == whole.parts_ns["all"] == [ms * MS for ms in (10, 10, 25, 10, 10)]
    assert (window.requests_per_s, window.in_flight, window.requests) == (pytest.approx(100 + 40), 2, 6)
    assert codes(window) == []


def test_streams_that_ran_one_after_the_other_are_not_concurrent():
    _, window = overlapped(Block(4, 4), [stream(0, 10, 10), stream(20, 10, 10)])
    assert (window.requests_per_s, codes(window)) == (100, ["no_overlap"])


def test_waiting_for_a_lock_is_no_overlap_on_the_cpu_but_waiting_for_a_gpu_is():
    _, window = overlapped(Block(4, 4), [stream(0, 20, 20, cpu_share=0.5)] * 2)
    assert (codes(window), codes(window, backend="cuda")) == (["no_overlap"], [])
    _, window = overlapped(Block(8, 8), [stream(0, 20, 20, cpu_share=0.5)] * 4)
    assert codes(window, 4) == ["partial_overlap"]


def test_streams_as_threads_are_in_their_runs_together():
    together = Barrier(3, timeout=30)

    class Meeting:
        def describe(self):
            return {}

        def bind(self, inputs):
            return Workload(together.wait)

    first = Pipeline(lambda request: Meeting())
    streams = Streams(first, lambda: Pipeline(lambda request: Meeting()), 3, as_threads=True)
    for method, argument in (("load", {}), ("bind", [])):
        getattr(first, method)(argument)
        streams.in_turn(method, argument)
    assert [len(ran.runs_ns) for ran in streams.run({"min_runs": 1, "max_runs": 1})] == [1, 1, 1]
