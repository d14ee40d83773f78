"""ncnn, through its wheel."""

from benchfleet_agents.runtimes.ncnn_net.model import NcnnModel as load

__all__ = ["load"]
