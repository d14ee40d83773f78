"""The worker's side of the agent protocol (docs/design/agents.md)."""

import json
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Annotated, Self, TypeVar

from pydantic import Base64Bytes, Field, JsonValue, ValidationError, model_validator

from benchfleet_contract.base import Message, Text
from benchfleet_contract.limits import MAX_LOG_CHARS, MAX_SAMPLES
from benchfleet_contract.results import MAX_PARTS, Caveat, Milliseconds, PartName, ReferenceReadings
from benchfleet_worker.faults import JobFault, LabFault, Stopped
from benchfleet_worker.transports.base import Process

_POLL_S = 0.1
_GRACE_S, _LONGEST_ALARM_S = 3, 10**8


class Quantization(Message):
    """An integer `q` stands for `scale * (q - zero_point)`."""

    scale: float = Field(gt=0)
    zero_point: int


class InputSpec(Message):
    name: str
    dtype: str
    shape: tuple[int | str | None, ...] | None
    sequence: bool = False
    quantization: Quantization | None = None


class Loaded(Message):
    load_ms: Milliseconds | None = None
    open_ms: Milliseconds | None = None
    """In its place, where the first run does the rest of the loading."""
    dropped: bool = True
    """False if a cold start's agent made a copy of the files that stayed in the file cache."""
    runtime_version: Text | None = None
    nodes: int | None = None
    operators: set[str] | None = None
    """Those that are left once the runtime has optimised the graph."""
    cpu_fallback_nodes: int | None = None
    inputs: list[InputSpec] = []
    can_batch: bool | None = None
    """Whether a function's calls can follow each other with nothing between. None for a model."""
    environment: dict[str, JsonValue] = {}


@dataclass(frozen=True)
class Block:
    """Runs that last for both `min_runs` and `min_time_s`, and stop at `max_runs`."""

    min_runs: int
    max_runs: int = MAX_SAMPLES
    min_time_s: float = 0
    gap_s: float = 0
    batch: int = 0
    marked: bool = False
    reference_s: float = 0


ONE_RUN = Block(1, 1)
_Nanoseconds = Annotated[int, Field(ge=0, lt=2**63)]


class Ran(Message):
    """A block, by the device's monotonic clock."""

    began_ns: _Nanoseconds
    ended_ns: _Nanoseconds
    runs_ns: list[_Nanoseconds] = Field(min_length=1, max_length=MAX_SAMPLES)
    parts_ns: dict[PartName, list[Annotated[_Nanoseconds, Field(gt=0)]]] = Field({}, max_length=MAX_PARTS)
    """For a run of named parts, how long each took in each of `runs_ns`."""
    starts_ns: list[_Nanoseconds] = Field([], max_length=MAX_SAMPLES)
    """Only of one stream among several, like `cpu_ns`."""
    cpu_ns: _Nanoseconds = 0
    references: ReferenceReadings = []

    @model_validator(mode="after")
    def _parts_match_runs(self) -> Self:
        if any(len(times) != len(self.runs_ns) for times in self.parts_ns.values()):
            raise ValueError("each part needs a time for each run")
        return self


class Report(Message):
    peak_memory_mb: float | None = Field(None, ge=0)
    peak_gpu_memory_mb: float | None = Field(None, ge=0)
    returned: dict[str, JsonValue] | str = {}
    """A function's, for `read_values`."""
    caveats: list[Caveat] = []
    environment: dict[str, JsonValue] = {}


class Output(Message):
    name: str
    dtype: str | None = None
    """None if it wasn't asked for or is no tensor."""
    shape: tuple[int, ...] = ()
    data: Base64Bytes = b""
    quantization: Quantization | None = None


class _Outputs(Message):
    outputs: list[Output]


class _Evicted(Message):
    dropped: bool


class _Bound(Message):
    bind_ms: Milliseconds = 0


class _Profile(Message):
    trace: Base64Bytes


@dataclass(frozen=True)
class Marks:
    """Texts that an upstream program prints just before and just after its timed runs, each in one write."""

    began: str
    ended: str
    marked: bool = False
    """Tell the meters."""
    stop_after_s: float = 0
    """End it at the first `ended` that comes this long after `began`."""


