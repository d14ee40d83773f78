"""The runtimes that this worker has."""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from pathlib import Path
from pkgutil import resolve_name

from benchfleet_agents.protocol import PROGRAMS
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.devices import DeviceKind, Offer
from benchfleet_contract.errors import BenchfleetError
from benchfleet_contract.plugins import BrokenPluginError
from benchfleet_contract.runtimes import RUNTIMES, checked
from benchfleet_worker.config import WorkerConfig
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.environments.recipes import Recipe
from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.base import NVIDIA_BACKENDS, Lacks, Runner, Runtime
from benchfleet_worker.transports.base import Bundle, Platform
from benchfleet_worker.transports.local import LocalTransport

_warn_once = cache(logging.getLogger(__name__).warning)


class Programs(Runtime):
    """The `command` runtime. It needs no agent, so `programs` runs it, and not a Runner."""

    def on_host(self, kind: DeviceKind, config: WorkerConfig) -> Lacks:
        return {None: None}

    def on_remote(self, kind: DeviceKind, platform: Platform, packages: Mapping[str, str] | None) -> Lacks:
        return {None: None}

    def warm_up(self, local: LocalTransport) -> None:
        local.warm_up(PROGRAMS)


@cache
def runtime_named(name: str) -> Runtime:
    spec = RUNTIMES.load(name)
    try:
        found = resolve_name(spec.worker)(spec)
        if not isinstance(found, Runtime) or spec.name != name:
            raise TypeError(f"{spec.worker} is no Runtime of that name")
    except (Exception, SystemExit) as error:  # noqa: BLE001 - a plug-in's import may raise anything
        raise BrokenPluginError(f"The runtime {name} is broken: {type(error).__name__}: {error}") from None
    return found


def _ask_each(ask: Callable[[Runtime], Lacks | None], packages: Collection[str] = ()) -> Iterator[Offer]:
    """One that fails offers its backends as unavailable, with the reason. `packages` are a board's."""
    for name, spec in RUNTIMES.working().items():
        on_demand = False
        try:
            lacks = dict(ask(runtime := runtime_named(name)) or {})
            on_demand = runtime.on_demand and not (runtime.needs and {*runtime.needs} <= {*packages})
        except Exception as error:  # noqa: BLE001 - a plug-in may raise anything
            reason = (
                str(error)
                if isinstance(error, BrokenPluginError)
                else f"The runtime {name} is broken: {error!r}"
            )
            _warn_once("%s", reason)
            lacks = dict.fromkeys(spec.backends, reason)
        for backend, lack in lacks.items():
            yield Offer(runtime=name, backend=backend, unavailable=lack, on_demand=on_demand)


def _off_gpu(offers: Iterator[Offer], reason: str) -> list[Offer]:
    elsewhere = {"unavailable": reason}
    return [o.model_copy(update=elsewhere) if o.backend in NVIDIA_BACKENDS else o for o in offers]


def host_offers(kind: DeviceKind, config: WorkerConfig | None = None) -> list[Offer]:
    offers = _ask_each(lambda runtime: runtime.on_host(kind, config or WorkerConfig()))
    return list(offers) if kind == "gpu" else _off_gpu(offers, "it needs an NVIDIA GPU")


def remote_offers(
    kind: DeviceKind, platform: Platform, python_packages: Mapping[str, str] | None = None
) -> list[Offer]:
    """For a phone, a board or one of a board's GPUs, which has the backends that a host's GPU has."""
    offers = _ask_each(
        lambda runtime: runtime.on_remote(kind, platform, python_packages), python_packages or ()
    )
    if kind != "gpu":
        return _off_gpu(offers, "it runs on a device of kind gpu")
    on_gpus = {(offer.runtime, offer.backend) for offer in host_offers("gpu")}
    return [offer for offer in offers if (offer.runtime, offer.backend) in on_gpus]


def needed_modules() -> list[str]:
    """Those that a board's Python is asked for."""
    needs: list[str] = []
    list(_ask_each(lambda runtime: needs.extend(runtime.needs)))
    return list(dict.fromkeys(needs))


def warm_up(local: LocalTransport) -> None:
    list(_ask_each(lambda runtime: runtime.warm_up(local)))


def _runtime_for(case: Case) -> Runtime:
    """This worker's plug-in may be older than the coordinator's, and must not pass over an option."""
    try:
        return runtime_named(checked(case).runtime)
    except (ValueError, BenchfleetError) as error:
        raise JobFault(f"On this worker: {error}") from None


def recipe_for(case: Case, device: LabDevice) -> Recipe | None:
    """None where the worker's own environment, a board's Python or the native agent runs the case."""
    if not isinstance(device.transport, LocalTransport):
        return None
    runtime = _runtime_for(case)
    # One that has only the native agent takes its library from the environment.
    return None if case.agent == "native" and runtime.agent else runtime.recipe(case, device)


def runner_for(case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> Runner:
    runtime = _runtime_for(case)
    if (streams := case.concurrency or 1) > 1 and not case.threads:
        case = case.model_copy(update={"threads": max(1, runtime.usual_threads(case, device) // streams)})
    if not case.stages:
        return runtime.runner(case, device, bundles, home)
    from benchfleet_worker.runtimes.pipeline import PipelineRunner

    def stage_runner(stage: Case) -> Runner:
        """A file that was lowered for a backend keeps it."""
        model = bundles[stage.model]
        settle = runtime.spec.read_model(
            stage.model.entry, {name: model.folder / name for name in model.files}
        )
        try:
            backend = settle(stage.model_copy(update={"backend": None})).backend or stage.backend
        except ValueError as error:
            raise JobFault(f"{stage.model.entry}: {error}") from None
        return runtime.runner(stage.model_copy(update={"backend": backend}), device, bundles, home)

    return PipelineRunner(case, stage_runner)
