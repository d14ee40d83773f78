"""Runs on the device, in Python 3.9 or newer. Of benchfleet, only `benchfleet_agents` is there."""

import time

import torch
from torch.export.graph_signature import ConstantArgument, InputKind, TensorArgument
from torch.utils._pytree import tree_leaves

from benchfleet_agents.runtimes.base import AgentError, Workload
from benchfleet_agents.tensors import describe_outputs, to_array


def load(request):
    options = request["options"]
    if "threads" in request:
        torch.set_num_threads(request["threads"])
    torch.backends.mkldnn.enabled = options.get("mkldnn", True)
    if options.get("flush_denormal") and not torch.set_flush_denormal(True):
        raise AgentError("this CPU can't flush denormal numbers")
    torch.set_grad_enabled(False)
    return Program(request["model"])


class Program:
    def __init__(self, path):
        started = time.perf_counter()
        try:
            program = torch.export.load(path)
            self._module = program.module()
        except Exception as error:  # A damaged archive raises almost anything.
            raise AgentError(f"can't load the model: {_first_line(error)}") from error
        self._load_ms = (time.perf_counter() - started) * 1000
        self._layout = program.call_spec.in_spec
        self._examples = {node.name: node.meta.get("val") for node in program.graph.nodes}
        specs = program.graph_signature.input_specs
        self._arguments = [spec.arg for spec in specs if spec.kind == InputKind.USER_INPUT]

    def describe(self):
        given = [each for each in self._arguments if not isinstance(each, ConstantArgument)]
        return {
            "load_ms": self._load_ms,
            "runtime_version": torch.__version__,
            "inputs": [self._input(each) for each in given],
            "environment": {"threads": torch.get_num_threads(), "torch": torch.__version__},
        }

    def _input(self, argument):
        if not isinstance(argument, TensorArgument):
            raise AgentError(f"input {argument.name!r} is no tensor")
        example = self._examples[argument.name]
        return {
            "name": argument.name,
            "dtype": str(example.dtype).removeprefix("torch."),
            # A dynamic size goes by its symbol's name, which --dim sets.
            "shape": [size if isinstance(size, int) else str(size) for size in example.shape],
        }

    def bind(self, inputs):
        tensors = {t.name: torch.from_numpy(to_array(t)).view(getattr(torch, t.dtype)) for t in inputs}
        args, kwargs = self._layout.unflatten(
            [
                each.value if isinstance(each, ConstantArgument) else tensors[each.name]
                for each in self._arguments
            ]
        )
        self._run = lambda: self._module(*args, **kwargs)
        return Workload(self._run)

    def outputs(self, names, max_bytes):
        made = [each.numpy() for each in tree_leaves(self._run()) if torch.is_tensor(each)]
        return describe_outputs({f"output_{at}": each for at, each in enumerate(made)}, names, max_bytes)

    def explain(self, error):
        return f"the model failed to run: {_first_line(error)}"


def _first_line(error):
    return str(error).strip().partition("\n")[0] or type(error).__name__