class Exited(Message):
    status: int
    """Minus a signal's number, if one ended it."""
    output: list[tuple[int, Base64Bytes]]
    """Its writes to standard output and standard error, each with the nanoseconds since its start."""
    peak_memory_mb: float | None = Field(None, ge=0)

    @property
    def text(self) -> str:
        return b"".join(data for _, data in self.output).decode(errors="replace")

    def failure(self, name: str, reason: str = "") -> JobFault:
        """`reason` stands in for its last line."""
        reason = reason or self.text.strip().rpartition("\n")[2]
        if self.status < 0:
            return JobFault(f"{name} {_crashed(-self.status, 'running')} {reason[-500:]}".strip())
        return JobFault(f"{name} exited with status {self.status}: {reason[-500:] or 'it printed nothing'}")


class _Event(Message):
    event: str
    message: str = ""


@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: str
    shape: tuple[int, ...]
    data: bytes


Answer = TypeVar("Answer", bound=Message)


class Agent:
    """An agent process. The timeout is one budget for all the time spent waiting for its answers."""

    def __init__(
        self, launch: Callable[[], Process], timeout_s: float, stop: threading.Event, log: list[str]
    ) -> None:
        self._launch = launch
        self._timeout_s = self._left_s = timeout_s
        self._stop = stop
        self._log = log
        self._stray_output = self._advice = ""
        self.process = launch()
        self._settings: Mapping[str, object] = {}
        self._streams = 1
        self.last_load: Mapping[str, object] = {}
        self.last_bound: Sequence[Tensor] = ()
        self.meanwhile: Callable[[], None] | None = None
        """Called about ten times a second while it is silent."""
        self.on_event: dict[str, Callable[[], None]] = {}
        """What to call on the events `began` and `ended` of a marked block."""

    def evict(self, paths: Sequence[str]) -> bool:
        """Before anything else. Whether the files have left the device's file cache."""
        command = {"command": "evict", "paths": paths}
        return self._ask("dropping the file cache", command, "evicted", _Evicted).dropped

    @contextmanager
    def loading_with(self, settings: Mapping[str, object]) -> Iterator[None]:
        """Within it, these are added to whatever a runner loads, in place of any outer ones."""
        outer, self._settings = self._settings, settings
        yield
        self._settings = outer

    def load(self, settings: Mapping[str, object]) -> Loaded:
        chosen = {key: value for key, value in {**settings, **self._settings}.items() if value is not None}
        streams = chosen.get("streams")
        self.last_load, self._streams = settings, streams if isinstance(streams, int) else 1
        return self._ask("loading the model", {"command": "load", **chosen}, "loaded", Loaded)

    def bind(self, tensors: Sequence[Tensor], advice: str = "") -> float:
        """Returns its ms in a cold start. `advice` is added to the error of a model that fails on them."""
        self._advice, self.last_bound = advice, tensors
        inputs = [{"name": t.name, "dtype": t.dtype, "shape": t.shape, "bytes": len(t.data)} for t in tensors]
        command = {"command": "bind", "inputs": inputs}
        return self._ask("loading the inputs", command, "ready", _Bound, [t.data for t in tensors]).bind_ms

    def run(self, *blocks: Block) -> list[Ran]:
        """One after another, with no pause. Each has an answer for each stream."""
        command = {"command": "run", "blocks": [asdict(block) for block in blocks]}
        first = self._ask("measuring", command, "ran", Ran)
        return [
            first,
            *(self._answer("measuring", "ran", Ran) for _ in range(1, len(blocks) * self._streams)),
        ]

    def report(self, first_ms: float, usual_ms: float) -> Report:
        command = {"command": "report", "first_ms": first_ms, "usual_ms": usual_ms}
        return self._ask("measuring", command, "report", Report)

    def outputs(self, names: Sequence[str] | None, max_bytes: int, cut_to: int = 0) -> list[Output]:
        """Every output of one more run, with the data of those in `names`, or else of all."""
        command = {"command": "outputs", "names": names, "max_bytes": max_bytes, "cut_to": cut_to}
        return self._ask("fetching the outputs", command, "outputs", _Outputs).outputs

    def profile(self, max_bytes: int) -> bytes:
        command = {"command": "profile", "max_bytes": max_bytes}
        return self._ask("fetching the profile", command, "profile", _Profile).trace

    def execute(self, argv: Sequence[str], marks: Marks | None = None, **settings: object) -> Exited:
        chosen = {key: value for key, value in settings.items() if value is not None}
        command = {"command": "execute", "argv": argv, **chosen, **(asdict(marks) if marks else {})}
        # The agent holds the output until the end, so it must be the one to end a program that overruns.
        command["timeout_s"] = max(1, math.ceil(min(self._left_s, _LONGEST_ALARM_S)))
        self.allow(_GRACE_S)
        exited = self._ask("measuring", command, "exited", Exited)
        self.allow(-_GRACE_S)
        self._stray_output = (self._stray_output + exited.text)[-MAX_LOG_CHARS:]
        if exited.status == -signal.SIGALRM:
            raise self._timed_out("measuring")
        return exited

    def allow(self, seconds: float) -> None:
        """Add to the timeout, for time that the case didn't ask for."""
        self._left_s += seconds

    def has_time_for(self, seconds: float) -> bool:
        return seconds < self._left_s

    def renew_timeout(self) -> None:
        self._left_s = self._timeout_s

    def restart(self) -> None:
        self.close()
        self.process = self._launch()

    def close(self) -> None:
        self.process.kill()
        # One attempt may start thousands of agents.
        self._log[:] = ["".join([*self._log, self._stray_output, self.process.stderr()])[-MAX_LOG_CHARS:]]
        self._stray_output = ""

    def _ask(
        self,
        doing: str,
        command: Mapping[str, object],
        expected: str,
        answer: type[Answer],
        payloads: Sequence[bytes] = (),
    ) -> Answer:
        with self._sending([json.dumps(command).encode() + b"\n", *payloads]) as link_faults:
            return self._answer(doing, expected, answer, link_faults)

    def _answer(
        self, doing: str, expected: str, answer: type[Answer], link_faults: Sequence[LabFault] = ()
    ) -> Answer:
        deadline = time.monotonic() + self._left_s
        while True:
            if self._stop.is_set():
                raise Stopped
            if link_faults:
                raise link_faults[0]
            self._left_s = deadline - time.monotonic()
            if self._left_s <= 0:
                raise self._timed_out(doing)
            line = self.process.read_line(min(_POLL_S, self._left_s))
            if line is None and self.meanwhile:
                self.meanwhile()
            if line == b"":
                raise self._explain_end(doing)
            if line and self._is_answer(line, expected):
                self._left_s = deadline - time.monotonic()
                break
        try:
            return answer.model_validate_json(line)
        except ValidationError as error:
            raise LabFault(f"The agent's answer while {doing} makes no sense: {error}") from error

    @contextmanager
    def _sending(self, chunks: Sequence[bytes]) -> Iterator[list[LabFault]]:
        """Write on a thread, because a hung agent reads nothing and the deadline must still pass."""
        process = self.process
        faults: list[LabFault] = []

        def send() -> None:
            try:
                for chunk in chunks:
                    process.write(chunk)
            except LabFault as fault:
                faults.append(fault)

        sender = threading.Thread(target=send, name="agent-input", daemon=True)
        sender.start()
        yield faults
        sender.join(1)

    def _is_answer(self, line: bytes, expected: str) -> bool:
        text = line.decode(errors="replace")
        try:
            event = _Event.model_validate_json(text)
        except ValidationError:
            # A device's linker or shell may print before the agent has started.
            self._stray_output = (self._stray_output + text.rstrip() + "\n")[-MAX_LOG_CHARS:]
            return False
        if event.event == "error":
            advice = self._advice if event.message.startswith("the model failed to run") else ""
            raise JobFault(f"{event.message or 'The agent failed without saying why'}\n{advice}".strip())
        if event.event in self.on_event:
            self.on_event[event.event]()
        return event.event == expected

    def _timed_out(self, doing: str) -> JobFault:
        return JobFault(
            f"Timed out after {self._timeout_s:g} s while {doing}. "
            "If the model is merely slow, raise --timeout or lower --iterations or --min-time."
        )

    def _explain_end(self, doing: str) -> JobFault | LabFault:
        status = self.process.exit_status()
        if status is None:
            return LabFault(f"Lost the link to the device while {doing}")
        if status >= 0:
            last_words = self.process.stderr().strip().rpartition("\n")[2][-500:]
            return JobFault(f"The agent exited with status {status} while {doing}. {last_words}".strip())
        return JobFault(f"The runtime {_crashed(-status, doing)}")


def _crashed(number: int, doing: str) -> str:
    name = next((known.name for known in signal.Signals if known == number), f"signal {number}")
    hint = " The device may have run out of memory." if name == "SIGKILL" else ""
    return f"crashed with {name} while {doing}.{hint}"
