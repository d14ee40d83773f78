"""What a 1 GB model adds to the peak memory of the client, coordinator and worker, over a tiny one.

The model goes through a real lab to a stand-in phone. Its weight is inside the file, the harder form to scan.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from onnx import TensorProto, helper

from benchmarks._memory import peak_mb
from tests.rig.phones import PhoneRig
from tests.support import models
from tests.support.lab import Lab
from tests.support.servers import Redis, running

TARGET_MB = 100


def gigabyte_model(path):
    ids = helper.make_tensor_value_info("ids", TensorProto.INT64, [1])
    row = helper.make_tensor_value_info("row", TensorProto.FLOAT, [1, 1024])
    table = np.random.default_rng(0).random((2**18, 1024), dtype=np.float32)
    return models.save(
        path, [helper.make_node("Gather", ["table", "ids"], ["row"])], [ids], [row], {"table": table}
    )


def peaks_mb(lab, worker, model):
    line = f"run {model} --device kind=cpu --device kind=android --iterations 1 --cooldown 0"
    client_mb = 0
    with lab.user.start(line, output=subprocess.DEVNULL) as client:
        # Read from /proc, because the exit status's figure starts at the size of this process.
        while client.poll() is None:
            client_mb = max(client_mb, peak_mb(client.pid))
            time.sleep(0.02)
    assert client.returncode == 0, lab.client.jobs()
    return {"client": client_mb, "coordinator": peak_mb(lab.coordinator.pid), "worker": peak_mb(worker.pid)}


def main():
    with (
        TemporaryDirectory() as scratch,
        running(Redis) as redis,
        PhoneRig(Path(scratch) / "rig") as rig,
        Lab(Path(scratch), BENCHFLEET_BROKER_URL=redis.url) as lab,
    ):
        rig.plug()
        worker = lab.worker("w", **rig.env)
        small = peaks_mb(lab, worker, models.tiny(Path(scratch) / "small.onnx"))
        large = peaks_mb(lab, worker, gigabyte_model(Path(scratch) / "large.onnx"))
    for name in small:
        print(
            f"{name:12} {small[name]:5.0f} MB -> {large[name]:5.0f} MB, {large[name] - small[name]:+.0f} MB"
        )
    missed = any(large[name] - small[name] >= TARGET_MB for name in small)
    print(f"{'MISSES' if missed else 'within'} {TARGET_MB} MB")
    return missed


if __name__ == "__main__":
    sys.exit(main())
