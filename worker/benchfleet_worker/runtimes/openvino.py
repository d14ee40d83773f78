"""OpenVINO, through the Python agent on hosts and boards."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.devices import DeviceKind
from benchfleet_contract.errors import missing_extra
from benchfleet_contract.onnx_files import declared_inputs
from benchfleet_contract.results import Caveat
from benchfleet_contract.runtimes.openvino import weights_name, weights_size
from benchfleet_worker.attempts.agent import Agent, Loaded
from benchfleet_worker.config import WorkerConfig
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.base import IDLE_BLAS, Lacks, Ready, Runner, Runtime, try_program
from benchfleet_worker.runtimes.launch import ModelRunner
from benchfleet_worker.transports.base import Bundle

# What the kernel's drivers make, and WSL's. Asking OpenVINO itself would wake the device.
_DEVICE_FILES = {"gpu": ("dri/renderD*", "dxg"), "npu": ("accel/accel*",)}
_SURVEY = "from benchfleet_agents.runtimes.ov.devices import survey; print(survey())"


class OpenVino(Runtime):
    agent = "ov"
    variables = IDLE_BLAS
    needs = ("openvino", "numpy")
    distribution = "openvino"
    numpy_2_since = "2024.3"
    remedy = missing_extra("OpenVINO", "openvino")

    def on_host(self, kind: DeviceKind, config: WorkerConfig) -> Lacks:
        """Its GPU and NPU are part of the host, so they run on the device that has the host to itself."""
        lacks = dict(super().on_host(kind, config))
        for backend, patterns in _DEVICE_FILES.items():
            if backend in lacks and not any(any(Path("/dev").glob(pattern)) for pattern in patterns):
                lacks[backend] = f"this host has no {backend.upper()} (no /dev/{patterns[0]})"
        return lacks

    def examine(self, config: WorkerConfig) -> str | None:
        return try_program([sys.executable, "-P", "-c", _SURVEY]) if self.is_installed else None

    def runner(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> Runner:
        return OpenVinoRunner(case, device, bundles, home)


class OpenVinoRunner(ModelRunner):
    def __init__(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> None:
        self.reads_onnx = case.model.entry.lower().endswith(".onnx")
        super().__init__(case, device, bundles, home)
        model = bundles[case.model].folder / case.model.entry
        self._declared = (declared_inputs(model) if self.reads_onnx else None) or {}
        self._shapes: Mapping[str, Sequence[int]] | None = None
        if not self.reads_onnx:
            _require_own_weights(case.model, weights_size(model))
        if case.op_library:
            self.bundles.append(bundles[case.op_library])

    def request(self, folders: Sequence[str]) -> dict[str, object]:
        library = self.case.op_library
        return super().request(folders) | {
            "shapes": self._shapes,
            "input_names": list(self._declared),
            "op_library": library and f"{folders[-1]}/{library.entry}",
        }

    def plain_cpu(self) -> dict[str, object]:
        return {"backend": "cpu", "options": {"precision": "f32"}}

    def load_and_bind(self, agent: Agent, request: dict[str, object]) -> Ready:
        """A model with open shapes is only read at first, and compiled once they are known."""
        loaded = agent.load(request | {"shapes": None})
        shapes = self.feeder.shapes(self._with_names(loaded))
        if loaded.load_ms is None:
            self._shapes = shapes.inputs
            agent.restart()
            loaded = agent.load(request | {"shapes": self._shapes})
        ready = self.recorded(self.feeder.bind(agent, loaded, shapes))
        return self._as_it_runs(ready)

    def _with_names(self, loaded: Loaded) -> Loaded:
        """OpenVINO drops the names of an ONNX model's dimensions."""
        inputs = [
            each.model_copy(update={"shape": self._declared.get(each.name) or each.shape})
            for each in loaded.inputs
        ]
        return loaded.model_copy(update={"inputs": inputs})

    def _as_it_runs(self, ready: Ready) -> Ready:
        found, caveats = ready.loaded.environment, list(ready.caveats)
        threads, requests = found.get("threads"), found["requests"]
        assert isinstance(requests, int)
        if isinstance(threads, int) and threads < (self.case.threads or 0):
            message = (
                f"Of the {self.case.threads} threads asked for, OpenVINO used {threads}: "
                "it starts no more than it has cores for."
            )
            caveats.append(Caveat(code="fewer_threads", message=message))
        if requests > 1:
            message = (
                f"A sample is the time until {requests} requests, started together, have all ended. "
                "items_per_s counts them all."
            )
            caveats.append(Caveat(code="concurrent_requests", message=message))
        return replace(ready, caveats=caveats, requests_per_run=requests)


def _require_own_weights(model: Artifact, needed: int | None) -> None:
    """OpenVINO takes any .bin that is long enough. One that is no IR gets its reason from the runtime."""
    name = weights_name(model.entry)
    size = next((file.size for file in model.files if file.name == name), None)
    if needed and size != needed:
        found = "is missing" if size is None else f"has {size:,}, so it is damaged or another model's"
        raise JobFault(f"{model.entry} has {needed:,} bytes of weights, but {name} {found}.")
