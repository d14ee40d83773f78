"""OpenVINO's benchmark_app, in Python and in C++. Its latency is one request's, among those in flight."""

import re
from collections.abc import Iterator

from benchfleet.importers.report import COUNT, NUMBER, UNIT, Found, Report, given, known_by, milliseconds
from benchfleet.importers.runs import Run, option, split_runs

TOOL = "benchmark_app"
_INFO = r"(?:\[ ?INFO ?\] )?"
_DEVICES = r"((?:[\s\[',(]{0,6}(?!INFO|WARNING|ERROR)[A-Z]{3,8}(?:\.\d{1,2})?\b(?![:_])\)?){1,8})"
_FIGURE = rf"(Median|Average|AVG|Min|MIN|Max|MAX|\d{{1,3}} percentile): ?({NUMBER}) ?({UNIT})\b"
_SETTINGS = {
    "command": r"benchmark_app(?:\.exe|\.py)?(?= (?:\\ )?-)((?:\\\n|(?!\[Step)[^\n]){1,1000})",
    "start": r"\[Step 1/11\]",
    "version": rf"(?:OpenVINO(?: Runtime)?: {_INFO}Build ?\.{{3,60}} |API version ?\.{{3,60}} 2\.1\.)"
    r"(20\d\d\.[\d.]{1,9})",
    "plugin": rf"Device info:? {_INFO}([A-Z]{{3,8}})\b",
    "read": rf"Read (?:model|network) took ({NUMBER}) ms",
    "batch": rf"(?:Model|Network) batch size(?: was changed to)?: ({COUNT})",
    "configured": r"\[Step 6/11\]",
    "compile": rf"(?:Compile model|Load network|Import (?:model|network)) took ({NUMBER}) ms",
    "threads": rf"INFERENCE_NUM_THREADS ?[:,] ({COUNT})",
    "streams": rf"NUM_STREAMS ?[:,] ({COUNT})",
    "profiled": r"PERF_COUNT ?[:,] (?:YES|True)",
    "precision": r"INFERENCE_PRECISION_HINT ?[:,] (?:<Type: ')?(b?f(?:loat)?\d\d)",
    "hint": r"PERFORMANCE_HINT ?[:,] (?:PerformanceMode\.)?(LATENCY|THROUGHPUT|CUMULATIVE_THROUGHPUT)",
    "groups": rf"Defined {COUNT} tensor groups:((?: {_INFO}\S{{1,200}}: ?\[[\d,]{{1,100}}\]){{1,50}})",
    "mode": rf"Start inference (a?sync)h?ronously(?:, ({COUNT}) inference requests)?",
    "filling": r"Benchmarking in full mode",
    "first": rf"First inference took ({NUMBER}) ms",
    "dumped": r"\[Step 11/11\]",
}
_PROPERTIES = ("threads", "streams", "profiled", "precision", "hint")  # AUTO lists them for each device.
_RESULTS = {
    "devices": rf"Execution Devices:{_DEVICES}",
    "iterations": rf"Count: ?({COUNT}) iterations",
    # Before 2022 the latency was the median alone.
    "duration": rf"Duration: ?{NUMBER} ?ms(?: {_INFO}Latency: ?({NUMBER}) ?ms)?",
    "latency": rf"Latency:((?: {_INFO}{_FIGURE}){{1,4}})",
    "rate": rf"Throughput: ?({NUMBER}) ?FPS",
    "error": r"\[ ERROR \] (?:Exception from \S{1,200} ){0,9}([^\n]{0,200})",
}
_INPUT = r"(\S{1,200}) \(node: \S{1,200}\) : (\w{1,10}) / \[[^\]]{0,60}\] / [\[{]([^\]}]{0,200})[\]}]"
_FIELDS = {"median": "median_ms", "average": "mean_ms", "avg": "mean_ms", "min": "min_ms", "max": "max_ms"}
_FIELDS |= {"50": "median_ms", "90": "p90_ms", "99": "p99_ms"}
_CHOOSERS = ("AUTO", "MULTI", "HETERO", "BATCH")


@known_by(r"\[Step \d", r"Count: *\d+ iterations", r"Throughput: *[\d.]+ *FPS")
def read(report: Report) -> Iterator[Found]:
    if not re.search(r"\[Step \d+/11\]|Count: ?\d+ iterations|Throughput: ?[\d.]+ ?FPS", report.flat):
        return
    repeating = (*_PROPERTIES, "batch", "error")
    for run in split_runs(
        report, before=_SETTINGS, results=_RESULTS, repeating=repeating, first="command", last="rate"
    ):
        is_ours = bool(run.keys() & {"start", "mode", "iterations", "devices"})
        if ("latency" in run and (is_ours or "rate" in run)) or (is_ours and run.text("duration")):
            yield _reading(report, run)
        elif is_ours and "error" in run:
            reason = f"benchmark_app failed: {run['error'][0][1]}"
            yield report.unread(run.offset("error"), reason, tool_error=True)
        elif is_ours:
            offset = run.offset("iterations", "mode", "start", "devices")
            yield report.unread(offset, "this benchmark_app run has no latency")


