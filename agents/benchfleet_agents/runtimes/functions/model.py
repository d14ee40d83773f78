"""Sets a function up and times it, in a private copy of its files."""

from __future__ import annotations

import gc
import inspect
import os
import platform
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from benchfleet_agents.runtimes.base import AgentError, Tensor, Workload
from benchfleet_agents.runtimes.functions.cuda import Cuda
from benchfleet_agents.runtimes.functions.lazy import FirstCall, waiting
from benchfleet_agents.runtimes.functions.libraries import Libraries
from benchfleet_agents.runtimes.functions.source import Source, blaming_the_user

_RUN_LATER = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
# Cold caches and fresh pages slow any first call somewhat, and a pause can slow one try but hardly all.
_SLOW_RATIOS_AND_MARGINS_MS = ((4, 0.2), (50, 0.05))
_SPENT_TRIES, _LONG_TRY_S = 3, 2
_MOST_OTHER_KEYS = 10


class FunctionModel:
    _call: Callable[[], object]

    def __init__(self, request: dict[str, Any]) -> None:
        self._name, self._libraries = request["function"], Libraries(request.get("threads"))
        self._setup_each_call = request.get("setup_each_call", False)
        self._metrics = request.get("metrics", [])
        self._returned: dict[str, object] | str = {}
        self._doubts_first_call = request.get("doubt_first_call", False)
        self._deadline = time.monotonic() + request.get("timeout_s", float("inf"))
        self._cuda = Cuda() if request["backend"] == "cuda" else None
        staged = Path(request["model"])
        self._folder = Path(request["work_folder"]).resolve()
        shutil.rmtree(self._folder.parent, ignore_errors=True)  # What a loss of power left.
        shutil.copytree(staged.parent, self._folder, copy_function=shutil.copyfile)
        self._cold: dict[str, bool] = {}
        if request.get("cold"):
            from benchfleet_agents.file_cache import evict

            copies = [str(path) for path in self._folder.rglob("*") if path.is_file()]
            self._cold = {"dropped": all(list(map(evict, copies)))}
        os.chdir(self._folder)
        with self._users_code(f"Importing {staged.name}"):
            started = time.perf_counter()
            self._source = Source(self._folder / staged.name)
            self._import_s = time.perf_counter() - started
            self._set_up = self._source.function(self._name)
        with self._users_code(f"The set-up {self._name}"):
            self._params = self._arguments(self._set_up, request.get("params", {}))
        self._load_ms = self._set_up_afresh()

    def describe(self) -> dict[str, Any]:
        version, can_batch = platform.python_version(), not self._setup_each_call
        return {"load_ms": self._load_ms, "runtime_version": version, "can_batch": can_batch, **self._cold}

    def bind(self, inputs: list[Tensor]) -> Workload:
        kept: list[object] = []

        def keeping() -> object:
            kept.append(self._call())
            return kept[-1]

        # Each set-up replaces `_call`.
        first = FirstCall(keeping if self._metrics else lambda: self._call(), self._name)

        def between_calls() -> None:
            first.check()
            if kept:
                self._returned = _read_returned(kept.pop(), self._metrics)
            if self._setup_each_call:
                self._set_up_afresh()

        return Workload(first.run, between_calls, lambda: self._call)

    @contextmanager
    def watching(self) -> Iterator[None]:
        with self._users_code(f"The function that {self._name} returned"), self._libraries.counting_cores():
            yield

    def report(self, first_ms: float, usual_ms: float) -> dict[str, Any]:
        if not self._cuda:
            self._libraries.check_cores()
        return {
            "peak_gpu_memory_mb": self._cuda.peak_memory_mb() if self._cuda else None,
            "environment": self._libraries.environment(),
            "returned": self._returned,
            "caveats": self._spent_input(first_ms, usual_ms) if self._doubts_first_call else [],
        }

    def explain(self, error: Exception) -> str:
        return str(error)

    @contextmanager
    def _users_code(self, doing: str) -> Iterator[None]:
        with blaming_the_user(doing, self._folder):
            yield
            self._libraries.check_threads()

    def _set_up_afresh(self) -> float:
        """Returns how many ms it took."""
        self._let_go()
        with self._users_code(f"The set-up {self._name}"):
            started = time.perf_counter()
            function = self._set_up(**self._params)
            if self._cuda:
                self._cuda.synchronise_if_used()
            elapsed_ms = (time.perf_counter() - started) * 1e3
            self._check_returned(function)
        self._call = self._cuda.synchronised(waiting(function)) if self._cuda else waiting(function)
        return elapsed_ms

    def _let_go(self) -> None:
        """Two set-ups' data may not fit in memory."""
        self._call = lambda: None

    def _spent_input(self, first_ms: float, usual_ms: float) -> list[dict[str, str]]:
        """A lazy import is slow once, but a call that uses up its input is slow after each set-up."""
        slow_ms = min(ratio * usual_ms + margin for ratio, margin in _SLOW_RATIOS_AND_MARGINS_MS)
        if not self._setup_each_call and (again_ms := self._slow_again(first_ms, slow_ms, reimport=False)):
            after, remedy = "set-up", "Add"
        elif self._source.has_inputs and (again_ms := self._slow_again(first_ms, slow_ms, reimport=True)):
            after, remedy = "import of its file", "Make the input in the set-up, and use"
        else:
            return []
        message = (
            f"The first call after each {after} takes {again_ms:.3g} ms, and the timed ones {usual_ms:.3g}, "
            f"so it may use up its input. {remedy} --setup-each-call to time that call, or --warmup N if it "
            "only compiles or prepares."
        )
        return [{"code": "spent_input", "message": message}]

    def _slow_again(self, first_ms: float, slow_ms: float, *, reimport: bool) -> float | None:
        """The least time of a first call, if every one is slow."""
        try_s = (self._load_ms + first_ms) / 1e3 + reimport * self._import_s
        if first_ms < slow_ms or time.monotonic() + 3 * try_s + 1 > self._deadline:
            return None
        for _ in range(_SPENT_TRIES if try_s < _LONG_TRY_S else 1):
            self._let_go()
            gc.collect()
            try:
                if reimport:
                    with self._users_code("A second import"):
                        self._source.restore_inputs()
                self._set_up_afresh()
                with self._users_code(f"The function that {self._name} returned"):
                    started = time.perf_counter()
                    self._call()
                    first_ms = min(first_ms, (time.perf_counter() - started) * 1e3)
            except AgentError as error:  # A set-up needn't work twice.
                print(f"A second set-up can't tell why the first call was slow. {error}", file=sys.stderr)
                return None
            if first_ms < slow_ms:
                return None
        return first_ms

    def _arguments(self, set_up: Callable[..., Any], params: dict[str, Any]) -> dict[str, Any]:
        signature = inspect.signature(set_up)
        if "device" in signature.parameters:
            params = {**params, "device": "cuda:0" if self._cuda else "cpu"}
        try:
            signature.bind_partial(**params)  # First, since a misspelt name also leaves one missing.
            signature.bind(**params)
        except TypeError as error:
            raise AgentError(f"The params don't fit {self._name}{signature}: {error}") from None
        return params

    def _check_returned(self, function: object) -> None:
        if not callable(function):
            what = "None" if function is None else f"a value of type {type(function).__name__}"
            raise AgentError(f"{self._name} returned {what}. It must return the function to time.")
        if any(test(function) for test in _RUN_LATER):
            raise AgentError(
                f"{self._name} returned a generator or async function, whose body a call would not run. "
                "Return a plain function that runs it."
            )


def _read_returned(returned: object, names: list[str]) -> dict[str, object] | str:
    """Ready for JSON, or else why it has none. Other keys are listed, so that a message can show them."""
    if not isinstance(returned, Mapping):
        what = "None" if returned is None else f"a value of type {type(returned).__name__}"
        return f"the timed function returned {what}, not a dict"
    others = dict.fromkeys(key for key in islice(returned, _MOST_OTHER_KEYS) if isinstance(key, str))
    return {**others, **{name: _number(returned[name]) for name in names if name in returned}}


def _number(value: Any) -> object:
    """An array of one element counts. What is no number becomes something that tells the user what it is."""
    try:
        if hasattr(value, "reshape") and hasattr(value, "tolist"):
            value = value.reshape(()).tolist()
        if isinstance(value, (bytes, bytearray)):  # Text, though float() would read it.
            raise TypeError
        return value if value is None or isinstance(value, (bool, str)) else float(value)
    except (TypeError, ValueError, RuntimeError, ArithmeticError):
        shape = getattr(value, "shape", "")
        return f"<{type(value).__name__}{shape and tuple(shape)}>"
