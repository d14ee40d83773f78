"""ONNX Runtime's spec."""

import re
from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from benchfleet_contract.cases import Case
from benchfleet_contract.runtimes import BUILDS, INSPECTION, SEVERAL_MODELS, TENSORS, Option, RuntimeSpec

CPU_BACKENDS = ("cpu", "xnnpack")
"""Those whose profile times an operator's work, and not just the queueing of it."""
PROVIDER = "provider."
QNN = "qnn"
QNN_BACKENDS = {"htp": "libQnnHtp.so", "gpu": "libQnnGpu.so"}
"""By `backend_type`, with the default first. QNN's others compute on the CPU, or not at all."""

# The provider ignores a key or a value that it doesn't know, and a typo would name a series. Some of the
# options that are left out, such as backend_path and qnn_saver_path, put another backend in the NPU's place.
_QNN_OPTIONS = {
    "backend_type": "|".join(QNN_BACKENDS),
    "htp_performance_mode": "default|burst|sustained_high_performance|high_performance|balanced|low_balanced"
    "|high_power_saver|power_saver|low_power_saver|extreme_power_saver",
    "htp_graph_finalization_optimization_mode": "0|1|2|3",
    "qnn_context_priority": "low|normal|normal_high|high",
    **dict.fromkeys(["rpc_control_latency", "vtcm_mb", "soc_model", "htp_arch", "device_id"], "[0-9]{1,9}"),
    **dict.fromkeys(["enable_htp_fp16_precision", "htp_bf16_enable", "offload_graph_io_quantization"], "0|1"),
    **dict.fromkeys(["enable_htp_spill_fill_buffer", "enable_vtcm_backup_buffer_sharing"], "0|1"),
}

# By the words of a name, so that a provider's next option of the same kind counts too.
_PATH_OPTION = re.compile(
    r"(?:^|_)(?:paths?|dirs?|directory|folders?|files?|filename|libs?|library|prefix|config|packages)(?:_|$)"
    r"|_name$|cache_key$"
)
# Their values are addresses in the agent's memory, some of them of functions.
_POINTER_OPTION = re.compile(
    r"^(?:user_\w+_stream|gpu_external_\w+|\w+_bytestream|dawn_proc_table|webgpu_(?:instance|device)|context)$"
)
_GRAPH_OPTION = re.compile(r"_(?:shapes|node_names|op_types_to_exclude)$")
_LIKE_A_PATH = re.compile(r"[/\\]|^[.~](?!\d)|\.[A-Za-z]\w*$")


def provider_options(case: Case) -> dict[str, str]:
    return {k.removeprefix(PROVIDER): str(v) for k, v in case.options.items() if k.startswith(PROVIDER)}


def reaches_into_worker(option: str, value: str) -> bool:
    """Whether a provider's option names a file, a folder or a place in memory."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", option.strip()).lower()
    if _PATH_OPTION.search(words) or _POINTER_OPTION.search(words):
        return True
    # The names of a graph's nodes and inputs hold slashes too.
    return bool(_LIKE_A_PATH.search(value)) and not _GRAPH_OPTION.search(words)


class OnnxSpec(RuntimeSpec):
    def check(self, case: Case) -> None:
        if case.backend != QNN:
            return
        if case.agent == "python":
            raise ValueError("only the native agent runs qnn")
        for name, value in provider_options(case).items():
            if name not in _QNN_OPTIONS:
                raise ValueError(
                    f"qnn has no provider option {name[:100]!r}; it has {', '.join(_QNN_OPTIONS)}"
                )
            if not re.fullmatch(_QNN_OPTIONS[name], value):
                raise ValueError(f"qnn's {name} takes {_QNN_OPTIONS[name]}, not {value[:100]!r}")

    def brings_code(self, case: Case) -> bool:
        return any(reaches_into_worker(*option) for option in provider_options(case).items())


_tuning = partial(Option, same_work=True)
_Count = Annotated[int, Field(ge=1, le=1024)]
_Level = Literal["none", "basic", "extended", "all"]
OPTIMIZATION = _tuning("optimization", _Level, "The level of graph optimisation.", key="optimization")

# Each is listed, because the runtime ignores a key that it doesn't know, and a typo would name a series.
CONFIG_ENTRIES = (
    _tuning("session.intra_op.allow_spinning", bool, "Idle threads of an operator spin rather than sleep."),
    _tuning("session.inter_op.allow_spinning", bool, "The same, for the threads of parallel execution."),
    _tuning("session.force_spinning_stop", bool, "Stop spinning as soon as a run ends."),
    _tuning("session.dynamic_block_base", _Count, "Hand work to threads in shrinking blocks."),
    _tuning("session.set_denormal_as_zero", bool, "Flush denormal numbers to zero."),
    _tuning("session.disable_prepacking", bool, "Leave weights in their own layout."),
    _tuning("session.disable_quant_qdq", bool, "Don't fuse quantise and dequantise nodes."),
    _tuning("session.disable_cpu_ep_fallback", bool, "Fail rather than run any node on the CPU."),
    _tuning("optimization.enable_gelu_approximation", bool, "Use the faster, approximate GELU."),
)

SPEC = OnnxSpec(
    name="onnxruntime",
    worker="benchfleet_worker.runtimes.onnxruntime:OnnxRuntime",
    backends=("cpu", "cuda", "tensorrt", "xnnpack", "nnapi", "webgpu", QNN),
    library_backends=(QNN,),
    file_types=(".onnx", ".ort"),
    settings=SEVERAL_MODELS
    | TENSORS
    | BUILDS
    | INSPECTION
    | {"threads", "cores", "agent", "op_library", "files"},
    releases=r"1\.[1-9].*",
    options=(
        OPTIMIZATION,
        _tuning(
            PROVIDER, str, "An execution provider's option.", key="provider_options", flag="--provider-option"
        ),
        Option(
            "host_copies",
            bool,
            "Also time the copies to and from the device.",
            key="host_copies",
            is_flag=True,
        ),
        _tuning("execution_mode", Literal["sequential", "parallel"], "Whether branches run side by side."),
        _tuning("inter_op_threads", _Count, "The threads that run branches, in parallel mode."),
        _tuning("enable_cpu_mem_arena", bool, "Keep freed memory in a pool."),
        _tuning("enable_mem_pattern", bool, "Plan a run's memory as one block."),
        *CONFIG_ENTRIES,
    ),
)
