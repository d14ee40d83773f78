"""ONNX Runtime GenAI, in the Python agent."""

import math
import struct
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import distributions
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from pydantic import JsonValue

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.devices import DeviceKind
from benchfleet_contract.onnx_files import CorruptError
from benchfleet_contract.results import Caveat
from benchfleet_contract.runtimes.genai import ModelConfig
from benchfleet_contract.runtimes.language import Tokens
from benchfleet_worker.attempts.agent import Agent, Tensor
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.environments.recipes import Recipe, wheel_recipe
from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.base import Lacks, Ready, Runner, Runtime
from benchfleet_worker.runtimes.launch import ModelRunner
from benchfleet_worker.runtimes.onnxruntime import OnnxRuntime
from benchfleet_worker.transports.base import Bundle, Platform

if TYPE_CHECKING:
    from benchfleet_worker.inputs.graph import Graph

_MODULE, _CUDA_BUILD = "onnxruntime_genai", "onnxruntime-genai-cuda"
# By their numbers in TensorProto.DataType.
_WEIGHT_TYPES = {1: "fp32", 2: "int8", 3: "int8", 10: "fp16", 16: "bf16", 21: "int4", 22: "int4"}
_UINT8 = 2
_PACKED = ("MatMulNBits", "GatherBlockQuantized", "QMoE")
# The inputs that are no parameters: scales, zero points and the tables of rotary embedding.
_AUXILIARY = {
    "MatMulNBits": (2, 3, 4),
    "GatherBlockQuantized": (2, 3),
    "DequantizeLinear": (1, 2),
    "QMoE": (3, 6, 9, 11, 12, 13),
    "GroupQueryAttention": (7, 8),
    "RotaryEmbedding": (2, 3),
}


class GenAi(Runtime):
    """No extra installs it: its wheel would put plain onnxruntime over a worker's onnxruntime-gpu."""

    agent = "genai"
    variables = OnnxRuntime.variables
    needs = (_MODULE, "numpy")
    distribution = "onnxruntime-genai"

    @property
    def remedy(self) -> str:
        return (
            f"pip install --no-deps {self.distribution} in the worker's Python, which keeps its ONNX Runtime"
        )

    def on_remote(self, kind: DeviceKind, platform: Platform, packages: Mapping[str, str] | None) -> Lacks:
        lacks = dict(super().on_remote(kind, platform, packages))
        if _CUDA_BUILD not in (packages or {}):
            lacks["cuda"] = lacks["cuda"] or f"its Python lacks {_CUDA_BUILD}"
        return lacks

    def recipe(self, case: Case, device: LabDevice) -> Recipe | None:
        if case.backend != "cuda":
            return super().recipe(case, device)
        return wheel_recipe(
            case,
            _CUDA_BUILD,
            case.runtime_version,
            also=["onnxruntime-gpu[cuda,cudnn]"],
            module=_MODULE,
            on_demand=not any(distributions(name=_CUDA_BUILD)),
        )

    def runner(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> Runner:
        return GenAiRunner(case, device, bundles, home)


class GenAiRunner(ModelRunner):
    def __init__(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> None:
        from benchfleet_worker.inputs.graph import read_onnx

        super().__init__(case, device, bundles, home)
        folder = bundles[case.model].folder
        try:
            self._config = config = ModelConfig.read(folder / case.model.entry)
            config.check(case)
            if lacking := sorted({*config.files} - {file.name for file in case.model.files}):
                raise ValueError(f"it names {lacking[0]}, which is missing")
            self._weights = _described(read_onnx(folder / name).graph for name in config.decoders)
        except ValueError as error:
            raise JobFault(f"{case.model.entry}: {error}") from None
        except CorruptError:
            raise JobFault(f"{' or '.join(config.decoders)} is damaged, or no ONNX model") from None

    def request(self, folders: Sequence[str]) -> dict[str, object]:
        # The last token is picked but never processed, and yet GenAI wants room for it.
        model: dict[str, object] = {"context_length": self._config.context_length + 1}
        if self.threads:
            threads = {"session_options": {"intra_op_num_threads": self.threads}}
            model |= dict.fromkeys(self._config.sessions, threads)
        return super().request(folders) | {"overlay": {"model": model}, "metered": self.case.energy}

    def prepare(self, agent: Agent, folders: Sequence[str]) -> Ready:
        loaded = agent.load(self.request(folders))
        agent.bind([seeded_tokens(self.case, self._config)])
        caveats = []
        if self.case.backend == "cuda" and not self._config.is_for_cuda:
            message = "The folder was not built for CUDA, and GenAI doesn't say which nodes ran on the CPU."
            caveats.append(Caveat(code="placement_unknown", message=message))
        environment = self._weights | {"context_length": self._config.context_length}
        return self.recorded(Ready(loaded, environment, caveats))


def seeded_tokens(case: Case, config: ModelConfig) -> Tensor:
    """The context and the prompt. A padding token would be masked out, so none is special."""
    counts, random = Tokens.of(case), Random(case.seed or 0)
    tokens: list[int] = []
    while len(tokens) < max(1, counts.depth + counts.prompt):
        if (token := random.randrange(config.vocabulary_size)) not in config.special_tokens:
            tokens.append(token)
    return Tensor("input_ids", "int32", (len(tokens),), struct.pack(f"<{len(tokens)}i", *tokens))


def _described(graphs: Iterable["Graph"]) -> dict[str, JsonValue]:
    """The quantisation is the type that holds the most parameters."""
    by_type = sum(map(_parameters, graphs), Counter[str]())
    if not by_type:
        return {}
    return {"quantization": by_type.most_common(1)[0][0], "parameters": by_type.total()}


def _parameters(graph: "Graph") -> Counter[str]:
    weights = {
        name: (_WEIGHT_TYPES[each.data_type], math.prod(each.dims))
        for name, each in graph.constants.items()
        if each.data_type in _WEIGHT_TYPES
    }
    for node in graph.nodes:
        bits = next(iter(node.integers("bits") or node.integers("expert_weight_bits")), 0) or 4
        for index, name in enumerate(node.inputs if node.op in _AUXILIARY else ()):
            if index in _AUXILIARY[node.op]:
                weights.pop(name, None)
            elif name in weights and graph.constants[name].data_type == _UINT8 and node.op in _PACKED:
                sizes = node.integers("K") + node.integers("N")  # Without the blocks' padding.
                count = math.prod(sizes) if sizes else math.prod(graph.constants[name].dims) * 8 // bits
                weights[name] = f"int{bits}", count
    found = Counter[str]()
    for kind, count in weights.values():
        found[kind] += count
    return found
