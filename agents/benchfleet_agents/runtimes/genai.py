"""ONNX Runtime GenAI. A run is one request, of the parts `prefill` and `decode`."""

from __future__ import annotations

import contextlib
import json
import os
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime_genai as og

from benchfleet_agents.runtimes.base import AgentError, Tensor, Workload

# Whatever the model's folder asks for: the likeliest token, as cheaply as it can be picked.
_GREEDY = {"do_sample": False, "num_beams": 1, "batch_size": 1, "num_return_sequences": 1}
_NO_PENALTIES = {"repetition_penalty": 1.0, "no_repeat_ngram_size": 0}


def load(request: dict[str, Any]) -> LanguageModel:
    return LanguageModel(request)


class LanguageModel:
    def __init__(self, request: dict[str, Any]) -> None:
        self._options, backend = request["options"], request["backend"]
        self._is_metered = bool(request.get("metered"))
        config = og.Config(str(Path(request["model"]).parent))
        config.overlay(json.dumps(request["overlay"]))
        self._threads = request.get("threads") or _usual_threads(Path(request["model"]))
        threads = {"session_options": {"intra_op_num_threads": self._threads}}
        config.overlay(json.dumps({"model": {"decoder": threads}}))
        config.clear_providers()
        if backend == "cuda":
            _load_cuda()
            config.append_provider("cuda")
        began = time.perf_counter()
        self._model = og.Model(config)
        self._load_ms = (time.perf_counter() - began) * 1000
        if (device := self._model.device_type).lower() != backend:
            raise AgentError(f"GenAI put the model on {device}, not on {backend}")

    def describe(self) -> dict[str, Any]:
        environment = {"threads": self._threads} if self._threads else {}
        return {"load_ms": self._load_ms, "runtime_version": og.__version__, "environment": environment}

    def bind(self, inputs: list[Tensor]) -> Workload:
        tokens = np.frombuffer(inputs[0].data, "<i4")
        counts = self._options["prompt_tokens"], self._options["new_tokens"]
        requests = _Requests(self._model, tokens, *counts, is_metered=self._is_metered)
        return Workload(requests.run, requests.reset, parts=requests.parts)

    def explain(self, error: Exception) -> str:
        return f"the model failed to run: {error}"


def _usual_threads(config: Path) -> int:
    """The folder's, or as GenAI would choose. It doesn't tell its choice, so we make it."""
    options = json.loads(config.read_bytes())["model"]["decoder"].get("session_options") or {}
    return int(options.get("intra_op_num_threads", min(max(1, (os.cpu_count() or 1) // 2), 16)))


def _load_cuda() -> None:
    if not og.is_cuda_available():
        raise AgentError("this build of GenAI has no cuda backend; install onnxruntime-genai-cuda")
    import onnxruntime

    onnxruntime.preload_dlls()  # pip's CUDA and cuDNN


class _Requests:
    """`tokens` end with the prompt. Without one, decoding starts from their last, untimed."""

    def __init__(
        self,
        model: Any,
        tokens: np.ndarray[Any, Any],
        prompt_tokens: int,
        new_tokens: int,
        *,
        is_metered: bool,
    ) -> None:
        self._model, self._times_prompt, self._new_tokens = model, bool(prompt_tokens), new_tokens
        self._context, self._prompt = np.split(tokens, [len(tokens) - (prompt_tokens or 1)])
        # The prompt's own pass gives the first token, so the steps after it give one more each.
        self._length = len(tokens) + 1 + new_tokens
        self._params = og.GeneratorParams(model)
        # Below min_length, it never picks the end of the text.
        lengths = {"min_length": self._length, "max_length": self._length}
        self._params.set_search_options(**_GREEDY, **_NO_PENALTIES, **lengths)
        self._generator: Any = None
        self._rewinds = is_metered or bool(len(self._context))
        self._parts: dict[str, int] = {}
        self._start_over()

    def run(self) -> None:
        clock, generator = time.perf_counter_ns, self._generator
        if self._times_prompt:
            began = clock()
            self._prefill()
            self._parts["prefill"] = clock() - began
        if self._new_tokens:
            began = clock()
            for _ in range(self._new_tokens):
                generator.generate_next_token()
            generator.get_next_tokens()
            self._parts["decode"] = clock() - began

    def parts(self) -> dict[str, int]:
        return self._parts

    def reset(self) -> None:
        if lacking := self._length - len(self._generator.get_sequence(0)):
            raise AgentError(f"generation ended {lacking} tokens early, so it has no rate")
        self._start_over()

    def _prefill(self) -> None:
        self._generator.append_tokens(self._prompt)
        self._generator.generate_next_token()
        self._generator.get_next_tokens()  # It waits for a GPU.

    def _start_over(self) -> None:
        if not self._rewound():
            self._generator = None  # Or two caches would count in the peak memory.
            self._generator = og.Generator(self._model, self._params)
            if len(self._context):
                self._generator.append_tokens(self._context)
                self._generator.get_sequence(0)
        if not self._times_prompt:
            self._prefill()

    def _rewound(self) -> bool:
        """Filling a context or making a generator can outweigh a request. Not every model can rewind."""
        if self._generator is not None and self._rewinds:
            with contextlib.suppress(RuntimeError):
                self._generator.rewind_to(len(self._context))
                return True
        return False
