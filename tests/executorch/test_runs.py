"""ExecuTorch through the installed command: its wheel on a host and a board, and a runner on a phone."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.executorch.test_files import relowered
from tests.rig.phones import PhoneRig
from tests.support import pte_models
from tests.support.shell import Shell
from tests.support.sshd import Sshd

QUICK = "iterations: 3\nwarmup: 2\ncooldown: 0\nmax_repeats: 0\nbenchmarks:"
CHECKED = "inputs: inputs.npz, expect: outputs.npz"
ON_A_HOST = f"""{QUICK}
  - {{model: net.pte, threads: 3, {CHECKED}}}
  - {{model: channels_last.pte, {CHECKED}}}
  - {{model: outside.pte, weights: outside.ptd, {CHECKED}}}
  - {{model: scalars.pte}}
  - {{model: partly.pte, profile: true}}
  - {{model: dynamic.pte, batch_size: 5}}
  - {{name: wrong, model: net.pte, expect: outputs.npz}}
  - {{name: board, model: net.pte, devices: kind=ssh}}
  - {{model: cut.pte}}
  - {{model: unknown.pte}}
"""
ON_A_PHONE = f"""devices: kind=android\nruntime_library: executor_runner.sh\n{QUICK}
  - {{model: scalars.pte, threads: 2, inputs: rows.npz, expect: same.npz}}
  - {{model: silent.pte}}
  - {{model: poolless.pte, threads: 2}}
  - {{model: vulkan.pte}}
  - {{model: dynamic.pte, batch_size: 5}}
  - {{name: bare, model: net.pte, runtime_library: null}}
"""


def run(folder, sweep, **variables):
    """The results and the errors, by name."""
    (folder / "s.yaml").write_text(sweep)
    shell = Shell(folder, **variables)
    results = {each["name"]: each for each in shell.json("run s.yaml", status=1)}
    return results, {job["name"]: job["error"] for job in shell.json("jobs") if job["error"]}


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    folder = shutil.copytree(pte_models.folder(), tmp_path_factory.mktemp("host"), dirs_exist_ok=True)
    (folder / "cut.pte").write_bytes((folder / "net.pte").read_bytes()[:600])
    (folder / "unknown.pte").write_bytes((folder / "plain.pte").read_bytes().replace(b"::relu", b"::relx"))
    (folder / "home").mkdir()
    with Sshd(folder / "board") as sshd:
        sshd.install_runtimes()
        settings = f"kinds: [cpu, ssh]\nssh: {{hosts: [pi], config_file: {sshd.config}}}"
        (folder / "home/worker.yaml").write_text(settings)
        return run(folder, ON_A_HOST, PATH=str(Path(shutil.which("ssh")).parent))


def test_a_result_has_the_files_backend_and_the_share_that_was_delegated(host):
    results, _ = host
    assert {
        name: (each["backend"], each["environment"]["delegated_share"]) for name, each in results.items()
    } == {
        **dict.fromkeys(["net", "dynamic", "board"], ("xnnpack", 1)),
        **dict.fromkeys(["channels_last", "outside", "scalars"], ("portable", 0)),
        "partly": ("xnnpack", 0.5),
    }
    assert "cpu_fallback" in results["partly"]["warnings"]
    assert "undelegated" in results["scalars"]["warnings"]


def test_threads_and_a_batch_apply(host):
    results, _ = host
    assert results["net"]["environment"]["threads"] == 3
    assert results["dynamic"]["environment"]["shapes"] == {"input_0": [5, 8]}


def test_outputs_are_those_of_pytorch(host):
    results, errors = host
    for name in ("net", "channels_last", "outside"):
        assert results[name]["environment"]["output_checks"][0]["against"] == "outputs.npz"
    assert "outputs.npz" in errors["wrong"]


def test_a_profile_is_given_or_its_lack_is_noted(host):
    partly = host[0]["partly"]
    assert bool(partly["profile"]) != ("no_profile" in partly["warnings"])


def test_a_file_that_cannot_load_gets_the_runtimes_reason_in_one_line(host):
    _, errors = host
    assert "600" in errors["cut"] and "aten::relx" in errors["unknown"]
    assert "\n" not in errors["cut"] + errors["unknown"]


def test_a_board_uses_its_own_wheel(host):
    result = host[0]["board"]
    assert (result["device"], result["environment"]["agent"]) == ("pi", "python")


@pytest.fixture(scope="module")
def phone(tmp_path_factory):
    folder = shutil.copytree(pte_models.folder(), tmp_path_factory.mktemp("phone"), dirs_exist_ok=True)
    script = Path(__file__).with_name("executor_runner.sh").read_text()
    (folder / "executor_runner.sh").write_text(script.replace("/bin/sh", "/system/bin/sh", 1))
    for name in ("silent", "poolless"):
        shutil.copy(folder / "net.pte", folder / f"{name}.pte")
    relowered(folder / "net.pte", "VulkanBackend", folder / "vulkan.pte")
    rows = np.arange(16, dtype="float32").reshape(2, 8)
    np.savez(folder / "rows.npz", rows=rows)
    np.savez(folder / "same.npz", output_0=rows)
    with PhoneRig(folder / "rig") as rig:
        rig.plug(model="Pixel 8", serial="A1")
        return run(folder, ON_A_PHONE, **{"PATH": os.environ["PATH"], **rig.env})


def test_a_phones_samples_are_the_runners_own_after_the_warm_up(phone):
    results, _ = phone
    assert list(results) == ["scalars"]
    result, environment = results["scalars"], results["scalars"]["environment"]
    assert (result["warmup_ms"], result["samples_ms"], result["load_ms"]) == (
        [1.5, 2.5],
        [3.5, 4.5, 5.5],
        2.25,
    )
    assert (result["backend"], environment["agent"], environment["threads"]) == (
        "portable",
        "executor_runner",
        2,
    )
    assert environment["output_checks"][0]["against"] == "same.npz"


@pytest.mark.parametrize(
    ("name", "named"),
    [
        ("silent", "EXECUTORCH_PAL_DEFAULT"),
        ("poolless", "--threads"),
        ("vulkan", "VulkanBackend"),
        ("dynamic", "[16, 8]"),
        ("bare", "--runtime-library"),
    ],
)
def test_what_the_runner_cannot_do_is_an_error(phone, name, named):
    assert named in phone[1][name]
