"""Runs a method in the user's build of executor_runner, and reads its log."""

import base64
import hashlib
import math
import re
import struct
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchfleet_agents.runtimes import base as agents
from benchfleet_agents.tensors import to_array
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.profiles import OperatorTime
from benchfleet_contract.runtimes.executorch import SPEC
from benchfleet_worker.answers.checker import Checker
from benchfleet_worker.attempts.agent import Agent, Exited, Loaded, Marks, Output
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.faults import JobFault
from benchfleet_worker.native.cache import cached_bundle
from benchfleet_worker.native.programs import own_bundle
from benchfleet_worker.native.qnn_libraries import library_paths, qnn_bundle
from benchfleet_worker.runtimes.base import Ready
from benchfleet_worker.runtimes.executorch.program import DTYPES, Argument, TensorSpec
from benchfleet_worker.runtimes.executorch.signature import Signature, read_signature, unreadable
from benchfleet_worker.runtimes.feeding import Feeder
from benchfleet_worker.runtimes.upstream import Round, Timed, UpstreamRunner
from benchfleet_worker.transports.base import Bundle

_NAME = "executor_runner"
_MOST_RUNS = 200_000  # Each prints a line, and an agent holds 32 MB.
_ITERATION = re.compile(r"\bIteration \d+ of \d+: (\d+\.\d+) ms")
_LOADED = re.compile(r"\bModel loaded in (\d+\.\d+) ms")
_THREADS = re.compile(r"\bResetting threadpool with num threads = (\d+)")
_ERROR = re.compile(r"^(?:[EF] \S+ executorch:\S+\] |ERROR: )(.+)", re.MULTILINE)
_OUTPUT = re.compile(r"^output: \S*-(\d+)\.bin\n([^.]*)\.", re.MULTILINE)
_PRINT_OUTPUTS = """
folder=$(mktemp -d 2>/dev/null || mktemp -d /data/local/tmp/outputs.XXXXXX) || exit
trap 'rm -rf "$folder"' EXIT && cd "$folder" && "$@" --output_file=o || exit
for file in o-*.bin; do echo "output: $file" && base64 <"$file" && echo . || exit; done
"""
_HOW_TO_BUILD = (
    "Build it from ExecuTorch 1.3 or later, with -DEXECUTORCH_ENABLE_LOGGING=ON "
    "and -DEXECUTORCH_PAL_DEFAULT=posix, without which Android's goes to logcat."
)


