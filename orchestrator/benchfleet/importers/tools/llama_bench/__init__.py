"""llama.cpp's llama-bench: Markdown, CSV, JSON and JSONL. Each test is a result with one rate."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from benchfleet.analysis.grouping import grouped
from benchfleet.importers.report import Found, Report, given, known_by, moment
from benchfleet.importers.tools.llama_bench.hardware import hardware_of
from benchfleet.importers.tools.llama_bench.printed import Test, in_csv, in_json, in_markdown
from benchfleet_contract.base import Scalar
from benchfleet_contract.metrics import BUILT_IN, COMBINED_RATE, DECODE_RATE, MODEL_SIZE, PREFILL_RATE

TOOL = "llama-bench"
_NOT_SETTINGS = re.compile(
    r"build_\w+|\w+_info|backends?|model_\w+|n_(?:prompt|gen|depth)|test\w*|(?:avg|stddev|samples)_\w+|size|params"
    r"|cuda|opencl|vulkan|kompute|metal|sycl|rpc|gpu_blas|blas"
)
_OUR_NAMES = {"n_threads": "threads", "n_gpu_layers": "gpu_layers", "use_mmap": "mmap"}
_DEFAULTS: dict[str, tuple[Scalar, ...]] = {
    "n_batch": (2048,),
    "n_ubatch": (512,),
    "poll": (50,),
    "split_mode": ("layer",),
    "flash_attn": (-1, "auto"),
    **dict.fromkeys(("n_threads", "n_gpu_layers"), ()),
    **dict.fromkeys(("type_k", "type_v"), ("f16",)),
    **dict.fromkeys(("use_mmap", "repack", "mul_mat_q", "f16_kv"), (1,)),
    "devices": ("auto",),
}
_UNSET = (0, "", "0x0", "none", "auto", "null")
_FLAGS = {"model_filename": "-m|--model", "n_gpu_layers": "-ngl|--n-gpu-layers"}
_VALUE = r"(\"[^\"\n]+\"|'[^'\n]+'|\S+)"
_FILE_END = re.compile(r"(?:-\d{5}-of-\d{5})?\.(?:gguf|bin)$", re.IGNORECASE)
# The mean of the repetitions' rates is never below the rate of their mean time, and seldom far above it.
_LEAST_SHARE, _MOST_SHARE = 0.9, 9
_LONGEST_FOOTER = 20_000


@known_by("avg_ts", "model_filename", r"t/s(?<=[ |]t/s)\b", r"pp ?\d+ +\|", r"tg ?\d+ +\|")
def read(report: Report) -> Iterator[Found]:
    if not re.search(r"avg_ts|model_filename|t/s|(?:pp|tg) ?\d", report.flat):
        return
    found = [*in_markdown(report), *in_json(report), *in_csv(report)]
    tests = [each for each in found if isinstance(each, Test)]
    yield from (each for each in found if isinstance(each, Found))
    runs = grouped(tests, lambda test: test.run)
    for start, run in runs.items():
        log = report.text[: report.stderr_end] + report.text[start : run[0].offset]
        commanded = _commanded(log, run)
        if len(runs) == 1:
            # Standard error may have been saved apart, and put below the results.
            log += report.text[run[-1].offset :][:_LONGEST_FOOTER]
        for test in run:
            try:
                yield _reading(report, test._replace(fields=commanded | test.fields), log)
            except ValueError as error:
                yield report.unread(test.offset, str(error))


def _reading(report: Report, test: Test, log: str) -> Found:
    fields = test.fields
    if not (fields.get("avg_ts") and (fields.get("model_type") or fields.get("model_filename"))):
        raise ValueError("this llama-bench test is cut off: it needs its model and avg_ts")
    prompt, new, depth = (_count(fields, field) for field in ("n_prompt", "n_gen", "n_depth"))
    rate, mean_ms = _number(fields["avg_ts"]), _number(fields.get("avg_ns") or "0") / 1e6
    if not (prompt or new) or not 0 < rate < 1e9:
        raise ValueError(f"{fields['avg_ts'][:40]} tokens a second can't have been measured")
    if mean_ms and not _LEAST_SHARE < rate * mean_ms / 1000 / (prompt + new) < _MOST_SHARE:
        raise ValueError("its avg_ts doesn't fit its avg_ns and its tokens")
    samples = [_number(each) / 1e6 for each in re.findall(r"[^\s,]+", fields.get("samples_ns", ""))]
    if not all(samples):
        raise ValueError("a repetition can't have taken no time")
    metric = COMBINED_RATE if prompt and new else PREFILL_RATE if prompt else DECODE_RATE
    metrics = {metric: BUILT_IN[metric].of(rate)}
    if size := _number(fields.get("model_size") or "0"):
        metrics[MODEL_SIZE] = BUILT_IN[MODEL_SIZE].of(size / 2**20)

    hardware = hardware_of(fields, log, bool(prompt))
    params: dict[str, Scalar] = {"prompt_tokens": prompt, "new_tokens": new, "context_depth": depth}
    # It has the tokens of a measured request, and neither of its rates.
    params |= {"test": "pp+tg"} if prompt and new else {}
    params |= _settings(fields) | hardware.params
    if not hardware.has_gpu:
        params.pop("gpu_layers", None)
    path, kind, number = (
        fields.get("model_filename"),
        fields.get("model_type"),
        _count(fields, "build_number"),
    )
    return report.reading(
        test.offset,
        TOOL,
        name=_name(path, kind),
        model_path=f"{path or kind} {fields.get('size')} {fields.get('params')} {test.twin}",
        params=params,
        device=hardware.device,
        runtime="llamacpp",
        # A build outside the repository, such as a package's, counts itself as 0 or 1.
        runtime_version=f"b{number}" if number > 1 else fields.get("build_commit"),
        backend=hardware.backend,
        measured_at=moment(fields.get("test_time")),
        iterations=len(samples) or None,
        samples_ms=samples or None,
        mean_ms=mean_ms or None,
        metrics=metrics,
        metric_samples={metric: [(prompt + new) * 1000 / ms for ms in samples]} if samples else None,
        environment=given(
            model=path,
            model_type=kind,
            parameters=_count(fields, "model_n_params") or fields.get("params"),
            build=fields.get("build_commit"),
            backends=fields.get("backends"),
            cpu=fields.get("cpu_info"),
            gpu=hardware.gpu,
            stdev_tokens_per_s=_spread(fields),
        ),
        caveats=hardware.caveats,
    )


def _number(text: str) -> float:
    """Some builds print in the user's locale. None groups digits, so with two marks an editor did."""
    spelt = re.sub(r"[.,'](?=.*[.,])", "", text).replace(",", ".")
    if not re.fullmatch(r"\d{1,20}(?:\.\d{0,30})?(?:[eE][+-]?\d{1,2})?", spelt):
        raise ValueError(f"{text[:40]!r} is not a number that llama-bench can have measured")
    return float(spelt)


