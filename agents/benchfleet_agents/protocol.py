"""The agent's side of the protocol in docs/design/agents.md."""

from __future__ import annotations

import base64
import gc
import json
import os
import queue
import sys
import threading
import time
import traceback
from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, NoReturn, cast

from benchfleet_agents.pipeline import Pipeline
from benchfleet_agents.runtimes import import_loader
from benchfleet_agents.runtimes.base import AgentError, Inspectable, Tensor, UsersCode
from benchfleet_agents.timing import Ran, peak_memory_mb, run_block

if TYPE_CHECKING:
    from benchfleet_agents.streams import Streams

PROGRAMS = "programs"
"""In place of a runtime, for an agent or a warm parent that imports none."""

_RUNS_PER_WRITE = 1024


class Link:
    """The worker's commands and our events, moved to descriptors that no library knows of."""

    def __init__(self) -> None:
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        self._commands: queue.SimpleQueue[dict[str, Any] | AgentError] = queue.SimpleQueue()
        threading.Thread(target=self._read_until_closed, daemon=True).start()

    def receive(self, *expected: str) -> dict[str, Any]:
        command = self._commands.get()
        if isinstance(command, AgentError):
            raise command
        if command["command"] == "evict":
            from benchfleet_agents.file_cache import evict

            self.send("evicted", dropped=all(list(map(evict, command["paths"]))))
            return self.receive(*expected)
        if command["command"] not in expected:
            raise AgentError(f"expected the command {' or '.join(expected)}, not {command['command']!r}")
        return command

    def send(self, event: str, **fields: Any) -> None:
        sys.stderr.flush()
        self._output.write(json.dumps({"event": event, **fields}).encode() + b"\n")
        self._output.flush()

    def send_block(self, ran: Ran) -> None:
        """In pieces, since a whole warm-up as JSON would add to the peak memory."""
        write = self._output.write

        def write_list(key: str, values: Sequence[int], before: bytes = b",") -> None:
            write(b"%b%b: [" % (before, json.dumps(key).encode()))
            for at in range(0, len(values), _RUNS_PER_WRITE):
                write(b"," * bool(at) + ",".join(map(str, values[at : at + _RUNS_PER_WRITE])).encode())
            write(b"]")

        write(b'{"event": "ran", "began_ns": %d, "ended_ns": %d' % (ran.began_ns, ran.ended_ns))
        write_list("runs_ns", ran.runs_ns)
        if ran.references:
            write(b', "references": %b' % json.dumps(ran.references).encode())
        if ran.starts_ns:
            write_list("starts_ns", ran.starts_ns, b', "cpu_ns": %d,' % ran.cpu_ns)
        write(b', "parts_ns": %b}\n' % json.dumps(ran.parts_ns).encode() if ran.parts_ns else b"}\n")
        self._output.flush()

    def _read_until_closed(self) -> None:
        try:
            for line in self._input:
                command = json.loads(line)
                if command["command"] == "bind":
                    command["inputs"] = [self._read_tensor(entry) for entry in command["inputs"]]
                self._commands.put(command)
        except (ValueError, KeyError, TypeError, MemoryError) as error:
            self._commands.put(AgentError(f"can't read the worker's command: {error!r}"))
        else:
            os._exit(0)

    def _read_tensor(self, entry: dict[str, Any]) -> Tensor:
        data = bytearray(entry["bytes"])
        if self._input.readinto(data) < len(data):
            os._exit(0)
        return Tensor(entry["name"], entry["dtype"], entry["shape"], data)


