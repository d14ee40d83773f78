"""One sweep of two runtimes over a host, a board and a stand-in phone."""

import shutil
from pathlib import Path

from tests.rig.phones import PhoneRig
from tests.support import models
from tests.support.ncnn_library import ncnn_library
from tests.support.networks import network
from tests.support.parts import eventually
from tests.support.shell import Shell
from tests.support.sshd import Sshd

SWEEP = """
devices: [kind=cpu, kind=ssh, kind=android]
iterations: 3
cooldown: 0
benchmarks:
  - model: m.onnx
  - {model: n.param, devices: [kind=cpu, kind=ssh]}
  - {model: n.param, devices: kind=android, runtime_library: libncnn.so}
"""


def test_both_runtimes_run_on_every_kind_of_device(tmp_path):
    with Sshd(tmp_path / "board") as sshd, PhoneRig(tmp_path / "rig") as rig:
        sshd.install_runtimes()
        phone = rig.plug(model="Pixel 8", serial="A1")
        shell = Shell(tmp_path / "user", PATH=str(Path(shutil.which("ssh")).parent), **rig.env)
        (shell.folder / "home").mkdir()
        (shell.folder / "home/worker.yaml").write_text(f"ssh: {{hosts: [pi], config_file: {sshd.config}}}")
        models.tiny(shell.folder / "m.onnx")
        network(shell.folder / "n.param")
        shutil.copy(ncnn_library(), shell.folder)
        (shell.folder / "s.yaml").write_text(SWEEP)
        results = shell.json("run s.yaml")
        eventually(lambda: not phone.processes(), 10, "a reading of the idle phone to end")
    [host] = {result["device"] for result in results} - {"pi", "pixel-8-A1"}
    assert sorted((r["runtime"], r["device"], r["environment"]["agent"]) for r in results) == sorted(
        (runtime, device, agent)
        for runtime in ("ncnn", "onnxruntime")
        for device, agent in [(host, "python"), ("pi", "python"), ("pixel-8-A1", "native")]
    )
    assert all(len(result["samples_ms"]) == 3 and result["runtime_version"] for result in results)