def _count(fields: dict[str, str], field: str) -> int:
    return int(_number(fields.get(field) or "0"))


def _spread(fields: dict[str, str]) -> float | None:
    with suppress(ValueError):
        return _number(fields.get("stddev_ts", ""))
    return None


def _settings(fields: dict[str, str]) -> dict[str, Scalar]:
    """Those that aren't llama-bench's defaults, so a build that gains a setting continues the series."""
    settings = {}
    for field, text in fields.items():
        value: Scalar = {"true": 1, "false": 0}.get(text.lower(), text)
        if whole := re.fullmatch(r"(-?\d{1,18})(?:[.,]0+)?", text):
            value = int(whole[1])
        if text and not _NOT_SETTINGS.fullmatch(field) and value not in _DEFAULTS.get(field, _UNSET):
            settings[_OUR_NAMES.get(field, field)] = (
                bool(value) if field in ("flash_attn", "use_mmap") else value
            )
    return settings


def _commanded(log: str, run: Sequence[Test]) -> dict[str, str]:
    """What the command above a table adds: Markdown names no file, and beside BLAS no layers."""
    commands = re.findall(r"llama-bench(?:\.exe)? (?:[^\n]*\\\n)*[^\n]*", log)
    if not commands or len({test.fields.get("model_type") for test in run}) > 1:
        return {}
    found = {field: re.findall(rf"\s(?:{flags}) {_VALUE}", commands[-1]) for field, flags in _FLAGS.items()}
    return {
        field: values[0].strip("'\"")
        for field, values in found.items()
        if len(values) == 1 and not re.search(r"[,$*%]", values[0])
    }


def _name(path: str | None, kind: str | None) -> str:
    """The converter's own name for a file, such as ggml-model-q4_0, is the same for every model."""
    stem = _FILE_END.sub("", re.split(r"[/\\]", path or "")[-1])
    return stem if stem and not (kind and stem.startswith("ggml-model")) else kind or TOOL
