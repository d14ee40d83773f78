"""LiteRT's (TensorFlow Lite's) benchmark_model, which prints microseconds."""

import re
from collections.abc import Iterator
from typing import Any

from benchfleet.importers.report import COUNT, NUMBER, Found, Report, given, known_by, milliseconds
from benchfleet.importers.runs import Run, split_runs, unplaced_errors
from benchfleet.importers.tools.litert_results import Results, find_results
from benchfleet_contract.results import Caveat

TOOL = "benchmark_model"
_SETTINGS = {
    "start": r"STARTING!",
    "flag": r"--graph=['\"]?([^\s'\"]{1,500})",
    "graph": r"Graph: \[([^\]\n]{1,500})\]",
    "loaded": r"Loaded model (\S{1,500})",
    "threads": r"(?:Num threads|#threads used for CPU inference): \[(-?\d{1,9})\]",
    "shapes": r"Input shapes: \[([\d,:]{1,200})\]",
    "fp16": r"Allow fp16 ?: \[(1)\]",
    "profiling": r"Enable op profiling: \[(1)\]",
    "asked": r"Use (?:legacy )?(gpu|nnapi|hexagon|coreml|xnnpack) ?: \[1\]",
    "default": r"Created TensorFlow Lite (XNNPACK) delegate",
    "applied": r"[Aa]pplied (\w{1,30}) delegate(?:, and the model graph will be (completely|partially))?",
    "unused": r"Though (\w{1,30}) delegate is explicitly applied",
    "load": rf"Initialized session in ({NUMBER}) ?ms",
}
_RESULTS = {
    "phase": r"Running benchmark for (?:at least|max|\d)",
    "counts": rf"(?<!\): )count=({COUNT})"
    r"((?: (?:first|curr|min|max|avg|std|p5|median|p95)=[^\s(]{1,30}|\(all same\))+)",
    "summary": r"[Ii]nference timings in us:((?: ?[A-Za-z\s()]{4,20}: [^\s,]{1,30},?){0,4})",
    "memory": rf"Overall peak memory footprint \(MB\) via periodic monitoring: ({NUMBER})",
    "delta": rf"start of the tool \(MB\): init=\S{{1,20}} overall=({NUMBER})",
    "failure": r"Benchmarking failed|Failed to apply \w{1,30} delegate",
}
_REPEATING = ("threads", "asked", "default", "applied", "unused", "phase", "counts", "failure")
# The timed runs go on after one has failed, and their report is printed before the tool gives up.
_RUN_FAILED = (
    r"Node number \d{1,9} \S{1,100} failed to (?:invoke|prepare)|Run failed:|Failed to invoke"
    r"|Invoke called on model that is not ready|Delegate Invoke: "
)
_FAILED = rf"Benchmarking failed|{_RUN_FAILED}"


@known_by("nference timings in us", "Running benchmark for", "STARTING!", r"Inference \(avg\)")
def read(report: Report) -> Iterator[Found]:
    if not re.search(
        r"nference timings in us|Running benchmark for|STARTING!|Inference \(avg\)", report.flat
    ):
        return
    runs = list(split_runs(report, before=_SETTINGS, results=_RESULTS, repeating=_REPEATING))
    tables = find_results(report)
    scripts = [range(table.start, table.offset) for table in tables if table.from_python]
    timings = [_timing(run) for run in runs]
    printed = [(run, mean) for run, (_, _, mean) in zip(runs, timings, strict=True) if "start" in run]
    unplaced = unplaced_errors(report, _FAILED, [run for run, _ in printed], sum(bool(m) for _, m in printed))
    for run, (summary, timed, mean) in zip(runs, timings, strict=True):
        table = None if summary else _take_table(tables, run, timed)
        if mean or (table and table.mean_ms is not None):
            offset = (
                run.offset("summary") if summary else table.offset if table else run["counts"][-1].start()
            )
            if errors := _errors(report, run, offset) or unplaced:
                model = _model(run) or (table.model if table else None)
                yield report.spoilt(offset, report.name_for(model, TOOL), errors[0])
            else:
                yield _reading(report, run, summary, timed, mean, table, scripts)
        elif unplaced and run.start < report.stderr_end:
            continue
        elif "failure" in run:
            yield report.unread(run.offset("failure"), "benchmark_model failed", tool_error=True)
        elif table or run.keys() & {"summary", "graph", "counts"}:
            offset = table.offset if table else run.offset("summary", "graph", "counts")
            yield report.unread(offset, "this run has no average inference time")
    for table in tables:
        name = report.name_for(table.model, TOOL)
        if errors := report.find(_RUN_FAILED, table.start, table.offset):
            yield report.spoilt(table.offset, name, errors[0])
        elif table.mean_ms is None:
            yield report.unread(table.offset, "this run has no average inference time")
        else:
            yield report.reading(table.offset, TOOL, **table.fields({"name": name, "runtime": "litert"}))


def _timing(run: Run) -> tuple[dict[str, str], dict[str, str], str | None]:
    summary = dict(re.findall(rf"([A-Za-z][A-Za-z ()]+): ({NUMBER})(?![^\s,O])", _flat(run.text("summary"))))
    mean = summary.get("Inference (avg)") or summary.get("Inference") or summary.get("no stats")
    timed = _timed_phase(run, mean)
    return summary, timed, mean or timed.get("avg")


