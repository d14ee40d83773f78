"""TensorRT's trtexec. The result is its host latency: copy in, compute, copy out."""

import re
from collections.abc import Iterator
from datetime import datetime

from benchfleet.importers.report import COUNT, NUMBER, Found, Report, given, known_by, moment
from benchfleet.importers.runs import Run, option, split_runs

TOOL = "trtexec"
_STAMP = r"\[(\d\d/\d\d/\d{4}-\d\d:\d\d:\d\d)\] ?\[[A-Z]\]"
_REST = r"((?:(?!\[\d\d/\d\d/|&&&&)[^\n]){0,2000})"
_SPREAD = r"((?: min = |, (?:max|mean|median|percentile\([\d.]{1,8}%\)) = |[^\s,]{1,30} ms){1,24})"
_SETTINGS = {
    "start": rf"&&&& RUNNING TensorRT\.trtexec{_REST}",
    "model": r"\] Model: ([^\s\[]{1,500})",
    "engine": r"Load engine: ([^\s\[]{1,500})",
    "precision": r"\] Precision: ([A-Z][A-Za-z\d+]{1,40})",
    "batch": rf"\] Batch: ({COUNT})",
    "shape": r"Input inference shape ?: (\S{1,200})=([\dx]{1,100})",
    "automatic": r"Set shape of input tensor (\S{1,200}) to: ([\dx]{1,100})",
    "streams": rf"\] (?:Inference )?Streams: ({COUNT})",
    "transfers": r"Data transfers: (Enabled|Disabled)",
    "cuda_graph": r"CUDA Graph: (Enabled|Disabled)",
    "dla": rf"DLACore: ({COUNT})",
    "device": r"Selected Device: ((?:(?!\[|Compute Capability|Selected Device)[^\n]){1,200})",
    "version": r"TensorRT version: ([\d.]{1,20})",
    "iterations": rf"Timing trace has ({COUNT}) queries",
    "summary": r"Performance summary",
}
_RESULTS = {
    "rate": rf"[Tt]hroughput: ({NUMBER}) qps",
    "latency": rf"Latency:(?<!H2D Latency:)(?<!D2H Latency:)(?<!Host Latency:)(?= min =){_SPREAD}"
    rf"|Host [Ll]atency (?:{_STAMP} |\[I\] )?min:",
    "compute": rf"GPU Compute Time:(?= min =){_SPREAD}",
    "end": rf"&&&& (PASSED|FAILED) TensorRT\.trtexec{_REST}",
}
_FIGURE = re.compile(rf"(min|max|mean|median|percentile\([\d.]+%\))(?: =|:)\s({NUMBER})\sms")
_DIMS = r"(\d{1,12}(?:x\d{1,12}){0,15})(?![\dx])"
_BINDING = rf"(?:Created input|Input) binding for (\S{{1,200}}) with dimensions {_DIMS}"
_CHOSEN = (
    rf"(?:Dynamic dimensions required for input|Shape missing for input with dynamic shape): (\S{{1,200}}?)"
    rf"(?:, but no shapes were provided\. | ?)Automatically (?:overriding|setting) shape to: {_DIMS}"
)
_ERROR = rf"\[[EF]\] {_REST}"
_READY = r"Starting inference|binding for |Engine (?:built|loaded|deserialized) in|output network tensors"
_REFUSED = re.compile(
    r"(?i)enqueue|execut|resolveSlots|allInput\w+Specified|set(?:BindingDim|InputShape)|during inference"
)
_HARMLESS = re.compile(r"(?i)plugin creator|tactic|timing cache")
_NO_GRAPH = r"launched without using CUDA graph|CUDA graph capture on the stream has failed"
_BATCH_IGNORED = r"batchSize argument passed into this function has no effect"


