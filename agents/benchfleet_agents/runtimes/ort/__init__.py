"""ONNX Runtime."""

from benchfleet_agents.runtimes.ort.model import load

__all__ = ["load"]
