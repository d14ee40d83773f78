"""The two paths that the README promises, from a wheel that is installed outside the checkout."""

import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.rig.phones import PhoneRig
from tests.support import models
from tests.support.lab import Lab
from tests.support.parts import ROOT, missing
from tests.support.shell import Shell

MINILM = "hf://Xenova/all-MiniLM-L6-v2/onnx/model.onnx"


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    """benchfleet from its wheel, in a new environment that borrows only the dependencies from this one."""
    folder = tmp_path_factory.mktemp("installed")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "env/bin/python", "install", "--no-deps"]
    subprocess.run([*pip, *folder.glob("*.whl")], check=True, capture_output=True)
    # A folder that a .pth file adds has its own .pth files ignored, the editable install's among them.
    (next(folder.glob("env/lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "env/bin/benchfleet"


def test_all_light_models_run_with_no_configuration(command, tmp_path):
    shell = Shell(tmp_path, command)
    paths = models.all_light()
    results = shell.json(f"run {' '.join(map(str, paths))} --iterations 2 --warmup 0")
    assert len(paths) == 9
    assert [(each["name"], len(each["samples_ms"])) for each in results] == [(Path(p).stem, 2) for p in paths]
    assert {each["id"] for each in shell.json("results")} == {each["id"] for each in results}


def test_minilm_runs_from_the_hub(command, tmp_path):
    import huggingface_hub

    try:
        huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    except OSError as error:
        missing(f"the Hugging Face Hub can't be reached: {error}")
    [result] = Shell(tmp_path, command).json(
        f"run {MINILM} --dim sequence_length=16 --batch-size 2 --iterations 3"
    )
    assert "all-MiniLM-L6-v2" in result["name"]
    assert result["environment"]["shapes"]["input_ids"] == [2, 16]
    assert result["per_input_ms"] == result["median_ms"] / 2


def test_one_sweep_on_two_workers_and_two_phones(command, tmp_path, postgres, redis_server):
    settings = {"BENCHFLEET_DATABASE_URL": postgres.new_database(), "BENCHFLEET_BROKER_URL": redis_server.url}
    with (
        PhoneRig(tmp_path / "rig-a") as rig_a,
        PhoneRig(tmp_path / "rig-b") as rig_b,
        Lab(tmp_path, command, **settings) as lab,
    ):
        for name, rig in {"a": rig_a, "b": rig_b}.items():
            # With no serial and the same address, only their workers tell these two apart.
            rig.plug(model="Pixel", serial="")
            lab.worker(name, **rig.env)
        models.external_data(lab.user.folder / "split.onnx")
        (lab.user.folder / "sweep.yaml").write_text(
            "devices: [kind=cpu, kind=android]\nlabels: {branch: main}\n"
            "benchmarks:\n- {model: split.onnx, threads: [1, 2], iterations: 4, cooldown: 0.2}\n"
        )
        sweep = lab.user("submit sweep.yaml")[0].strip()
        waited = lab.user.json(f"wait {sweep}")
        listed = lab.user.json("results --samples --label branch=main")
        devices = lab.user.json("devices")

    assert sorted((each["worker"], each["kind"]) for each in devices) == [
        (worker, kind) for worker in "ab" for kind in ("android", "cpu")
    ]
    assert sorted((each["device"], each["params"]["threads"]) for each in listed) == sorted(
        (device["name"], threads) for device in devices for threads in (1, 2)
    )
    assert sorted(listed, key=lambda each: each["job"]) == waited
    assert {(len(each["samples_ms"]), each["cooldown_s"]) for each in listed} == {(4, 0.2)}