def _take_table(tables: list[Results], run: Run, timed: dict[str, str]) -> Results | None:
    """LiteRT 2 prints its table to another stream than its counts, so the figures tell which go together."""
    for index, table in enumerate(tables):
        if "avg" in timed and table.mean_ms is not None:
            mean_ms = float(timed["avg"]) / 1000
            same = table.runs == int(timed["count"]) and abs(table.mean_ms - mean_ms) <= 0.006 + mean_ms / 1e5
        else:
            same = "start" in run and run.start < table.offset < run.end
        if same and not table.from_python:
            return tables.pop(index)
    return None


def _errors(report: Report, run: Run, timing: int) -> list[re.Match[str]]:
    """A delegate may fail to prepare while the model loads, and leave it to the CPU."""
    began = run.offset("load", "phase", "counts") if run.keys() & {"load", "phase", "counts"} else timing
    gave_up = [each for each in run.get("failure", ()) if each[0].startswith("Benchmarking")]
    return report.find(_RUN_FAILED, began, timing) or gave_up


def _model(run: Run) -> str | None:
    return run.text("graph") or run.text("loaded") or run.text("flag")


def _flat(text: str | None) -> str:
    return (text or "").replace("\n", " ")


def _timed_phase(run: Run, mean: str | None) -> dict[str, str]:
    """The figures of the timed runs. The warm-up prints a line of the same form before them."""
    phases = [
        {"count": match[1], **dict(re.findall(rf"(\w+)=({NUMBER})", match[2]))}
        for match in run.get("counts", ())
    ]
    for phase in phases:
        if phase.keys() <= {"count", "curr"} and "curr" in phase:  # One run, or all alike.
            phase |= dict.fromkeys(("avg", "min", "max"), phase["curr"])
    if mean is None:
        return phases[1] if len(phases) > 1 else {}
    agreeing = [
        each for each in phases if abs(float(each.get("avg", "nan")) - float(mean)) <= 1 + float(mean) / 1e5
    ]
    return agreeing[-1] if agreeing else {}


def _backend(run: Run) -> tuple[str | None, list[Caveat]]:
    """The delegate that took the graph, which need not be the one asked for."""
    if "applied" in run:
        applied = run["applied"][0]
        delegate = applied[1].lower()
        if applied[2] == "partially" and delegate != "xnnpack":
            return delegate, [
                Caveat(code="cpu_fallback", message=f"the {delegate} delegate ran only part of the graph")
            ]
        return delegate, []
    unused = [match[1].lower() for match in run.get("unused", ())]
    if asked := [match[1] for match in run.get("asked", ()) if match[1] not in (*unused, "xnnpack")]:
        message = f"{asked[0]} was asked for, but the report doesn't say that it took the graph"
        return None, [Caveat(code="backend_unconfirmed", message=message)]
    caveats = [
        Caveat(code="cpu_fallback", message=f"the {name} delegate ran none of the graph") for name in unused
    ]
    if "default" in run and "xnnpack" not in unused:
        return "xnnpack", caveats
    return "cpu" if unused or ("start" in run and "load" in run) else None, caveats


def _reading(
    report: Report,
    run: Run,
    summary: dict[str, str],
    timed: dict[str, str],
    mean: str | None,
    table: Results | None,
    scripts: list[range],
) -> Found:
    model = _model(run)
    backend, caveats = _backend(run)
    threads = run.integer("threads")
    fields: dict[str, Any] = {
        "name": report.name_for(model, TOOL),
        "model_path": model,
        "params": given(
            threads=threads if threads and threads > 0 else None,
            shape=(run.text("shapes") or "").replace(",", "x"),
            fp16="fp16" in run or None,
            op_profiling="profiling" in run or None,
        ),
        "runtime": "tensorflow" if "with stats" in summary else "litert",
        "backend": backend,
        "iterations": timed.get("count"),
        "mean_ms": milliseconds(mean, "us"),
        "median_ms": milliseconds(timed.get("median"), "us"),
        "min_ms": milliseconds(timed.get("min"), "us"),
        "max_ms": milliseconds(timed.get("max"), "us"),
        "stdev_ms": milliseconds(timed.get("std"), "us"),
        "load_ms": milliseconds(summary["Init"], "us") if "Init" in summary else run.number("load"),
        "first_run_ms": milliseconds(summary.get("First inference"), "us"),
        "peak_memory_mb": run.number("memory"),
        "environment": given(
            model=model,
            warmup_mean_ms=milliseconds(summary.get("Warmup (avg)") or summary.get("Warmup"), "us"),
            memory_growth_mb=run.number("delta"),
        ),
        "caveats": caveats,
    }
    offset = run.offset("start", "graph", "loaded", "summary", "counts")
    if table and not mean:
        return report.reading(offset, TOOL, **table.fields(fields))
    meant = {}
    # The Python tool logs its delegate in the same words, and may have run just before.
    if "default" in run and any(run["default"][-1].start() in span for span in scripts):
        meant["backend"] = _backend(Run({name: run[name] for name in run.keys() - {"default"}}))[0]
    return report.reading(offset, TOOL, table.fields(fields | meant) if table else meant, **fields)