class ExecutorRunner(UpstreamRunner):
    warmup_runs = 5

    def __init__(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> None:
        assert case.runtime_library
        platform = device.transport.platform
        program = own_bundle(SPEC, case.runtime_library, bundles[case.runtime_library], platform, home)
        super().__init__(case, device, bundles, home, program, _NAME)
        self._program_at = len(self.bundles) - 1
        self._signature = signature = read_signature(case, bundles)
        self.feeder, self._home = Feeder(case, bundles, is_onnx=False), home
        self._ready, inputs = _inputs(signature, self.feeder) if signature else (Ready(Loaded()), [])
        self._input_count = len(inputs)
        # As the agents choose there. Left to itself, the runner counts all but the little cores.
        is_android = platform.system == "android"
        self._pool = self.threads or (len(device.cpu_frequencies_khz()) // 2 if is_android else None)
        self._folders: Sequence[str] = ()
        self.checker = (
            Checker(case.model_copy(update={"check": None}), bundles, self.outputs) if case.expect else None
        )
        self.bundles += [_input_bundle(inputs, home)] if inputs else []
        self._qnn_at = len(self.bundles) if case.backend_libraries else None
        if self._qnn_at:
            self.bundles.append(
                qnn_bundle(platform, home, [bundles[each] for each in case.backend_libraries])
            )
            self._ready.environment["backend_libraries_sha256"] = self.bundles[-1].key
        self.bundles += [bundles[case.weights]] if case.weights else []

    def take(self, agent: Agent, folders: Sequence[str], round: Round) -> Timed:
        if self.case.energy and round.runs > _MOST_RUNS:
            raise JobFault(f"A meter needs {round.runs:,} runs in a row, more than {_NAME}'s log can hold.")
        runs = round.warmup + min(round.runs, _MOST_RUNS)
        began = f"Iteration {round.warmup} of" if round.warmup else "Model loaded in"
        marks = Marks(began, "Model executed successfully", round.marked)
        self._folders = folders
        args = [*self._flags(), f"--num_executions={runs}"]
        exited = _succeeded(self.execute(agent, folders, args, marks, self._variables()))
        runs_ns = [int(float(ms) * 1e6 + 0.5) for ms in _ITERATION.findall(exited.text)]
        if len(runs_ns) != runs:
            raise JobFault(f"{_NAME} printed the times of {len(runs_ns)} of {runs} runs. {_HOW_TO_BUILD}")
        if self._signature is None:
            raise unreadable(self.case)
        load, pool = _LOADED.search(exited.text), _THREADS.search(exited.text)
        threads = (int(pool[1]) or None) if pool else None  # 0 leaves the pool as it is.
        if self.threads not in (None, threads):
            raise JobFault(f"This {_NAME} was built without a thread pool, so it can't apply --threads.")
        ready = replace(
            self._ready,
            loaded=self._ready.loaded.model_copy(update={"load_ms": float(load[1]) if load else None}),
            environment=self._ready.environment
            | {"threads": threads, "runner_sha256": self.bundles[self._program_at].key},
        )
        return Timed(ready, runs_ns[round.warmup :], exited.peak_memory_mb, warmup_ns=runs_ns[: round.warmup])

    def prepare_reference(self, agent: Agent, folders: Sequence[str]) -> None:
        raise JobFault("a .pte file has only one backend")

    def prepare_profile(self, agent: Agent, folders: Sequence[str]) -> Ready:
        raise JobFault(f"only ExecuTorch's wheel is profiled, and not {_NAME}")

    def operator_times(self, trace: bytes) -> list[OperatorTime]:
        return []

    def can_rebind(self, *, reshaped: bool) -> bool:
        return False

    def write_inputs(self) -> None:
        if self._signature and self._input_count:
            _, inputs = _inputs(self._signature, self.feeder)
            self.bundles[self._program_at + 1] = _input_bundle(inputs, self._home)

    def outputs(self, agent: Agent, folders: Sequence[str] = ()) -> list[Output]:
        """Of a run of its own. It writes only their memory, so the shapes are those of the file."""
        assert self._signature
        self._folders = folders or self._folders
        folder, specs = self._folders[self._program_at], self._signature.method.outputs
        argv = ["sh", "-c", _PRINT_OUTPUTS, "sh", f"{folder}/{_NAME}", *self._flags()]
        exited = _succeeded(agent.execute(argv, env=self._variables(), libraries=folder))
        written = {int(index): base64.b64decode(data) for index, data in _OUTPUT.findall(exited.text)}
        return [
            _output(name, spec, written.get(index, b"")) if spec else Output(name=name)
            for index, (name, spec) in enumerate(zip(self._signature.outputs, specs, strict=True))
        ]

    def _flags(self) -> list[str]:
        folders = self._folders
        flags = {
            "model_path": self.model_path(folders),
            "method_name": self._signature and self._signature.method.name,
            "data_path": self.case.weights and f"{folders[-1]}/{self.case.weights.entry}",
            "inputs": ",".join(f"{folders[self._program_at + 1]}/{at}" for at in range(self._input_count)),
            "cpu_threads": self._pool,
            "print_output": "none",
        }
        return [f"--{name}={value}" for name, value in flags.items() if value]

    def _variables(self) -> dict[str, str]:
        return library_paths(self._folders[self._qnn_at]) if self._qnn_at else {}


def _succeeded(exited: Exited) -> Exited:
    if not exited.status:
        return exited
    reason = "; ".join(line.strip() for line in _ERROR.findall(exited.text)[:3])
    is_unfit = "unknown command line flag" in reason or not exited.text
    raise JobFault(f"{exited.failure(_NAME, reason)}{f'. {_HOW_TO_BUILD}' * is_unfit}")


def _output(name: str, spec: TensorSpec, data: bytes) -> Output:
    kind = (
        np.dtype("uint16" if spec.dtype == "bfloat16" else spec.dtype)
        if spec.dtype in DTYPES.values()
        else None
    )
    if kind is None or len(data) != kind.itemsize * math.prod(spec.shape):
        raise JobFault(f"{_NAME} wrote {len(data)} bytes for {name}, a {spec.dtype}{list(spec.shape)}")
    values = np.frombuffer(data, kind).reshape([spec.shape[at] for at in spec.dim_order])
    data = values.transpose(np.argsort(spec.dim_order)).tobytes()
    return Output(name=name, dtype=spec.dtype, shape=spec.shape, data=base64.b64encode(data))


def _inputs(signature: Signature, feeder: Feeder) -> tuple[Ready, list[bytes]]:
    """The content of each argument's file."""
    ready = signature.feed(feeder, None, Loaded())
    tensors = iter(feeder.tensors)

    def content(argument: Argument) -> bytes:
        if not isinstance(argument, TensorSpec):
            code = {bool: "<?", int: "<q", float: "<d"}.get(type(argument))
            return struct.pack(code, argument) if code else b""
        tensor = next(tensors)
        if tensor.shape != argument.shape:
            raise JobFault(f"{_NAME} can't resize {tensor.name}: it runs only at {list(argument.shape)}")
        values = to_array(agents.Tensor(tensor.name, tensor.dtype, [*tensor.shape], bytearray(tensor.data)))
        return values.transpose(argument.dim_order).tobytes()

    return ready, [content(each) for each in signature.method.arguments]


def _input_bundle(contents: Sequence[bytes], home: Path) -> Bundle:
    def make(folder: Path) -> None:
        for index, content in enumerate(contents):
            (folder / str(index)).write_bytes(content)

    return cached_bundle(home, [_NAME, *(hashlib.sha256(each).hexdigest() for each in contents)], make)
