"""Reads an agent's profile: a plain list, or the file that ONNX Runtime's profiler writes."""

import re
from collections import defaultdict
from statistics import median
from typing import TypeVar

from pydantic import NonNegativeFloat, TypeAdapter, ValidationError

from benchfleet_contract.base import Message
from benchfleet_contract.profiles import MAX_PROFILE_ROWS, OperatorTime
from benchfleet_worker.faults import JobFault

_NODE_SUFFIX = "_kernel_time"
_MAX_NAME_CHARS = 300
# The profiler's clock stops when these have queued a node's work. The wait lands on a later node, or on none.
_QUEUEING = ("CUDA", "Tensorrt", "NvTensorRT", "WebGpu")

T = TypeVar("T")
Node = tuple[str, str, str]
"""Its name, type and provider."""


class _Details(Message):
    op_name: str = ""
    provider: str = ""


class _Event(Message):
    cat: str
    name: str
    ts: int
    dur: int
    """Both in microseconds."""
    args: _Details = _Details()


def operator_times(trace: bytes) -> list[OperatorTime]:
    """From ONNX Runtime's file."""
    return _medians(_runs(_parsed(trace, list[_Event]))[1:])


def listed_times(trace: bytes) -> list[OperatorTime]:
    """From a list of runs, each of which lists `[name, op_type, provider, ms]`."""
    runs: list[dict[Node, float]] = []
    for rows in _parsed(trace, list[list[tuple[str, str, str, NonNegativeFloat]]])[1:]:
        runs.append(defaultdict(float))
        for name, op_type, provider, ms in rows:
            runs[-1][name, op_type, provider] += ms
    return _medians(runs)


def _parsed(trace: bytes, kind: type[T]) -> T:
    try:
        return TypeAdapter(kind).validate_json(trace)
    except ValidationError as error:
        raise JobFault(f"the runtime's profile can't be read ({error.errors()[0]['msg']})") from error


def _medians(runs: list[dict[Node, float]]) -> list[OperatorTime]:
    """Of each node over the runs after the first, slowest first."""
    nodes = dict.fromkeys(node for run in runs for node in run)
    if not nodes:
        raise JobFault("the runtime recorded no operator after the first run, as when it replays a graph")
    times = []
    for node in nodes:
        name, op_type, provider = (re.sub(r"[\x00-\x1f\x7f]", " ", part)[:_MAX_NAME_CHARS] for part in node)
        ms = None if provider.startswith(_QUEUEING) else median(run.get(node, 0) for run in runs)
        times.append(OperatorTime(name=name, op_type=op_type, provider=provider, ms=ms))
    return sorted(times, key=lambda operator: -(operator.ms or 0))[:MAX_PROFILE_ROWS]


def _runs(events: list[_Event]) -> list[dict[Node, float]]:
    """An event is written when it ends, so a run follows its nodes, and a Loop or an If those of its body."""
    runs: list[dict[Node, float]] = []
    run: dict[Node, float] = defaultdict(float)
    outermost: list[_Event] = []
    for event in events:
        if event.cat == "Session" and event.name == "model_run":
            runs.append(run)
            run, outermost = defaultdict(float), []
        elif event.cat == "Node" and event.name.endswith(_NODE_SUFFIX):
            own_us = event.dur
            while outermost and outermost[-1].ts >= event.ts:
                own_us -= outermost.pop().dur
            outermost.append(event)
            node = (event.name.removesuffix(_NODE_SUFFIX), event.args.op_name, event.args.provider)
            run[node] += max(own_us, 0) / 1000
    return runs
