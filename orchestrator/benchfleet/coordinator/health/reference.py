"""The workload that every device is timed on."""

import hashlib
from functools import cache

from benchfleet.store.blobs import BlobStore
from benchfleet_contract.artifacts import Artifact, ArtifactFile
from benchfleet_contract.cases import Case

NAME = "benchfleet health check"

# A change here makes every device's baseline wrong.
_CONVOLUTION = {"height": "56", "width": "56", "channels": "32", "out_channels": "64", "kernel": "3"}


def reference_case(blobs: BlobStore) -> Case:
    """Its model is stored whenever it is missing, since unused files are collected."""
    case, model = _built()
    sha256 = case.model.digest
    if blobs.size(sha256) is None:
        with blobs.receive(sha256) as feed:
            feed(model)
    return case


@cache
def _built() -> tuple[Case, bytes]:
    from benchfleet.operators.models import build_model
    from benchfleet.operators.parameters import Instance

    instance = Instance.of("conv", _CONVOLUTION)
    model = build_model(instance)
    file = ArtifactFile(name="conv.onnx", sha256=hashlib.sha256(model).hexdigest(), size=len(model))
    case = Case(
        name=NAME,
        model=Artifact(source=instance.source, entry=file.name, files=(file,)),
        threads=1,
        min_time=0.5,
        cooldown=0,
        max_wait=0,
        timeout=120,
    )
    return case, model
