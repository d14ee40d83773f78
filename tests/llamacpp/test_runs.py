"""conda-forge's llama-bench, on a tiny model."""

import os
import re
import threading
from contextlib import closing
from pathlib import Path

import pytest

from benchfleet.sources.reader import SourceReader
from benchfleet.sweeps.request import build_request
from benchfleet_contract.errors import BenchfleetError
from benchfleet_contract.runtimes import checked
from benchfleet_worker.attempts.agent import Agent, Block
from benchfleet_worker.attempts.timing import Plan, plan_for
from benchfleet_worker.devices.host import CpuDevice
from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.registry import runner_for, runtime_named
from benchfleet_worker.transports.base import Bundle
from benchfleet_worker.transports.local import LocalTransport
from tests.support import gguf_models
from tests.support.shell import Shell

SHORT = {"prompt_tokens": "16", "new_tokens": "4", "threads": "1"}


@pytest.fixture(scope="module")
def path():
    return f"{Path(gguf_models.llama_bench()).parent}:{os.environ['PATH']}"


@pytest.fixture(scope="module")
def transport():
    with closing(LocalTransport()) as transport:
        yield transport


@pytest.fixture
def time(path, transport, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", path)

    def time(model, plan=None, on_event=None, **settings):
        request = build_request(str(model), {key: [text] for key, text in (SHORT | settings).items()})
        case = SourceReader(tmp_path).read_sweep(request).cases[0].case
        case = checked(case.model_copy(update={"backend": case.backend or "cpu"}))
        bundles = {case.model: Bundle("key", model.parent, {})}
        runner = runner_for(case, CpuDevice("w", transport, []), bundles, tmp_path)
        folders = [str(model.parent)]
        with closing(Agent(lambda: runner.launch(folders), 60, threading.Event(), [])) as agent:
            agent.on_event = on_event or {}
            runner.prepare(agent, folders)
            return runner.time(agent, folders, plan or plan_for(case))

    return time


def test_a_split_model_is_timed_and_decodes_after_its_prompt(path, tmp_path):
    first = gguf_models.tiny(tmp_path / "m.gguf", tensors_a_part=8)
    shell = Shell(tmp_path, PATH=path)
    options = "--prompt-tokens 16 --new-tokens 4 --context-depth 8 --threads 1 --iterations 3"
    (result,) = shell.json(f"run {first} {options} --option type_k=q8_0 --option n_ubatch=8")

    assert {"ttft_ms", "prefill_tokens_per_s", "decode_tokens_per_s", "load_ms"} <= result["metrics"].keys()
    assert result["name"] == "m"
    assert result["peak_memory_mb"] > 20 and result["iterations"] == 3
    assert result["environment"]["quantization"] == "F16"
    assert result["environment"]["parameters"] == 65856
    log, _ = shell(f"logs {result['sweep']}.1")
    assert re.findall(r'"n_prompt": (\d+), "n_gen": (\d+), "n_depth": (\d+)', log) == [
        ("16", "0", "8"),
        ("0", "4", "24"),
    ]
    assert all(said in log for said in ('"type_k": "q8_0"', '"n_ubatch": 8', '"devices": "none"'))


def test_a_sustained_run_is_of_whole_requests(time, model):
    _, times, _ = time(model, sustained="0.2")
    sums = map(sum, zip(times.parts_ms["prefill"], times.parts_ms["decode"], strict=True))
    assert list(sums) == pytest.approx(times.samples_ms) and len(times.samples_ms) >= 3


def test_meters_bracket_the_requests_once(time, model):
    heard = []
    on_event = {name: lambda name=name: heard.append(name) for name in ("began", "ended")}
    _, times, _ = time(model, Plan(Block(3, 3, marked=True), warmup_runs=2), on_event)
    assert heard == ["began", "ended"]
    assert times.last_block_calls == len(times.parts_ms["decode"]) == 3


@pytest.mark.parametrize("backend", ["vulkan", "opencl"])
def test_a_gpu_that_is_not_there_gives_no_number(time, model, backend):
    if f"({backend})" in runtime_named("llamacpp").examine(None):
        pytest.skip("this machine has such a GPU")
    with pytest.raises(JobFault, match=backend):
        time(model, backend=backend)


def test_a_build_that_cannot_choose_its_device_runs_only_without_a_gpu(time, model, tmp_path, monkeypatch):
    (old := tmp_path / "llama-bench").write_text(f"""#!/bin/sh
        case " $* " in *" -dev "*) echo "error: invalid parameter for argument: -dev" >&2; exit 1; esac
        cat {tmp_path}/said
        exec {gguf_models.llama_bench()} "$@"
    """)
    old.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    (tmp_path / "said").write_text("llama_context: CUDA_Host compute buffer size = 8.01 MiB\n")
    assert len(time(model, new_tokens="0")[1].samples_ms) == 5
    (tmp_path / "said").write_text("llama_context:    OpenCL compute buffer size = 70.50 MiB\n")
    with pytest.raises(JobFault, match="OpenCL"):
        time(model)


def test_a_cut_file_gives_its_reason_in_one_line(time, model, tmp_path):
    (cut := tmp_path / "cut.gguf").write_bytes(model.read_bytes()[:-5000])
    with pytest.raises(JobFault, match="corrupted or incomplete") as fault:
        time(cut)
    assert "\n" not in str(fault.value)


def test_what_cannot_fit_is_refused_with_both_figures(time, model, tmp_path, transport, monkeypatch):
    with pytest.raises(BenchfleetError, match=r"270.*256"):
        time(model, context_depth="250")
    # 512 bytes a token, which llama-bench holds twice.
    monkeypatch.setattr(transport, "memory_bytes", 2**30)
    with pytest.raises(JobFault, match=r"2,048\.\d MB.*1,024\.0 MB"):
        time(gguf_models.tiny(tmp_path / "long.gguf", context=2**22), context_depth=str(2**21))


def test_a_missing_part_is_refused(time, tmp_path):
    first = gguf_models.tiny(tmp_path / "m.gguf", tensors_a_part=8)
    (tmp_path / "m-00002-of-00003.gguf").unlink()
    with pytest.raises(BenchfleetError, match="m-00002-of-00003"):
        time(first)