@known_by("trtexec", "atency: min =", "Compute Time: min =", "Host [Ll]atency")
def read(report: Report) -> Iterator[Found]:
    if not re.search(r"trtexec|atency: min =|Compute Time: min =|Host [Ll]atency", report.flat):
        return
    for run in split_runs(
        report, before=_SETTINGS, results=_RESULTS, repeating=("shape", "automatic", "version"), last="end"
    ):
        figures = _figures(run.text("latency")) or (_old_figures(report, run) if "latency" in run else {})
        if "mean" in figures and (error := _failure(report, run)):
            yield report.spoilt(run.offset("latency"), report.name_for(_model(run), TOOL), error)
        elif "mean" in figures:
            yield _reading(report, run, figures)
        elif run.text("end") == "FAILED":
            yield report.unread(run.offset("end"), "trtexec failed", tool_error=True)
        elif run.keys() & {"latency", "compute", "start"}:
            skipped = bool(re.search(r"--(?:buildOnly|skipInference)", run.text("start") or ""))
            offset = run.offset("latency", "compute", "start")
            yield report.unread(offset, "this trtexec run has no mean host latency", tool_error=skipped)


def _figures(text: str | None) -> dict[str, float]:
    return {name: float(value) for name, value in _FIGURE.findall(text or "")}


def _old_figures(report: Report, run: Run) -> dict[str, float]:
    """TensorRT 7 gives each figure a line, and then the same again for the GPU alone."""
    if run.text("latency"):
        return {}
    start = run.offset("latency")
    block = re.split(r"throughput|GPU Compute", report.flat[start : start + 800])[0]
    return _figures(re.sub(r"percentile: (\S+ ms) at ([\d.]+%)", r"percentile(\2): \1", block))


def _command(run: Run) -> str | None:
    return run.text("start") or (run["end"][0][2] if "end" in run else None)


def _engine(run: Run) -> str | None:
    return option(_command(run), "--loadEngine") or run.text("engine")


def _model(run: Run) -> str | None:
    return _engine(run) or option(_command(run), "--onnx|--uff|--deploy") or run.text("model")


def _time_at(report: Report, offset: int) -> datetime | None:
    stamps = re.findall(_STAMP, report.flat[max(offset - 40, 0) : offset])
    return moment(stamps[-1], "%m/%d/%Y-%H:%M:%S") if stamps else None


def _said(report: Report, run: Run, pattern: str) -> list[re.Match[str]]:
    """What the run printed before its timing. On standard error, the clock tells whose a line is."""
    start, end = run.start if "start" in run else run.above, run.offset("latency")
    if run.start < report.stderr_end:
        return report.find(pattern, start, end)
    own = report.find(pattern, max(start, report.stderr_end), end)
    if not report.stderr_end:
        return own
    stamp = re.compile(_STAMP).search(report.flat, max(start, report.stderr_end), end)
    first = _time_at(report, stamp.end()) if stamp else None
    last = _time_at(report, end)
    return [
        each
        for each in report.find(pattern, 0, report.stderr_end)
        if not (first and last and (when := _line_time(report, each))) or first <= when <= last
    ] + own


def _line_time(report: Report, match: re.Match[str]) -> datetime | None:
    stamp = re.search(_STAMP, report.line_at(match.start()).text)
    return moment(stamp[1], "%m/%d/%Y-%H:%M:%S") if stamp else None


def _failure(report: Report, run: Run) -> re.Match[str] | None:
    """Before 8.0, trtexec times an enqueue that TensorRT refuses, and passes.

    The builder's errors and those after the timing leave the model running.
    """
    marks = _said(report, run, _READY)
    started = [each for each in marks if each[0].startswith("Starting")]
    # A capture that fails is logged as errors, and trtexec then runs without a graph.
    retried = _said(report, run, _NO_GRAPH)
    for error in _said(report, run, _ERROR):
        if _HARMLESS.search(error[0]) or (retried and error.start() < retried[-1].start()):
            continue
        if error.start() < report.stderr_end <= run.start:
            # Stamps are whole seconds, so within the first and the last only the words tell.
            when, timed = _line_time(report, error), _time_at(report, run.offset("latency"))
            ready = _line_time(report, marks[-1]) if marks else None
            early = when and ready and when < ready
            running = bool(started and when and ready and timed and ready < when < timed)
        else:
            early, running = bool(marks) and error.start() < marks[-1].start(), bool(started)
        if not early and (running or _REFUSED.search(error[0])):
            return error
    return run["end"][0] if run.text("end") == "FAILED" else None


