"""What a model's graph, and the graph that was compiled of it, say about the work."""

from __future__ import annotations

from collections import Counter
from typing import Any

import openvino as ov

from benchfleet_agents.runtimes.base import AgentError
from benchfleet_agents.runtimes.ov.devices import PRECISION

_BITS = {"i8": 8, "bf16": 16, "f16": 16, "f32": 32, "f64": 64}
_NO_WORK = {"Parameter", "Constant", "Result"}
_MOVING = {"Output", "Reorder", "Convert"}
_SOURCES = ("Parameter", "Input", "Random", "Multinomial", "ReadValue", "MemoryInput")
_PRODUCTS = {"Convolution", "Deconvolution", "FullyConnected", "MatMul"}


def _kind(node: Any) -> str:
    """Every node of a compiled graph has one class, and carries its kind as a note."""
    notes = node.get_rt_info()
    return str(notes["layerType"].astype(str) if "layerType" in notes else node.get_type_name())


def varying_nodes(model: ov.Model) -> list[Any]:
    """Those that depend on an input's values, on state or on chance. The rest run once, while compiling."""
    found: dict[str, Any] = {}
    for node in model.get_ordered_ops():
        kind = _kind(node)
        is_fed = any(value.get_node().get_name() in found for value in node.input_values())
        if kind.startswith(_SOURCES) or (is_fed and kind != "ShapeOf"):
            found[node.get_name()] = node
    return list(found.values())


def operations(nodes: list[Any]) -> list[str]:
    return [node.get_friendly_name() for node in nodes if node.get_type_name() not in _NO_WORK]


def own_precision(nodes: list[Any]) -> str | None:
    """The narrowest that the model computes in. Weights that are only stored in f16 don't count."""
    types = {each.get_element_type().get_type_name() for node in nodes for each in node.outputs()}
    return narrowest(types - {"i8"})


def narrowest(types: set[str]) -> str | None:
    return next((name for name in _BITS if name in types), None)


def layer_precisions(compiled: ov.CompiledModel, has_f16: bool) -> Counter[str]:
    """Of a CPU's convolutions and matrix products, or where there are none, of its other layers.

    It goes by the activations that each is fed. Its own `runtimePrecision` may be that of its stored weights.
    """
    nodes = varying_nodes(compiled.get_runtime_model())
    names = {node.get_name() for node in nodes}
    products = [node for node in nodes if _kind(node) in _PRODUCTS]
    found: Counter[str] = Counter()
    for node in products or [node for node in nodes if _kind(node) not in _MOVING]:
        fed = (each for each in node.input_values() if each.get_node().get_name() in names)
        types = {each.get_element_type().get_type_name().replace("u8", "i8") for each in fed}
        # In other layers, bytes are masks and pixels.
        if precision := narrowest(types if products else types - {"i8"}):
            found["f32" if precision == "f16" and not has_f16 else precision] += 1
    return found


def precision_that_runs(
    compiled: ov.CompiledModel, layers: Counter[str], own: str | None, asked: str | None
) -> str | None:
    """Raises unless it is the one asked for, or else no less than the model's own."""
    try:
        hinted = compiled.get_property(PRECISION).get_type_name()
    except RuntimeError:  # Several devices share the graph.
        hinted = None
    hinted = hinted if hinted in _BITS else None  # It is "dynamic" where the model's own types hold.
    ran = set(layers) or {hinted or (asked if asked else own) or ""}
    floats = narrowest(ran - {"i8"})
    if asked not in (None, "auto") and hinted not in (None, asked):
        raise AgentError(f"this device can't compute in {asked}: it would use {hinted}")
    if not asked and own and floats and floats != own and _BITS[floats] <= _BITS[own]:
        raise AgentError(
            f"this device would compute the {own} model in {floats}. "
            f"To time that, add --option precision={floats}"
        )
    return narrowest(ran)
