"""Tiny ExecuTorch programs. Exporting takes seconds, so install_parts does it once."""

import hashlib
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from tests.support.parts import PARTS, ROOT, missing

FOLDER = PARTS / f"pte-{hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:12]}"


def folder():
    if not (FOLDER.exists() and find_spec("executorch")):
        missing("ExecuTorch's test models: python -m tests.support.install_parts")
    return FOLDER


def lowered(module, *inputs, xnnpack=True, dynamic=None, **config):
    """Or, for several methods, a dict from each one's name to its module and inputs."""
    import torch
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
    from executorch.exir import ExecutorchBackendConfig, to_edge_transform_and_lower

    methods = module if isinstance(module, dict) else {"forward": (module, *inputs)}
    graphs = {
        name: torch.export.export(each.eval(), tuple(given), dynamic_shapes=dynamic)
        for name, (each, *given) in methods.items()
    }
    delegated = list(graphs)[:1] if xnnpack else []
    partitioners = {name: [XnnpackPartitioner()] for name in delegated}
    edge = to_edge_transform_and_lower(graphs, partitioner=partitioners)
    return edge.to_executorch(ExecutorchBackendConfig(**config))


def convolutions(path, size, channels, layers):
    import torch
    from torch import nn

    body = [each for _ in range(layers) for each in (nn.Conv2d(channels, channels, 3, padding=1), nn.ReLU())]
    net = nn.Sequential(*body, nn.AdaptiveAvgPool2d(1))
    path.write_bytes(lowered(net, torch.ones(1, channels, size, size)).buffer)
    return path


def export(into):
    import numpy as np
    import torch
    from torch import nn

    class Function(nn.Module):
        def __init__(self, function):
            super().__init__()
            self.function = function

        def forward(self, *inputs):
            return self.function(*inputs)

    class Sums(nn.Module):
        def forward(self, x):
            return x.cumsum(1)

    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    net = nn.Sequential(nn.Conv2d(3, 8, 3), nn.ReLU(), nn.Conv2d(8, 4, 3))
    linear, x, rows = nn.Linear(8, 4), torch.randn(1, 3, 16, 16), torch.randn(2, 8)
    batch = ({0: torch.export.Dim("batch", max=16)},)
    scaled = Function(lambda a, n, b, flag: ((a * n + b).cumsum(1), a > 0 if flag else a))
    rows_of_576 = Function(lambda features: features.view(-1, 576))
    classifier = nn.Sequential(Function(lambda a: a.relu() * 2), net, rows_of_576, nn.Linear(576, 4))
    programs = {
        "net": lowered(net, x),
        "plain": lowered(net, x, xnnpack=False),
        "partly": lowered(nn.Sequential(linear, Sums()), rows),
        "dynamic": lowered(linear, rows, dynamic=batch),
        "images": lowered(net, x, dynamic=({2: torch.export.Dim("height", min=8, max=32)},)),
        "classifier": lowered(classifier, x.repeat(2, 1, 1, 1), dynamic=batch),
        "scalars": lowered(scaled, rows, 3, 0.5, True, xnnpack=False),
        "methods": lowered({"encode": (net, x), "decode": (linear, rows)}),
        "outside": lowered(net, x, xnnpack=False, external_constants=True),
        "channels_last": lowered(net, x.to(memory_format=torch.channels_last), xnnpack=False),
    }
    for name, program in programs.items():
        (into / f"{name}.pte").write_bytes(program.buffer)
    programs["outside"].write_tensor_data_to_file(str(into))
    next(into.glob("*.ptd")).rename(into / "outside.ptd")
    np.savez(into / "inputs.npz", x.numpy())
    np.savez(into / "outputs.npz", net(x).numpy())
    np.savez(into / "weights.npz", **{name: each.numpy() for name, each in net.state_dict().items()})


def main():
    if FOLDER.exists():
        return
    if not find_spec("executorch"):
        print("Some tests need: pip install -e '.[dev]'", file=sys.stderr)
        return
    draft = FOLDER.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    subprocess.run([sys.executable, "-m", "tests.support.pte_models", draft], check=True, cwd=ROOT)
    draft.rename(FOLDER)


if __name__ == "__main__":
    export(Path(sys.argv[1]))
