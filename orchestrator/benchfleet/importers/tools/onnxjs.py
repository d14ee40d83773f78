"""The report of the ONNX.js benchmark page, which lists every inference."""

import re
from collections.abc import Iterator
from statistics import fmean

from benchfleet.importers.report import NUMBER, Found, Report, given, known_by, moment
from benchfleet.importers.runs import Run, split_runs
from benchfleet_contract.results import Caveat

TOOL = "onnxjs"
_FACT = r"((?:(?!browser:|engine:|cpu arch:|gpu:|ONNX\.js)[^\n]){0,200})"
_SETTINGS = {
    "version": r"using ONNX\.js v?(\d[\d.]{0,20})",
    "date": r"Date: (\d{1,4}[/-]\d\d?[/-]\d{1,4},? \d\d?:\d\d?:\d\d?)",
    "os": rf"os:(?<![a-z]os:){_FACT}",
    "browser": rf"browser:{_FACT}",
    "engine": rf"engine:{_FACT}",
    "arch": rf"cpu arch:{_FACT}",
    "gpu": rf"gpu:{_FACT}",
    "backend": r"ONNX\.js backend: ?(\w{1,20}?)(?:\b|loading)",
    "model": r"loading ['\"\u2018]([^'\"\u2019\n]{1,500})",
    "load": rf"load time: ?({NUMBER}) ?ms",
    "warmup": rf"warm up time: ?({NUMBER}) ?ms",
    "first": r"inference time #1:",
}
_RESULTS = {
    "sample": rf"(?<=inference time )#(\d{{1,9}})(?:: ?({NUMBER}) ?ms)?",
    "mean": rf"average inference time: ?(?:({NUMBER}) ?ms)?",
}


@known_by(r"ONNX\.js", r"inference time #\d")
def read(report: Report) -> Iterator[Found]:
    if not re.search(r"ONNX\.js|inference time #\d", report.flat):
        return
    for run in split_runs(report, before=_SETTINGS, results=_RESULTS, repeating=["sample"], first="version"):
        for sample in run.get("sample", ()):
            if sample[2] is None:
                yield report.unread(sample.start(), "this inference has no time in ms")
        if any(sample[2] for sample in run.get("sample", ())) or ("backend" in run and run.text("mean")):
            yield _reading(report, run)
        elif "backend" in run:
            yield report.unread(run.offset("backend"), "this ONNX.js run has no inference times")


def _reading(report: Report, run: Run) -> Found:
    listed = [sample for sample in run.get("sample", ()) if sample[2]]
    samples = [float(sample[2]) for sample in listed]
    mean, caveats = run.number("mean"), []
    numbered = [int(sample[1]) for sample in listed] == list(range(1, len(listed) + 1))
    finite = all(sample < 1e100 for sample in samples)
    if samples and finite and mean is None:
        mean = fmean(samples)
        caveats.append(Caveat(code="incomplete", message="the report ends before its average"))
    elif samples and not (numbered and finite and mean and abs(fmean(samples) - mean) <= 0.001 + mean / 1000):
        caveats.append(Caveat(code="incomplete", message="the listed times don't make up the average"))
        samples = samples if numbered else []
    facts = {key: run.text(key) for key in ("os", "browser", "engine", "arch", "gpu")}
    facts = {key: value for key, value in facts.items() if value != "undefined"}
    warmup = run.number("warmup")
    return report.reading(
        run.offset("version", "backend", "sample"),
        TOOL,
        name=report.name_for(run.text("model"), TOOL),
        model_path=run.text("model"),
        device=", ".join(filter(None, map(facts.get, ("os", "gpu"))))[:200] or None,
        params=given(browser=re.sub(r" [\d.]+$", "", facts.get("browser") or "")),
        runtime="onnxjs",
        runtime_version=run.text("version"),
        backend=run.text("backend"),
        measured_at=moment(run.text("date"), "%Y/%m/%d %H:%M:%S"),
        iterations=len(samples) or None,
        samples_ms=samples or None,
        warmup_ms=None if warmup is None else [warmup],
        mean_ms=mean,
        load_ms=run.number("load"),
        first_run_ms=warmup,
        environment=given(**facts, model=run.text("model")),
        caveats=caveats,
    )
