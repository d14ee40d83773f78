"""ONNX Runtime's onnxruntime_perf_test: the average in milliseconds, the percentiles in seconds."""

import re
from collections.abc import Iterator

from benchfleet.importers.report import COUNT, NUMBER, Found, Report, given, known_by
from benchfleet.importers.runs import Run, option, split_runs, unplaced_errors
from benchfleet_contract.results import Caveat

TOOL = "onnxruntime_perf_test"
_OPTIMIZATION = {"0": "none", "1": "basic", "2": "extended", "99": "all"}
_SETTINGS = {
    "command": r"onnxruntime_perf_test(?:\.exe)?((?=\s[-\w./\\])(?:\\\n|(?!Session creation)[^\n]){1,1000})",
    "provider": r"using (\w{1,40})ExecutionProvider",
    "fallback": r"Failed to create \w{1,40}ExecutionProvider|[Ff]alling back to CPU",
    "threads": rf"Setting intra_op_num_threads to ({COUNT})",
    "inter_op_threads": rf"Setting inter_op_num_threads to ({COUNT})",
    "option": r"setting ([A-Z_]{1,60}) : (\S{1,100})",
    "dim": rf"Overriding dimension with name, (\S{{1,100}}), to ({COUNT})",
    "load": rf"Session creation time cost: ?({NUMBER}) ?s",
    "first": rf"First inference time cost: ?({NUMBER}) ?ms",
    "total": r"Total (?:inference )?time cost:",
}
_LATENCIES = ("Min", "Max", "P50", "P90", "P95", "P99", "P999")
_RESULTS = {
    "iterations": rf"Total (?:inference requests|iterations): ?({COUNT})",
    "mean": rf"Average (?:inference )?time cost(?: total)?:(?: ?({NUMBER}) ?ms)?",
    "rate": rf"Number of inferences per second: ?({NUMBER})",
    "cpu": rf"Avg CPU usage: ({COUNT}) %",
    "memory": rf"Peak working set size: ({COUNT}) bytes",
    **{name: rf"{name} Latency(?::| is)(?: ?({NUMBER}) ?s(?:ec)?)?" for name in _LATENCIES},
}

# Concurrent runs go on after one has failed, and the report follows. Other runs end the program.
_GAVE_UP = r"Run failed:"
_FAILURE = rf"Non-zero status code returned while running|RunOneIteration caught exception|{_GAVE_UP}"
_OVERRIDE = rf"Overriding dimension with (?:name|denotation), (\S{{1,100}}), to ({COUNT})"
_NAMED_BATCH = r"(?i)(?<![a-z])(?:bs|batch(?:[_-]?size)?)[_=-]?(?:[2-9]|[1-9]\d)"


@known_by("time cost", "P999 Latency", "onnxruntime_perf_test")
def read(report: Report) -> Iterator[Found]:
    if not re.search(r"time cost|P999 Latency|onnxruntime_perf_test", report.flat):
        return
    repeating = ("option", "dim", "fallback")
    runs = list(split_runs(report, before=_SETTINGS, results=_RESULTS, repeating=repeating))
    unplaced = unplaced_errors(report, _FAILURE, runs, sum(map(_is_timed, runs)))
    if report.find(_GAVE_UP, 0, report.stderr_end):
        unplaced = []
    for run in runs:
        name = report.name_for(_model(run), TOOL)
        errors = _errors(report, run)
        if _is_timed(run) and (errors := errors or unplaced):
            yield report.spoilt(run.offset("mean", "P50"), name, errors[0])
        elif errors:
            yield report.spoilt(errors[0].start(), name, errors[0])
        elif _is_timed(run):
            yield _reading(report, run)
            for field in ("mean", *_LATENCIES):
                if field in run and not run.text(field):
                    yield report.unread(run.offset(field), "this figure is not a number with its unit")
        elif run.keys() & {"mean", "load", "iterations"}:
            yield report.unread(
                run.offset("mean", "load", "iterations"), "this run has no average time in ms"
            )