def _shapes(report: Report, run: Run) -> dict[str, str]:
    """The shapes that ran. trtexec passes over one that is asked for under a name that the model lacks."""
    listed = option(_command(run), "--shapes") or option(_command(run), "--optShapes") or ""
    asked = {each[1]: each[2] for each in run.get("shape", ())} or {
        name.strip("'\"\\"): dims for name, dims in re.findall(rf"([^,]{{1,200}}):{_DIMS}", listed)
    }
    chosen = {each[1]: each[2] for each in [*_said(report, run, _CHOSEN), *run.get("automatic", ())]}
    bound = {each[1]: each[2] for each in _said(report, run, _BINDING)}
    # For an input that holds a shape, what was asked for is its values, and the binding is their count.
    values = {name: dims for name, dims in asked.items() if bound.get(name) == str(dims.count("x") + 1)}
    return chosen | bound | {name: dims for name, dims in values.items() if "x" in dims} or asked


def _leading_batch(shapes: dict[str, str]) -> int | None:
    """The dimension that all inputs lead with, unless it may as well count time steps or channels."""
    every = [[int(n) for n in shape.split("x") if n] for shape in shapes.values()]
    inputs = [dims for dims in every if len(dims) > 1]
    # A vector with one value for each item, such as of lengths, shows that the second axis is the batch.
    if any(len(dims) <= 3 and dims[1:2] in every and dims[:1] not in every for dims in inputs):
        return None
    sizes = {dims[0] for dims in inputs} or {1}
    size = sizes.pop()
    evident = size == 1 or any(
        len(dims) >= 4 or (size < dims[1] and (len(dims), size) != (3, 3)) for dims in inputs
    )
    return size if evident and not sizes else None


def _meant(report: Report, run: Run, params: dict[str, object]) -> dict[str, object]:
    """trtexec's counts are of runs times the `Batch` that it prints, whether or not that batch ran."""
    shapes, printed = _shapes(report, run), run.integer("batch") or None
    # An engine with a batch of its own is still announced as `Batch: 1`.
    explicit = not printed or bool(_said(report, run, _BATCH_IGNORED))
    explicit |= printed == 1 and any(shape.count("x") >= 3 for shape in shapes.values())
    batch = _leading_batch(shapes) if explicit else printed
    wrong = {"batch_size"} if batch != printed else set()
    wrong |= {"cuda_graph"} if _said(report, run, _NO_GRAPH) else set()
    kept = {name: value for name, value in params.items() if name not in wrong and "shape." not in name}
    rate, queries = run.number("rate"), run.integer("iterations")
    return {
        "params": kept | {f"shape.{name}": dims for name, dims in shapes.items()},
        "items_per_s": rate * (batch / (printed or 1)) if rate and batch else None,
        "iterations": queries // printed if queries and printed and not queries % printed else queries,
    }


def _reading(report: Report, run: Run, figures: dict[str, float]) -> Found:
    offset, command, engine, model = run.offset("latency"), _command(run), _engine(run), _model(run)
    build = re.search(r"TensorRT v(\d+)", command or "")
    streams = run.integer("streams")
    # For a loaded engine trtexec prints its default precision, whatever the engine's is.
    precision = None if engine else run.text("precision")
    params = given(
        precision=precision and precision.lower(),
        batch_size=run.integer("batch"),
        streams=streams if streams != 1 else None,
        host_copies=run.text("transfers") == "Enabled" or None,
        cuda_graph=run.text("cuda_graph") == "Enabled" or None,
        dla_core=run.integer("dla"),
    )
    params |= {f"shape.{each[1]}": each[2] for each in run.get("automatic", []) + run.get("shape", [])}
    return report.reading(
        offset,
        TOOL,
        _meant(report, run, params),
        name=report.name_for(model, TOOL),
        model_path=model,
        params=params,
        device=run.text("device"),
        runtime="tensorrt",
        runtime_version=run.text("version") or (build[1] if build else None),
        backend="dla" if "dla" in run else "cuda",
        measured_at=_time_at(report, offset),
        iterations=run.integer("iterations"),
        **{f"{name}_ms": figures.get(name) for name in ("mean", "median", "min", "max")},
        p90_ms=figures.get("percentile(90%)"),
        p99_ms=figures.get("percentile(99%)"),
        items_per_s=run.number("rate") or None,
        environment=given(
            model=model, p95_ms=figures.get("percentile(95%)"), gpu_compute_ms=_figures(run.text("compute"))
        ),
    )