def _latencies(run: Run) -> dict[str, float | None]:
    printed = re.findall(_FIGURE.replace(" ", r"\s"), run.text("latency") or "")
    found = {name.split()[0].lower(): milliseconds(number, unit) for name, number, unit in printed}
    return found or {"median": run.number("duration")}


def _devices(run: Run) -> list[str]:
    """Those that ran. What AUTO or HETERO was offered says nothing of that."""
    if "devices" in run:
        # AUTO puts the CPU in brackets while it stands in for a device that is still compiling.
        return re.findall(r"[A-Z]{3,8}(?:\.\d+)?", run.text("devices") or "")
    named = option(run.text("command"), "-d|--target_device") or run.text("plugin") or ""
    return [named] if re.fullmatch(r"[A-Z]{3,8}(\.\d{1,2})?", named) and named not in _CHOOSERS else []


def _inputs(report: Report, run: Run) -> list[re.Match[str]]:
    """As they were configured, which is after any reshaping."""
    if "configured" not in run:
        return []
    start = run.offset("configured")
    ends = report.find(r"outputs:|\[Step 7/11\]", start, run.end)
    return report.find(_INPUT, start, ends[0].start()) if ends else []


def _data_shapes(run: Run) -> str | None:
    """What a model with open shapes was fed in turn."""
    printed = re.findall(r"(\S+):\s?(\[[\d,]+\])", run.text("groups") or "")
    return " ".join(map("".join, printed)) or option(run.text("command"), "-data_shape")


def _reading(report: Report, run: Run) -> Found:
    command, devices, inputs = run.text("command"), _devices(run), _inputs(report, run)
    path = re.search(r"(?<!\S)(?:-m|--path_to_model)[= ](\"[^\"]+\"|'[^']+'|\S+)", command or "")
    # A notebook shows the variable, not its value.
    model = path[1].strip("'\"") if path and not re.search(r"[${][^/\\]*$", path[1]) else None
    agreed = (field for field in _PROPERTIES if len({each.groups() for each in run.get(field, ())}) == 1)
    known = Run({field: run[field] for field in agreed})
    precision = (known.text("precision") or "").replace("float", "f")
    requests = int(run["mode"][0][2] or 1) if "mode" in run else 1
    batch, streams = run.integer("batch"), known.integer("streams") or 1
    params = given(
        performance_hint=run["hint"][0][1].lower() if "hint" in run else None,
        precision=precision,
        threads=known.integer("threads") or None,
        streams=streams if streams > 1 else None,
        requests=requests if requests > 1 else None,
        batch_size=batch if batch != 1 else None,
        device_id=int(devices[0].partition(".")[2] or 0) or None if len(devices) == 1 else None,
        op_profiling="profiled" in known or None,
        host_copies="filling" in run or None,
        data_shape=_data_shapes(run),
    )
    sizes = {each[1]: "".join(each[3].split()) for each in inputs}
    params |= {f"shape.{k}": v.replace(",", "x") for k, v in sizes.items() if re.fullmatch(r"[\d,?.]+", v)}
    latencies = _latencies(run)
    return report.reading(
        run.offset("latency", "duration"),
        TOOL,
        name=re.sub(r"(?<=.)\.(?:xml|blob|pdmodel)$", "", report.name_for(model, TOOL)),
        model_path=model,
        params=params,
        runtime="openvino",
        runtime_version=run.text("version"),
        backend="+".join(sorted({each.partition(".")[0].lower() for each in devices})) or None,
        iterations=run.integer("iterations"),
        **{_FIELDS[name]: ms for name, ms in latencies.items() if name in _FIELDS},
        load_ms=round((run.number("read") or 0) + compiled, 6)
        if (compiled := run.number("compile"))
        else None,
        first_run_ms=run.number("first"),
        items_per_s=run.number("rate") or None,
        environment=given(
            arguments=command,
            precision=precision,
            execution_devices=devices,
            api=run.text("mode"),
            input_types={each[1]: each[2] for each in inputs},
            **{f"p{name}_ms": ms for name, ms in latencies.items() if name not in _FIELDS},
        ),
    )
