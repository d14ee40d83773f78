"""llama-bench's reports: which rate a test is, which series, and what ran it."""

import csv
import io
import json

import pytest

from benchfleet.transfer.files import opened
from benchfleet_contract.metrics import COMBINED_RATE, DECODE_RATE, LANGUAGE_METRICS, PREFILL_RATE
from benchfleet_contract.transfer import ImportOptions
from tests.importers.samples import LLAMA_MARKDOWN, LLAMA_TEST, readings, unread

HEADER = "| model | size | params | backend | ngl | test | t/s |\n|---|--:|--:|---|--:|--:|--:|\n"
ARC = "ggml_vulkan: 0 = Arc A1 (Mesa) | uma: 0 | fp16: 1 | warp size: 32\n"
NO_GPU = "ggml_vulkan: No devices found.\n"


def row(backend="Vulkan", layers=99, test="tg16", rate="40.25 ± 0.50", size="3.50 GiB"):
    return f"| wren 7B Q4_0 | {size} | 6.70 B | {backend} | {layers} | {test} | {rate} |\n"


def rates(reading):
    return {name: each.value for name, each in reading.metrics.items() if name in LANGUAGE_METRICS}


def as_csv(test, **dialect):
    flat = {key: int(value) if value is True else value for key, value in test.items() if key != "samples_ns"}
    csv.writer(text := io.StringIO(), **dialect).writerows([flat, flat.values()])
    return text.getvalue()


def test_each_test_has_only_its_own_rate_and_its_own_params():
    found = readings(LLAMA_MARKDOWN)
    assert [rates(each) for each in found] == [
        {PREFILL_RATE: 1200.5},
        {DECODE_RATE: 40.25},
        {DECODE_RATE: 32},
        {COMBINED_RATE: 150.75},
    ]
    tokens = [
        [each.params[key] for key in ("prompt_tokens", "new_tokens", "context_depth")] for each in found
    ]
    assert tokens == [[64, 0, 0], [0, 16, 0], [0, 16, 64], [64, 16, 0]]
    assert {(each.name, each.runtime_version, each.params["threads"], each.mean_ms) for each in found} == {
        ("wren 1B Q4_K - Medium", "b5000", 4, None)
    }


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([LLAMA_TEST], indent=2),
        json.dumps(LLAMA_TEST, sort_keys=True),
        as_csv(LLAMA_TEST, quoting=csv.QUOTE_ALL),
        as_csv(LLAMA_TEST | {"avg_ts": "45,0", "use_mmap": "TRUE"}, delimiter=";"),
        as_csv(LLAMA_TEST, delimiter="\t"),
    ],
)
def test_every_form_of_a_record_gives_one_series(text):
    (found,) = readings(text)
    assert (found.name, found.device, found.backend, found.mean_ms) == ("wren-q4", "Arc A1", "vulkan", 225)
    assert rates(found) == {DECODE_RATE: 45}
    assert found.metric_samples in (None, {DECODE_RATE: [50, 40]})
    tokens = {"prompt_tokens": 0, "new_tokens": 10, "context_depth": 64}
    assert found.params == tokens | {"threads": 4, "gpu_layers": 99, "type_k": "q8_0"}


@pytest.mark.parametrize(
    "text",
    [
        HEADER + row(test="tg 16"),
        row(),
        HEADER + row(rate="40,25 ± 0,50", size="3,50 GiB"),
        HEADER + row(rate="**40.25 ┬▒ 0.50**"),
        HEADER + row(rate="40.25 +/- 0.50"),
        HEADER + row(rate="40.25"),
        (HEADER + row()).replace("|", "\t"),
        HEADER + row().replace("| tg16", "\n| tg16"),
        "| model | backend | n_gpu_layers | test | t/s |\n| wren 7B Q4_0 | CUDA | 99 | tg 16 | 40.25 ± 0.50",
    ],
)
def test_old_and_pasted_tables_read_alike(text):
    (found,) = readings(text)
    assert (found.name, rates(found), found.params["gpu_layers"]) == (
        "wren 7B Q4_0",
        {DECODE_RATE: 40.25},
        99,
    )


@pytest.mark.parametrize(
    ("text", "backend", "device", "warning"),
    [
        (ARC + HEADER + row(), "vulkan", "Arc A1", None),
        (NO_GPU + HEADER + row(), "cpu", None, "cpu_fallback"),
        (HEADER + row() + NO_GPU, "cpu", None, "cpu_fallback"),
        ("ggml_cuda_init: failed to initialize CUDA: x\n" + row("CUDA,RPC"), "cpu", None, "cpu_fallback"),
        (json.dumps(LLAMA_TEST | {"gpu_info": ""}), "cpu", "Zen CPU", "cpu_fallback"),
        (json.dumps(LLAMA_TEST | {"devices": "none"}), "cpu", "Zen CPU", None),
        (ARC + HEADER + row(layers=0), "cpu", None, None),
        ("llama-bench -ngl 0\n" + ARC + row("Vulkan,BLAS", 4), "cpu", None, None),
        (ARC + HEADER + row(layers=0, test="pp64"), "cpu", None, "gpu_assisted"),
        (ARC.replace("Arc A1", "llvmpipe") + HEADER + row(), "vulkan", "llvmpipe", "software_gpu"),
        (HEADER + row(), None, None, "backend_unconfirmed"),
        (HEADER + row("CUDA"), "cuda", None, "backend_unconfirmed"),
    ],
)
def test_the_backend_is_what_ran(text, backend, device, warning):
    (found,) = readings(text)
    assert (found.backend, found.device) == (backend, device)
    assert [caveat.code for caveat in found.caveats] == [warning] * bool(warning)
    assert warning != "cpu_fallback" or "gpu_layers" not in found.params


def test_each_run_is_judged_by_its_own_lines():
    found = readings(NO_GPU + HEADER + row() + ARC + HEADER + row())
    assert [each.backend for each in found] == ["cpu", "vulkan"]
    assert [each.backend for each in readings((HEADER + row()) * 2, stderr=NO_GPU)] == ["cpu", "cpu"]


def test_a_pasted_command_names_only_its_own_table():
    text = "$ ./llama-bench -m m/one.gguf\n" + (HEADER + row()) * 2 + "llama-bench -m a.gguf,b.gguf\n" + row()
    assert [each.name for each in readings(text)] == ["one", "wren 7B Q4_0", "wren 7B Q4_0"]


def test_files_of_one_type_get_a_series_each_and_a_later_run_joins_them(tmp_path):
    (tmp_path / "log").write_text((HEADER + row() + row() + row(size="3.75 GiB")) * 2)
    with opened(tmp_path / "log", ImportOptions()) as file:
        assert [item["params"].get("occurrence") for item in file] == [None, 2, 3] * 2


@pytest.mark.parametrize(
    "text",
    [
        HEADER + row(rate="40.2"),
        HEADER + row(rate="1,234 ± 5"),
        HEADER + row(rate="0.00 ± 0.00"),
        HEADER + row(rate="nan ± nan"),
        HEADER + row(rate="40.25 ± 0.50 | 50.25 ± 0.50"),
        row(layers="99 | 1"),
        HEADER + "main: error: failed to load model 'a.gguf'",
        json.dumps([LLAMA_TEST], indent=2)[:400],
        as_csv(LLAMA_TEST | {"avg_ts": 45_000_000}),
        as_csv(LLAMA_TEST)[:-30],
    ],
)
def test_a_damaged_test_is_reported_and_gives_no_number(text):
    assert (len(readings(text)), len(unread(text))) == (0, 1)
