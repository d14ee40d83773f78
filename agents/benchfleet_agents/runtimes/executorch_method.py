"""A method of an ExecuTorch program, through the compiled module of its wheel."""

from __future__ import annotations

import io
import re
import sys
import tempfile
import time
from collections import deque
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchfleet_agents.cores import default_threads
from benchfleet_agents.runtimes.base import AgentError, Tensor, Workload
from benchfleet_agents.tensors import describe_outputs, to_array

# The public wrapper adds nothing to it, but imports the exporter: seconds, memory and a dozen packages.
_BINDINGS = "executorch.extension.pybindings"
_api = import_module(f"{_BINDINGS}._C" if find_spec(f"{_BINDINGS}._C") else f"{_BINDINGS}._portable_lib")
VERSION = import_module("executorch.version").__version__.partition("+")[0]

_LOGGED = re.compile(r"^\[(?!cpuinfo|threadpool)[\w.]+:\d+\] (?!dtype:|arg \d)([A-Za-z].+)", re.MULTILINE)
_FOLDER = re.compile(r"(?<= )/\S+/")
_pool_sizes: set[int] = set()


class _Log(io.TextIOBase):
    """Stands in for standard error. The runtime's exceptions hold a code, and only its log the reason."""

    def __init__(self) -> None:
        self._stream = sys.stderr
        self.latest: deque[str] = deque(maxlen=256)

    def write(self, text: str) -> int:
        self.latest.append(text)
        return self._stream.write(text)

    def flush(self) -> None:
        self._stream.flush()

    def reason(self, error: Exception) -> str:
        logged = "; ".join(line.strip().rstrip(".") for line in _LOGGED.findall("".join(self.latest))[-4:])
        return _FOLDER.sub("", " ".join((logged or str(error)).split()))[:1000]


def load(request: dict[str, Any]) -> Method:
    log = _Log()
    sys.stderr = log
    try:
        return Method(request, log)
    except RuntimeError as error:
        raise AgentError(f"can't load the model: {log.reason(error)}") from error


def _use_threads(count: int) -> int:
    """Before a method is loaded, since XNNPACK keeps the pool that it finds then."""
    if count not in _pool_sizes:  # An earlier stage keeps its pool, and the sizes of stages are the same.
        _api._unsafe_reset_threadpool(count)
        _pool_sizes.add(count)
    torch.set_num_threads(count)  # Kernels outside a delegate multiply matrices with PyTorch's BLAS.
    if _api._threadpool_get_thread_count() != count:
        raise AgentError(f"ExecuTorch can't start {count} threads")
    return count


class Method:
    def __init__(self, request: dict[str, Any], log: _Log) -> None:
        self._log, self._threads = log, _use_threads(request.get("threads") or default_threads())
        # The worker leaves it out for a file that it can't read, to learn the runtime's reason.
        self._method = method = request.get("method", {"name": "forward", "delegates": []})
        if lacking := sorted({*method["delegates"]} - {*_api._get_registered_backend_names()}):
            raise AgentError(f"the model needs {lacking[0]}, which this build of ExecuTorch {VERSION} lacks")
        options = {
            "enable_etdump": bool(request.get("profile")),
            "program_verification": _api.Verification.InternalConsistency,
        }
        started = time.perf_counter()
        if "weights" in request:
            # Only a module takes a data file. It loads the method in the first run, so there is no load time.
            self._program = _api._load_for_executorch(request["model"], request["weights"], **options)
            self._program.method_meta(method["name"])
            self._call = partial(self._program.run_method, method["name"])
        else:
            self._program = _api._load_program(request["model"], **options)
            self._call = self._program.load_method(method["name"]).call
        self._took = {
            "open_ms" if "weights" in request else "load_ms": (time.perf_counter() - started) * 1000
        }

    def describe(self) -> dict[str, Any]:
        environment = {"threads": self._threads, "torch": torch.__version__}
        return {**self._took, "runtime_version": VERSION, "environment": environment}

    def bind(self, inputs: list[Tensor]) -> Workload:
        tensors = iter(inputs)
        arguments = [
            each["value"] if "value" in each else _laid_out(_to_torch(next(tensors)), each["dim_order"])
            for each in self._method["arguments"]
        ]
        places = [at for at, each in enumerate(self._method["arguments"]) if "value" not in each]
        self._places = {tensor.name: at for tensor, at in zip(inputs, places)}
        self._arguments, self._given = arguments, list(arguments)
        # Each run sets the inputs, since the last may have reused their memory. Outputs aren't copied.
        self._run = partial(self._call, arguments, False)
        self._log.latest.clear()
        return Workload(self._run)

    def output(self, name: str, result: Any, *, fed_back: bool) -> torch.Tensor:
        value: torch.Tensor = result[self._method["outputs"].index(name)]
        return value.clone() if fed_back else value

    def feed(self, name: str, value: torch.Tensor | None) -> None:
        at = self._places[name]
        order = self._method["arguments"][at]["dim_order"]
        self._arguments[at] = self._given[at] if value is None else _laid_out(value, order)

    def explain(self, error: Exception) -> str:
        return f"the model failed to run: {self._log.reason(error)}"

    def outputs(self, names: list[str] | None, max_bytes: int) -> list[dict[str, Any]]:
        return describe_outputs(dict(zip(self._method["outputs"], self._run())), names, max_bytes, _contents)

    def profile(self, max_bytes: int) -> bytes:
        """The runtime's ETDump, which the worker reads."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "etdump")
            self._program.write_etdump_result_to_file(str(path))
            if not path.exists():
                raise AgentError(f"ExecuTorch {VERSION} was built without it. Add --runtime-version 1.5.1.")
            if path.stat().st_size > max_bytes:
                raise AgentError(f"it is larger than {max_bytes / 2**20:g} MB")
            return path.read_bytes()


def _to_torch(tensor: Tensor) -> torch.Tensor:
    return torch.from_numpy(to_array(tensor)).view(getattr(torch, tensor.dtype))


def _laid_out(values: torch.Tensor, dim_order: list[int]) -> torch.Tensor:
    """The runtime copies an input's memory as it lies, so a channels-last one must be given so."""
    if dim_order == sorted(dim_order):
        return values.contiguous()
    return values.permute(dim_order).contiguous().permute(np.argsort(dim_order).tolist())


def _contents(value: Any) -> tuple[str, list[int], bytes] | None:
    if not isinstance(value, torch.Tensor):
        return None
    data = value.contiguous().reshape(-1).view(torch.uint8).numpy().tobytes()
    return str(value.dtype).removeprefix("torch."), list(value.shape), data
