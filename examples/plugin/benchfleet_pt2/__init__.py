"""The spec, which the client, the coordinator and the worker all read."""

from benchfleet_contract.runtimes import TENSORS, Option, RuntimeSpec

# A .pt2 file can hold pickles, so `brings_code` keeps its default.
SPEC = RuntimeSpec(
    name="pt2",
    worker="benchfleet_pt2.worker:Pt2",
    backends=("cpu",),
    file_types=(".pt2",),
    settings=TENSORS | {"threads", "cores", "reference"},
    options=(
        Option("mkldnn", bool, "Use oneDNN's kernels. By default, on.", same_work=True),
        Option("flush_denormal", bool, "Flush denormal numbers to zero.", same_work=True),
    ),
)