def _is_timed(run: Run) -> bool:
    return bool(run.text("mean") or (run.text("P50") and "P999" in run))


def _model(run: Run) -> str | None:
    model = re.search(r"(?<!\S)['\"]?(\S+\.(?:onnx|ort))\b", run.text("command") or "")
    return model[1] if model else None


def _errors(report: Report, run: Run) -> list[re.Match[str]]:
    if not _is_timed(run):
        return report.find(_FAILURE, run.start, run.end)
    end = run.offset("mean", "P50")
    if run.keys() & {"command", "provider", "threads", "dim"}:
        return report.find(_FAILURE, run.start, end)
    start = max(run.above, report.stderr_end if run.start >= report.stderr_end else 0)
    # What stands above a program's last words is that program's.
    return report.find(
        _FAILURE, max([start, *(each.end() for each in report.find(_GAVE_UP, start, end))]), end
    )


def _dimensions(report: Report, run: Run) -> dict[str, int]:
    printed = report.find(_OVERRIDE, run.start if "command" in run else run.above, run.offset("mean", "P50"))
    asked = re.findall(rf"(?<!\S)-[fF] ?['\"]?([^\s:]{{1,100}}):({COUNT})", run.text("command") or "")
    return {name: int(size) for name, size in [each.groups() for each in printed] or asked}


def _batch(dimensions: dict[str, int], model: str | None) -> int | None:
    """None where a dimension was set that may or may not be the batch, or the file is named for a batch."""
    sizes = {size for name, size in dimensions.items() if "batch" in name.lower() or name in ("N", "B")}
    if not sizes and re.search(_NAMED_BATCH, model or ""):
        return None
    sizes = sizes or ({1} if set(dimensions.values()) <= {1} else set())
    return sizes.pop() if len(sizes) == 1 else None


def _reading(report: Report, run: Run) -> Found:
    command, model = run.text("command"), _model(run)
    backend = (run.text("provider") or option(command, "-e") or "").lower() or None
    caveats = []
    if "fallback" in run:
        caveats.append(Caveat(code="backend_unconfirmed", message=run["fallback"][0][0]))
        backend = None
    concurrent = option(command, "-c") or ""
    params = given(
        threads=run.integer("threads"),
        inter_op_threads=run.integer("inter_op_threads"),
        optimization=_OPTIMIZATION.get(option(command, "-o") or ""),
        concurrent_runs=int(concurrent) if re.fullmatch(r"[2-9]|[1-9]\d{1,4}", concurrent) else None,
    )
    params |= {f"provider.{each[1]}": each[2] for each in run.get("option", ())}
    params |= {each[1]: int(each[2]) for each in run.get("dim", ())}
    memory = run.integer("memory")
    dimensions, rate = _dimensions(report, run), run.number("rate")
    batch = _batch(dimensions, model)
    return report.reading(
        run.offset("load", "total", "mean", "P50"),
        TOOL,
        {"params": params | dimensions, "items_per_s": rate * batch if rate and batch else None},
        name=report.name_for(model, TOOL),
        model_path=model,
        params=params,
        runtime="onnxruntime",
        backend=backend,
        iterations=run.integer("iterations"),
        mean_ms=run.number("mean"),
        median_ms=run.ms("P50", "s"),
        min_ms=run.ms("Min", "s"),
        max_ms=run.ms("Max", "s"),
        p90_ms=run.ms("P90", "s"),
        p99_ms=run.ms("P99", "s"),
        load_ms=run.ms("load", "s"),
        first_run_ms=run.number("first"),
        peak_memory_mb=memory / 2**20 if memory else None,
        items_per_s=rate,
        environment=given(
            arguments=command,
            p95_ms=run.ms("P95", "s"),
            p999_ms=run.ms("P999", "s"),
            cpu_usage_percent=run.integer("cpu"),
        ),
        caveats=caveats,
    )
