"""What llama-bench prints."""

import re
from typing import Annotated, NamedTuple

from pydantic import Field, ValidationError

from benchfleet_contract.base import Message, Text
from benchfleet_worker.attempts.agent import Exited
from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.llamacpp import PROGRAM

_BACKENDS = {"CUDA": "cuda", "Vulkan": "vulkan", "GPUOpenCL": "opencl"}
_DEVICE = re.compile(
    rf"^ +(({'|'.join(_BACKENDS)})[0-9]*): (.*) \([0-9]+ MiB, [0-9]+ MiB free\)", re.MULTILINE
)
_SOFTWARE = re.compile(r"llvmpipe|lavapipe|swiftshader|softpipe|basic render|^(cpu|pthread)-", re.IGNORECASE)
_ON_HOST = re.compile(r"CPU|AMX|BLAS|.*_Host")
# From the cause to its consequences.
_REASONS = (
    r"^gguf_init_from\w*: (.+)",
    r"error loading model: (.+)",
    r"^llama_init_from_model: (?!warning)(.+)",
    r"^(.*GGML_ASSERT.+)",
    r"^(?:\w+: )?error: (.+)",
)


class ListedGpu(NamedTuple):
    name: str
    """As `--device` takes it."""
    backend: str
    description: str

    @property
    def is_software(self) -> bool:
        return bool(_SOFTWARE.search(self.description))


class Row(Message):
    """A line of `-o jsonl`: one test. Its `backends` and `n_gpu_layers` say only what was asked for."""

    n_prompt: int
    n_gen: int
    n_depth: int = 0
    samples_ns: list[Annotated[int, Field(gt=0, lt=2**62)]]
    build_commit: Text | None = None
    build_number: int = 0
    model_type: Text = ""
    model_n_params: int | None = None
    n_threads: int | None = None
    gpu_info: Text | None = None

    @property
    def release(self) -> str | None:
        """A build outside the repository, such as a package's, counts itself as 0 or 1."""
        return f"b{self.build_number}" if self.build_number > 1 else None


def listed_gpus(printed: str) -> list[ListedGpu]:
    return [ListedGpu(name, _BACKENDS[kind], about) for name, kind, about in _DEVICE.findall(printed)]


def rejects(exited: Exited, option: str) -> bool:
    return bool(exited.status) and f"invalid parameter for argument: {option}\n" in exited.text


def computing_gpu(exited: Exited) -> str | None:
    """One that has room set aside for its share of the graph."""
    buffers = re.findall(r"(\S+) compute buffer size = +([0-9.]+)", exited.text)
    return next((name for name, size in buffers if size.strip("0.") and not _ON_HOST.match(name)), None)


def require_success(exited: Exited) -> None:
    if not exited.status:
        return
    text = exited.text
    reason = next((found[1] for each in _REASONS if (found := re.search(each, text, re.MULTILINE))), "")
    if reason.startswith("invalid parameter for argument"):
        reason += ". This build may be too old for it."
    elif "failed to load model" in text:
        reason = f"it can't load the model: {reason}"
    raise exited.failure(PROGRAM, reason)


def rows_of(exited: Exited) -> list[Row]:
    try:
        return [
            Row.model_validate_json(line) for line in re.findall(r'\{ *"\w+":.*"samples_ns".*', exited.text)
        ]
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise JobFault(f"{PROGRAM}'s report can't be read: {where} {problem['msg']}") from None


def times_ns(exited: Exited, step: str) -> list[int]:
    """When `--progress` announced each step that begins so."""
    announcement = re.compile(rf"llama-bench: benchmark [0-9/]+: {step}".encode())
    return [at_ns for at_ns, data in exited.output for _ in announcement.finditer(data)]


def load_ms(exited: Exited) -> float | None:
    """Of the model and its context. The `load time` that it prints includes the first prompt."""
    steps_ns = times_ns(exited, "")
    return (steps_ns[1] - steps_ns[0]) / 1e6 if len(steps_ns) > 1 and steps_ns[1] > steps_ns[0] else None


def quantisation(exited: Exited, row: Row) -> str | None:
    """As in file names: Q4_K_M for `Q4_K - Medium`."""
    named = re.search(r"file type += (.+)", exited.text)
    found = re.search(
        r"\b(?:I?T?Q[0-9]\w*|B?F(?:16|32)|[A-Z]{2}FP4)\b(?: - ([SML]))?",
        named[1] if named else row.model_type,
    )
    return found[0].replace(" - ", "_") if found else None


def offloaded_layers(exited: Exited) -> tuple[int, int] | None:
    """How many are on a GPU, of how many. It counts those asked for, so a GPU's buffer must bear it out."""
    text = exited.text
    if not (counted := re.search(r"offloaded ([0-9]+)/([0-9]+) layers to GPU", text)):
        return None
    buffers = re.findall(r"(\S+) model buffer size", text)
    all_on_host = buffers and all(map(_ON_HOST.match, buffers))
    return 0 if all_on_host else int(counted[1]), int(counted[2])
