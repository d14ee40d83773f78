"""One ncnn case on one device."""

import posixpath
import struct
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import JsonValue

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.results import Caveat
from benchfleet_worker.attempts.agent import Agent, InputSpec, Loaded, Tensor
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.base import Ready, backend_caveats
from benchfleet_worker.runtimes.launch import AgentLauncher
from benchfleet_worker.runtimes.ncnn.choices import check_same_gpu, cores_for, gpu_uuid, options_for
from benchfleet_worker.runtimes.ncnn.param import Network, read_network
from benchfleet_worker.runtimes.ncnn.shapes import Shape, mat_shapes, spelt
from benchfleet_worker.transports.base import Bundle, Process

if TYPE_CHECKING:
    from benchfleet_worker.inputs.upstream import Upstream
    from benchfleet_worker.runtimes.feeding import Feeder

_INPUT_VALUE = struct.pack("<f", 0.01)  # benchncnn's


class NcnnRunner:
    def __init__(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> None:
        def on_disk(artifact: Artifact) -> Path:
            return bundles[artifact].folder / artifact.entry

        self._case, self._device = case, device.report()
        self._network = network = read_network(on_disk(case.model))
        self._upstream: Upstream | None = None
        self._options = options_for(case, network.quantised)
        self._affinity, self._caveats = cores_for(case, device)
        if network.unread_layers:
            message = (
                f"The file's header counts too few layers, so ncnn left out the last {network.unread_layers}."
            )
            self._caveats.append(Caveat(code="unread_layers", message=message))

        name = case.weights.entry if case.weights else f"{posixpath.splitext(case.model.entry)[0]}.bin"
        holder = case.weights or case.model
        self._weights = next((file for file in holder.files if file.name == name), None)
        # Zeros stay unmarked, so that they pair with benchncnn's. `weights` is a param already.
        self._own_series = bool(self._weights and not case.weights and network.filters_detections)
        if self._weights is None:
            message = "No .bin was found beside the .param, so the weights were zeros."
            self._caveats.append(Caveat(code="zero_weights", message=message))

        self._bundles, self._is_scored = bundles, False
        self._launcher = AgentLauncher(case, device, home)
        self.bundles = [bundles[case.model], *self._launcher.bundles]
        self._library_at = len(self.bundles)
        if self._launcher.native:
            from benchfleet_worker.native.ncnn_library import library_bundle

            library = on_disk(case.runtime_library) if case.runtime_library else None
            platform = device.transport.platform
            self.bundles.append(library_bundle(platform, home, library, case.runtime_version))
        if case.weights:
            self.bundles.append(bundles[case.weights])

    def launch(self, folders: Sequence[str]) -> Process:
        return self._launcher.launch(folders[1:])

    def feed_from(self, upstream: "Upstream") -> None:
        self._upstream = upstream

    @cached_property
    def feeder(self) -> "Feeder":
        """Only a network that is scored has one. Its shapes have a batch, as other formats' do."""
        from benchfleet_worker.runtimes.feeding import Feeder

        def as_mats(tensors: list[Tensor]) -> list[Tensor]:
            shapes = mat_shapes(self._network, {each.name: each.shape for each in tensors})
            return [replace(each, shape=shapes[each.name]) for each in tensors]

        if self._weights is None:
            raise JobFault(f"{self._case.model.entry} has no .bin, and zeros for weights can't be scored")
        feeder = Feeder(self._case.model_copy(update={"shapes": {}}), self._bundles, is_onnx=False)
        feeder.as_bound = as_mats
        self._is_scored = True
        return feeder

    def can_rebind(self, *, reshaped: bool) -> bool:
        return True

    def _for_feeder(self, loaded: Loaded) -> Loaded:
        """Where neither the file nor the case gives the sizes, the examples do."""
        network, case = self._network, self._case
        is_open = not case.shapes and not all(each and all(each) for each in network.inputs.values())
        known = {} if is_open and (case.inputs or not case.reference) else mat_shapes(network, case.shapes)
        specs = [
            InputSpec(name=name, dtype="float32", shape=(1, *known[name]) if known else None)
            for name in network.inputs
        ]
        return loaded.model_copy(update={"inputs": specs})

    def prepare(self, agent: Agent, folders: Sequence[str]) -> Ready:
        case, fed = self._case, dict[str, Any]()
        if self._is_scored and self.feeder.example:
            loaded = self._for_feeder(agent.load(self._settings(folders) | {"outputs": True}))
            return self.feeder.bind(agent, loaded, self.feeder.shapes(loaded))
        given: dict[str, Tensor] = {}
        if case.reference:
            declared = self._for_feeder(Loaded())
            self.feeder.bind(None, declared, self.feeder.shapes(declared))
            given = {each.name: each for each in self.feeder.tensors if case.inputs}
        if self._upstream:
            specs = [InputSpec(name=name, dtype="float32", shape=None) for name in self._network.inputs]
            case, fed = self._upstream.fit(specs, case, ())
        written = {name: each.shape for name, each in given.items()} or case.shapes
        shapes = mat_shapes(self._network, written | {name: (1, *each.shape) for name, each in fed.items()})
        caveats = [*self._caveats, *_shape_caveats(case, self._network, shapes)]
        loaded = agent.load(self._settings(folders))
        if self._device.kind == "gpu":
            check_same_gpu(self._device, loaded.environment)
        data = {name: each.tobytes() for name, each in fed.items()}
        data |= {name: each.data for name, each in given.items()}
        agent.bind(
            [Tensor(name, "float32", shape, data.get(name, _INPUT_VALUE)) for name, shape in shapes.items()]
        )
        environment: dict[str, JsonValue] = {
            **self._launcher.environment,
            "shapes": {name: [1, *shape] for name, shape in shapes.items()},
            "weights": self._weights.name if self._weights else "zeros",
            "weights_sha256": self._weights.sha256 if self._weights else None,
            "nodes": loaded.nodes,
            "cpu_fallback_nodes": loaded.cpu_fallback_nodes,
        }
        if self._own_series:
            environment["real_weights"] = True
        if self._affinity:
            environment["affinity"] = list(self._affinity)
        caveats += backend_caveats(self._case, loaded)
        return Ready(loaded, environment, caveats, inputs_per_run=1, items_per_run=1)

    def _settings(self, folders: Sequence[str]) -> dict[str, object]:
        case = self._case
        settings: dict[str, object] = {
            "runtime": "ncnn",
            "model": f"{folders[0]}/{case.model.entry}",
            "weights": self._weights and f"{folders[-1 if case.weights else 0]}/{self._weights.name}",
            "backend": case.backend,
            "threads": case.threads or (len(self._affinity) if self._affinity else None),
            "affinity": self._affinity,
            "gpu": case.options.get("gpu"),
            "gpu_uuid": gpu_uuid(self._device),
            "options": self._options,
        }
        if self._launcher.native:
            from benchfleet_worker.native.ncnn_library import LIBRARY_FILE

            settings["library"] = f"{folders[self._library_at]}/{LIBRARY_FILE}"
        return settings


def _shape_caveats(case: Case, network: Network, shapes: Mapping[str, Shape]) -> list[Caveat]:
    caveats = []
    for name, declared in network.inputs.items():
        if declared and all(declared) and shapes[name] != declared:
            change = f"{name} is {spelt(shapes[name])}, but the network was saved for {spelt(declared)}"
            if network.has_shape_hints and case.backend == "vulkan":
                raise JobFault(f"{change}, and Vulkan compiles its shape hints (-23330=...) in. Remove them.")
            message = f"{change}. ncnn doesn't check that its layers suit another size."
            caveats.append(Caveat(code="reshaped", message=message))
    return caveats
