"""GenAI through the installed command."""

import shutil
import sysconfig
import venv
from pathlib import Path
from statistics import median

import pytest

from tests.support.genai import RELEASE, VOCABULARY, genai_folder, genai_variables
from tests.support.shell import Shell
from tests.support.sshd import Sshd

RATES = ("ttft_ms", "prefill_tokens_per_s", "decode_tokens_per_s")
SWEEP = """
model: tiny-0.1
devices: kind=cpu
threads: 1
max_repeats: 0
prompt_tokens: 16
new_tokens: 8
benchmarks:
  - {name: whole-context, context_depth: 40}
  - {name: no-prompt, prompt_tokens: 0, context_depth: [0, 4]}
  - {name: no-decoding, model: float, new_tokens: 0, threads: null}
  - {name: metered, energy: true}
  - {name: sustained, sustained: 0.1}
"""


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    shell = Shell(tmp_path_factory.mktemp("genai"), **genai_variables())
    genai_folder(shell.folder / "tiny-0.1")
    genai_folder(shell.folder / "float", bits=32, intra_op_num_threads=3)
    (shell.folder / "s.yaml").write_text(SWEEP)
    return shell


@pytest.fixture(scope="module")
def results(shell):
    return shell.json("run s.yaml")


def named(results, name):
    return [each for each in results if each["name"] == name]


def test_a_generator_that_is_rewound_for_a_meter_serves_every_request(results):
    [result] = named(results, "metered")
    assert len(result["metric_samples"]["decode_tokens_per_s"]) >= 5


def test_a_request_gives_three_metrics_with_their_samples(results):
    [result] = named(results, "whole-context")
    samples = result["metric_samples"]
    assert result["params"] == {"threads": 1, "prompt_tokens": 16, "new_tokens": 8, "context_depth": 40}
    assert (result["runtime_version"], len(result["warmup_ms"]), result["iterations"]) == (RELEASE, 1, 5)
    assert [result["metrics"][name]["value"] for name in RATES] == [median(samples[name]) for name in RATES]
    for whole_ms, ttft_ms, prefill, decode in zip(
        result["samples_ms"], *map(samples.get, RATES), strict=True
    ):
        assert prefill == pytest.approx(16_000 / ttft_ms) and ttft_ms + 8000 / decode <= whole_ms
    assert result["load_ms"] > 0 and result["peak_memory_mb"] > 0


def test_a_part_without_tokens_has_no_metric(results):
    found = {each["name"]: [name for name in RATES if name in each["metrics"]] for each in results}
    assert (found["no-prompt"], found["no-decoding"]) == (list(RATES[2:]), list(RATES[:2]))


def test_the_weights_are_described(results):
    count = 2 * VOCABULARY * 32 + 4 * 32 * 32
    for name, kind in (("whole-context", "int4"), ("no-decoding", "fp32")):
        environment = named(results, name)[0]["environment"]
        assert (environment["quantization"], environment["parameters"]) == (kind, count)


def test_the_folders_threads_are_recorded(results):
    assert named(results, "no-decoding")[0]["environment"]["threads"] == 3


def test_burst_and_steady_each_have_their_own_rates(results):
    burst, steady = named(results, "sustained")
    for each in (burst, steady):
        rates = each["metric_samples"]["decode_tokens_per_s"]
        assert (len(rates), median(rates)) == (
            each["iterations"],
            each["metrics"]["decode_tokens_per_s"]["value"],
        )
    assert burst["metric_samples"] != steady["metric_samples"]


def test_a_board_runs_it_in_its_own_python(shell, tmp_path):
    venv.create(tmp_path / "venv", symlinks=True)
    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "more.pth").write_text(f"{genai_variables()['PYTHONPATH']}\n{sysconfig.get_path('platlib')}")
    with Sshd(tmp_path / "board") as sshd:
        sshd.install("python3", f'exec {tmp_path}/venv/bin/python "$@"')
        user = Shell(tmp_path / "user", PATH=f"{Path(shutil.which('ssh')).parent}")
        (user.folder / "home").mkdir()
        (user.folder / "home/worker.yaml").write_text(
            f"kinds: [ssh]\nssh: {{hosts: [pi], config_file: {sshd.config}}}"
        )
        [result] = user.json(f"run {shell.folder}/float/ --device pi --prompt-tokens 8 --new-tokens 4")
    assert (result["name"], result["device"]) == ("float", "pi") and set(RATES) <= result["metrics"].keys()
