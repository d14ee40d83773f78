"""onnx-cpp-benchmark, whose "seconds" are milliseconds."""

from collections.abc import Iterator

from benchfleet.importers.report import COUNT, NUMBER, Found, Report, given, known_by
from benchfleet.importers.runs import Run, split_runs
from benchfleet_contract.results import Caveat

TOOL = "onnx-cpp-benchmark"
_SETTINGS = {
    "backend": r"--backend[=\s]onnxruntime(cpu|cuda)",
    "model": r"Model ([^\n]{1,300}?) has \d+ inputs and",
    "input": r"Input \d+ name: (\S{1,200}) type: \S{1,30} shape: ([-\d,]{1,200})",
    "iterations": rf"used for benchmark\): ({COUNT})",
    "batch_size": rf"in one run/iteration\): ({COUNT})",
}
_RESULTS = {
    "mean": rf"Time \(in seconds\) for inference:(?: mean: ?({NUMBER})(?!\S))?",
    "stdev": rf"stddev: ?({NUMBER})",
    "per_input": rf"for input: mean: ?({NUMBER})",
    "failure": r"ERROR: (Unsupported backend \S+)",
}
_CAVEATS = [
    Caveat(code="no_warmup", message="onnx-cpp-benchmark has no warm-up, so the first run is in the mean")
]


@known_by("for inference:", "run/iteration", "Unsupported backend")
def read(report: Report) -> Iterator[Found]:
    if not any(sign in report.flat for sign in ("for inference:", "run/iteration", "Unsupported backend")):
        return
    runs = list(split_runs(report, before=_SETTINGS, results=_RESULTS, repeating=["input"]))
    # It prints its figures to standard error, and its settings to standard output.
    figures = [run for run in runs if run.start < report.stderr_end and run.text("mean")]
    settings = [run for run in runs if run.start >= report.stderr_end and "batch_size" in run]
    if len(figures) == len(settings) and not any("mean" in run for run in settings):
        for run, its_settings in zip(figures, settings, strict=True):
            run.update(its_settings)
        runs = [run for run in runs if not any(run is each for each in settings)]
    for run in runs:
        if "failure" in run:
            yield report.unread(run.offset("failure"), str(run.text("failure")), tool_error=True)
        if run.text("mean"):
            yield report.reading(
                run.offset("model", "mean"),
                TOOL,
                {"params": _what_ran(run)},
                name=report.name_for(run.text("model"), TOOL),
                model_path=run.text("model"),
                params=given(batch_size=run.integer("batch_size")),
                runtime="onnxruntime",
                backend=run.text("backend"),
                iterations=run.integer("iterations"),
                mean_ms=run.number("mean"),
                stdev_ms=run.number("stdev"),
                environment=given(
                    model=run.text("model"),
                    inputs={each[1]: each[2].strip(",").replace(",", "x") for each in run.get("input", ())},
                    printed_per_input_ms=run.text("per_input"),
                ),
                caveats=_CAVEATS,
            )
        elif "mean" in run or "batch_size" in run:
            yield report.unread(run.offset("mean", "batch_size"), "this run has no mean time for inference")


def _what_ran(run: Run) -> dict[str, object]:
    """The batch size is printed for any model, and is given to every free dimension, whatever that counts."""
    size = run.integer("batch_size")
    inputs = {each[1]: each[2].strip(",").split(",") for each in run.get("input", ())}
    batched = not inputs or any(dims[0] == "-1" for dims in inputs.values())
    return given(batch_size=size if batched else None) | {
        f"shape.{name}": "x".join(dims).replace("-1", str(size))
        for name, dims in inputs.items()
        if size and "-1" in dims[1:]
    }
