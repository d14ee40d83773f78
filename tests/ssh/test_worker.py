"""Boards through the installed command."""

import shutil
from pathlib import Path

from tests.support import models, tflite
from tests.support.lab import Lab
from tests.support.parts import eventually
from tests.support.shell import Shell


def test_a_worker_uses_the_boards_own_python(sshd, redis_server, tmp_path):
    sshd.install_runtimes()
    sshd.install_gpus()
    sshd.configure("Host pi\nProxyJump gate\nHost stranger\nHostKeyAlias stranger")
    model = models.external_data(tmp_path / "it's $(a).onnx")
    (tmp_path / "tools").mkdir()
    for tool in ("ssh", "ssh-keygen"):
        (tmp_path / "tools" / tool).symlink_to(shutil.which(tool))
    with Lab(tmp_path / "lab", BENCHFLEET_BROKER_URL=redis_server.url) as lab:
        lab.worker(
            "rack", f"--ssh pi --ssh stranger --ssh-config {sshd.config}", PATH=str(tmp_path / "tools")
        )
        eventually(lambda: lab.client.devices("pi-gpu1"))
        eventually(lambda: "unknown" in lab.client.devices("stranger")[0].remedy)
        [result] = lab.user.json(f'run "{model}" --device pi --iterations 5 --check cpu --profile')
    assert [operator["op_type"] for operator in result["profile"]] == ["MatMul"]
    assert result["environment"]["output_checks"][0]["against"] == "the CPU backend"
    assert (result["device"], result["environment"]["agent"], len(result["samples_ms"])) == (
        "pi",
        "python",
        5,
    )


def test_the_built_in_worker_brings_the_native_agent_to_a_bare_board(sshd, tmp_path):
    tools = Path(shutil.which("ssh")).parent
    shell = Shell(tmp_path / "user", PATH=str(tools))
    (shell.folder / "home").mkdir()
    (shell.folder / "home/worker.yaml").write_text(
        f"kinds: [ssh]\nssh: {{hosts: [pi], config_file: {sshd.config}}}"
    )
    files = f"{models.tiny(tmp_path / 'm.onnx')} {tflite.save(tmp_path / 'n.tflite', tflite.dense())}"
    results = shell.json(f"run {files} --device kind=ssh --iterations 5")
    found = {(result["runtime"], result["device"], result["environment"]["agent"]) for result in results}
    assert found == {("onnxruntime", "pi", "native"), ("litert", "pi", "native")}
    assert list(sshd.home.glob(".cache/benchfleet/*/pi/bundles/*/files/m.onnx"))