def run_agent(runtime: str) -> NoReturn:
    """Serve one measurement. Exits without running destructors, in which GPU drivers can hang."""
    link = Link()
    pipeline = None
    try:
        if runtime == PROGRAMS:
            _serve_programs(link)
        load = import_loader(runtime)
        request = link.receive("load")
        if request["runtime"] != runtime:
            raise AgentError(f"this agent runs {runtime}, not {request['runtime']}")
        if request.get("affinity"):
            _pin(request["affinity"])
        pipeline, streams = Pipeline(load), None
        if request.get("streams", 1) > 1:
            from benchfleet_agents.streams import Streams

            as_threads = request.get("backend") in ("cuda", "tensorrt")
            streams = Streams(pipeline, lambda: Pipeline(load), request["streams"], as_threads)
        while True:
            described = pipeline.load(request)
            if streams:
                streams.in_turn("load", request)
            link.send("loaded", **described)
            inputs, began = link.receive("bind")["inputs"], time.perf_counter()
            pipeline.bind(inputs)
            timed = {"bind_ms": (time.perf_counter() - began) * 1000} if request.get("cold") else {}
            if streams:
                streams.in_turn("bind", inputs)
            del inputs
            link.send("ready", **timed)
            request = _serve(pipeline, streams, request, link)
    except Exception as error:  # noqa: BLE001 - runtimes raise classes with no narrower common base
        traceback.print_exc(limit=None if type(error).__module__ == "builtins" else 0)
        link.send("error", message=pipeline.explain(error) if pipeline else str(error) or repr(error))
        os._exit(1)


def _serve(
    pipeline: Pipeline, streams: Streams | None, request: dict[str, Any], link: Link
) -> dict[str, Any]:
    """Until the input closes, or the next stage's `load` comes."""
    model = pipeline.model
    announced = [name for name in ("outputs", "profile") if request.get(name)]
    announced += ["bind"] * ("outputs" in announced) + ["load"] * ("stage" in request)
    inspected = cast(Inspectable, model)  # It may have just one of the two.
    watching = model.watching if isinstance(model, UsersCode) else nullcontext
    if not isinstance(model, UsersCode):
        gc.disable()
    while True:
        command = link.receive("run", "report", *announced)
        if command["command"] == "load":
            return command
        if command["command"] == "run":
            with watching():
                ran = [
                    each
                    for block in command["blocks"]
                    for each in _run_marked(pipeline, streams, block, link)
                ]
            while ran:
                link.send_block(ran.pop(0))
        elif command["command"] == "report":
            others_mb, peak_mb = streams.in_turn("own_memory_mb") if streams else [], peak_memory_mb()
            report = {"peak_memory_mb": peak_mb and peak_mb + sum(others_mb)}
            if isinstance(model, UsersCode):
                report |= model.report(command["first_ms"], command["usual_ms"])
            link.send("report", **report)
        elif command["command"] == "bind":
            pipeline.bind(command["inputs"])
            link.send("ready")
        elif not hasattr(model, command["command"]):
            raise AgentError(f"{request['runtime']} can't give its {command['command']}")
        elif command["command"] == "outputs":
            pipeline.before_outputs()
            link.send("outputs", outputs=_outputs(inspected, command))
        else:
            link.send("profile", trace=base64.b64encode(inspected.profile(command["max_bytes"])).decode())


def _outputs(model: Inspectable, command: dict[str, Any]) -> list[dict[str, Any]]:
    if not (cut_to := command.get("cut_to")):
        return model.outputs(command.get("names"), command["max_bytes"])
    outputs = model.outputs(command.get("names"), sys.maxsize)
    for each in (each for each in outputs if each.get("dtype", "string") != "string"):
        each["data"] = each["data"][: cut_to // 3 * 4]  # It is in base64.
    if sum(len(each.get("data", "")) for each in outputs) // 4 * 3 > command["max_bytes"]:
        raise AgentError(f"the outputs are larger than the limit of {command['max_bytes'] / 2**20:g} MB")
    return outputs


def _serve_programs(link: Link) -> NoReturn:
    from benchfleet_agents.execution import execute

    while True:
        command = link.receive("execute")
        if command.get("affinity"):
            _pin(command["affinity"])
        link.send("exited", **execute(command, link.send))


def _run_marked(pipeline: Pipeline, streams: Streams | None, block: dict[str, Any], link: Link) -> list[Ran]:
    if block.get("marked"):
        link.send("began")
    ran = streams.run(block) if streams else [run_block(pipeline.workload, block)]
    if block.get("marked"):
        link.send("ended")
    return ran


def _pin(cores: list[int]) -> None:
    """Threads that the runtime starts later inherit the choice."""
    if sys.platform != "linux":
        raise AgentError("choosing cores needs Linux")
    try:
        os.sched_setaffinity(0, cores)
    except OSError as error:
        raise AgentError(f"can't run on cores {cores}: {error.strerror}") from error
    if refused := set(cores) - os.sched_getaffinity(0):
        raise AgentError(f"can't run on cores {sorted(refused)}: they are offline or not allowed")
