"""This machine: its home folder, its runtimes and its GPUs."""

import json
import os
import shutil
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path

from benchfleet.importers.registry import IMPORTERS
from benchfleet.lab.doctor.checks import Finding, broken, note, ok
from benchfleet_contract.errors import BenchfleetError, missing_extra
from benchfleet_contract.runtimes import RUNTIMES
from benchfleet_worker.attempts.agent import ONE_RUN, Agent, Tensor
from benchfleet_worker.config import DEVICE_KINDS, WorkerConfig
from benchfleet_worker.meters import METERS
from benchfleet_worker.runtimes.base import TRIAL_S, try_program
from benchfleet_worker.runtimes.registry import runtime_named
from benchfleet_worker.transports.base import Command
from benchfleet_worker.transports.forks import agent_argv
from benchfleet_worker.transports.pipes import spawn

_FULL_GB, _LOW_GB = 0.1, 5
_EXTRAS = {
    "android": ("ziglang", "The native agent"),
    "notify": ("apprise", "Sending alerts"),
    "postgres": ("psycopg", "PostgreSQL"),
    "webgpu": ("onnxruntime_ep_webgpu", "WebGPU"),
}
_LIST_ADAPTERS = (
    "import json; from benchfleet_agents.vulkan import adapters;"
    " print(json.dumps([[each.name, each.hardware] for each in adapters()]))"
)
_VULKAN_DRIVER = "For the vulkan and webgpu backends, install libvulkan1 and your GPU's Vulkan driver."


def home(folder: Path) -> Iterator[Finding]:
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        yield broken("home", f"{nearest} is not a writable folder", "Set BENCHFLEET_HOME to one that is.")
        return
    yield ok("home", str(folder) if nearest == folder else f"{folder} will be made on first use")
    free_gb = shutil.disk_usage(nearest).free / 2**30
    detail, remedy = f"{free_gb:.1f} GB free", "Free some space, or move BENCHFLEET_HOME to a larger disk."
    if free_gb >= _LOW_GB:
        yield ok("disk", detail)
    else:
        yield (broken if free_gb < _FULL_GB else note)("disk", detail, remedy)


def onnxruntime() -> Iterator[Finding]:
    if all(any(distributions(name=name)) for name in ("onnxruntime", "onnxruntime-gpu")):
        remedy = "pip uninstall both, then install the one that you need."
        yield note("onnxruntime", "onnxruntime and onnxruntime-gpu have overwritten each other", remedy)
    yield ok("onnxruntime", f"{_run_model('cpu', {})} ran a model on the CPU{_options('onnxruntime')}")


def runtime(name: str, config: WorkerConfig) -> Iterator[Finding]:
    found = runtime_named(name)
    try:
        worked = found.examine(config)
    except BenchfleetError as error:
        yield broken(name, str(error), found.remedy)
        return
    if worked:
        yield ok(name, worked + _options(name))
    elif found.on_demand and found.distribution:
        later = f"not installed, so jobs get an environment with {found.distribution}, downloaded once"
        yield note(name, later, f"To do without the index: {found.remedy}")
    else:
        yield note(name, "not installed", found.remedy)


def _options(runtime: str) -> str:
    count = len(RUNTIMES.load(runtime).options)
    return f"; `benchfleet runtimes {runtime}` lists its options ({count})" if count else ""


def plugins() -> Iterator[Finding]:
    for group in (IMPORTERS, DEVICE_KINDS, METERS):
        for name, why in group.broken().items():
            yield broken(f"plug-in {name}", why, "Upgrade or uninstall that package.")


def extras() -> Iterator[Finding]:
    for extra, (module, need) in _EXTRAS.items():
        name = f"extra {extra}"
        yield (
            ok(name, "installed")
            if find_spec(module)
            else note(name, "not installed", missing_extra(need, extra))
        )


def cuda() -> Iterator[Finding]:
    import pynvml

    from benchfleet_worker.devices.cuda import obstacle
    from benchfleet_worker.devices.gpus import gpu_facts, list_gpus
    from benchfleet_worker.environments.cuda_builds import release_for

    try:
        gpus = [
            (gpu, pynvml.nvmlDeviceGetName(handle), gpu_facts(gpu)) for gpu, handle in list_gpus().items()
        ]
        driver = pynvml.nvmlSystemGetDriverVersion()
    except pynvml.NVMLError as error:
        absent = error.value in (pynvml.NVML_ERROR_LIBRARY_NOT_FOUND, pynvml.NVML_ERROR_DRIVER_NOT_LOADED)
        if absent and not any(Path("/dev").glob("nvidia[0-9]*")):
            remedy = "If this machine has an NVIDIA GPU, install its driver; in Docker, pass --gpus all."
            yield note("cuda", "no NVIDIA driver", remedy)
        else:
            remedy = "See what nvidia-smi says. After a driver update, reboot."
            yield broken("cuda", f"the NVIDIA driver does not answer: {error}", remedy)
        return
    if not gpus:
        yield note(
            "cuda", f"driver {driver} sees no GPU", "See what nvidia-smi and CUDA_VISIBLE_DEVICES say."
        )
    for gpu, model, facts in gpus:
        name = f"cuda {gpu.suffix}"
        try:
            if older := release_for(facts, None):
                remedy = f"The first job on it installs onnxruntime-gpu {older}, which takes a few GB."
                yield note(name, f"{model}, with driver {driver}, is too old for this build's CUDA", remedy)
                continue
            _run_model("cuda", {"CUDA_VISIBLE_DEVICES": gpu.uuid})
            yield ok(name, f"a model ran on {model}, with driver {driver}")
        except BenchfleetError as error:
            is_too_old = obstacle(12, facts)
            remedy = "Update the driver, or use a newer GPU." if is_too_old else missing_extra("CUDA", "cuda")
            yield broken(name, f"{model}, driver {driver}: {error}", remedy)


def vulkan() -> Iterator[Finding]:
    adapters = json.loads(try_program([sys.executable, "-P", "-c", _LIST_ADAPTERS]))
    if not adapters:
        yield note("vulkan", "no adapter", _VULKAN_DRIVER)
    for name, is_hardware in adapters:
        software = f"{name} is a software GPU, whose timings say nothing of a real one"
        yield ok("vulkan", name) if is_hardware else note("vulkan", software, _VULKAN_DRIVER)


def _run_model(backend: str, env: Mapping[str, str]) -> str | None:
    """Run ONNX Runtime's own sample as a job would, and return the runtime's version."""
    spec = find_spec("onnxruntime")
    if not (spec and spec.origin):
        raise BenchfleetError("ONNX Runtime is not installed")
    model = Path(spec.origin).parent / "datasets" / "sigmoid.onnx"
    command = Command(agent_argv("onnxruntime"), {**runtime_named("onnxruntime").start_variables, **env})
    with closing(Agent(lambda: spawn(command), TRIAL_S, threading.Event(), [])) as agent:
        loaded = agent.load({"runtime": "onnxruntime", "model": str(model), "backend": backend, "threads": 1})
        agent.bind([Tensor("x", "float32", (3, 4, 5), bytes(3 * 4 * 5 * 4))])
        agent.run(ONE_RUN)
    return loaded.runtime_version
