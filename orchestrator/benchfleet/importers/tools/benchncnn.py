"""ncnn's benchncnn: blocks of settings and rows, often many under the names of their devices."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from benchfleet.importers.report import NUMBER, ROW_END, Found, Report, given, known_by, model_name, moment
from benchfleet.importers.runs import Run, split_runs
from benchfleet_contract.results import Caveat

TOOL = "benchncnn"
_SETTINGS = {
    "prompt": r"(?<!\S)([\w-]{1,60}):/data/\S{0,200} ?[$#]",
    "gpu": r"\[(\d{1,2}) ([^\[\]]{1,150})\] queueC",
    **{
        name: rf"{name} ?= ?(-?\d{{1,9}})"
        for name in ("loop_count", "num_threads", "powersave", "gpu_device", "cooling_down")
    },
}
# A name that ends in a colon is another tool's label.
_ROW = r"(?<!\S)(\S{1,300}+)(?<![:,]) min ?="
_FIGURES = re.compile(
    rf" ?({NUMBER}) max ?= ?({NUMBER}) avg ?= ?({NUMBER})(?: median ?= ?({NUMBER}))?"
    rf"(?:[`|]|{ROW_END})(?! std=)"
)
# benchncnn ignores what loading and extracting return, and times whatever is left. ncnn's complaints about
# the machine, such as an unreadable /proc file or a missing Vulkan driver, leave the model running.
_FAILURE = (
    r"(?:fopen|_wfopen|AAssetManager_open) (?!/proc/|/sys/)\S{1,300} failed|network graph not ready"
    r"|find_(?:blob|layer)_index_by_name \S{1,200} failed|layer \S{1,200} not exists or registered"
    r"|(?:layer (?:load_param|load_model|create_pipeline|upload_model)|ParamDict|ModelBin)"
    r"(?: \S{1,200}){0,4}? (?:failed|not implemented)|(?:parse|read) \w{1,30} failed|param is too old"
    r"|invalid layer_count or blob_count|load_model error at layer|id < NCNN_MAX_PARAM_COUNT failed"
    r"|please build ncnn with \w{1,40}|impossible matmul|batch size mismatch"
    r"|out of (?:compute|transfer) queue"
    r"|(?:compile_spirv_module|compile spir-v module|create_shader_module|new_pipeline) failed"
    r"|vk(?!CreateInstance|Enumerate|Get|\w{1,10}PipelineCache)[A-Z]\w{1,40} failed"
    r"|resolve_shader_info failed -?\d|create overwritten layer \S{1,200} failed"
    r"|convert_packing from \S{1,30} to \S{1,30} is not supported"
    r"|(?:Convolution|Gemm|MultiHeadAttention)\w{0,20}"
    r" (?:unsupported|int8 [\w\s]{1,40}?(?:mismatch|not supported))"
)
_OWN_MODEL = r"(?<!\S)['\"]?shape=['\"]?(\[[][\d,]{1,200})"
_OTHER_TOOL = re.compile(r"\w+=\S+|count|curr")
_NOT_A_DEVICE = re.compile(
    r"(?i)\b(?:results?|bench\w*|usage|output|build|tests?|before|after|performance|logs?|runs?|summary|details?"
    r"|threads?|cores?|notes?|description|example|baseline|context|environment)\b|^(?:[cg]pu|vulkan|ncnn|fp\d+|int8)$"
)
_HARDWARE = re.compile(
    r"(?i)\d ?[GM]Hz|\b(?:cortex|snapdragon|qualcomm|kirin|mediatek|rockchip"
    r"|rk\d{4}|raspberry|nvidia|jetson|geforce"
    r"|quadro|intel|amd|ryzen|xeon|iphone|ipad|macbook|pixel|galaxy|exynos|loongson|huawei|allwinner|amlogic)"
)
_TOOL_OUTPUT = re.compile(r"benchncnn|[$#>%] |[$#>%]$|=|^\[|^WARNING")
_ASIDE = re.compile(r"(?i)test|run on|[\w ]{1,20}:|\W")


@known_by(r"avg *= *\d", "loop_count")
def read(report: Report) -> Iterator[Found]:
    if not re.search(r"avg ?=|loop_count", report.flat):
        return
    offsets, titles = zip((-1, None), *_titles(report), strict=True)
    for run in split_runs(
        report, before=_SETTINGS, results={"row": _ROW}, repeating=("gpu", "row", "prompt")
    ):
        first_section = None
        edge = max([run.above, *(each.end() for name in _SETTINGS for each in run.get(name, ()))])
        for row in run.get("row", ()):
            if _OTHER_TOOL.fullmatch(row[1]):
                continue
            section = bisect_right(offsets, row.start()) - 1
            first_section = section if first_section is None else first_section
            # Settings don't carry over to another device.
            settings = run if section == first_section or titles[section] is None else Run()
            errors = report.find(_FAILURE, edge, row.start())
            edge = row.end()
            figures = _FIGURES.match(report.flat, row.end())
            if figures and errors:
                yield report.spoilt(row.start(), row[1], errors[0])
            elif figures and float(figures[3]) == 0:
                reason = (
                    f"{row[1]} took no time: it failed to run, or is too fast for benchncnn's two decimals"
                )
                yield report.unread(row.start(), reason, tool_error=True)
            elif figures:
                yield _reading(report, row, figures, settings, titles[section])
            elif "loop_count" in run or re.search(r"max ?=.*avg ?=", report.rest_of_line(row.end(), 80)):
                yield report.unread(
                    row.start(), "a benchncnn row needs a number for each of min, max and avg"
                )


def _titles(report: Report) -> Iterator[tuple[int, str | None]]:
    """Where each device's section starts. None where text that names no device may have ended one."""
    level, under_hardware = 0, False
    after_rows = True
    for offset, line in zip(report.starts, report.lines, strict=False):
        heading = (
            None
            if line.fenced
            else re.match(r"(#{2,6}|#(?!.*=)) (?!\S*benchncnn)(.+?)(?: - \w+: | Tested on |$)", line.text)
        )
        if heading:
            depth, hardware = len(heading[1]), bool(_HARDWARE.search(heading[2]))
            # A single # is as likely a page's title or a shell comment.
            named = hardware or (depth > 1 and not _NOT_A_DEVICE.search(heading[2]))
            named &= "=" not in heading[2]
            if hardware or not level or depth <= level or (named and not under_hardware):
                level, under_hardware = depth if named else 0, hardware
                yield offset, heading[2].strip("#* ")[:200] if named else None
        elif _TOOL_OUTPUT.search(line.text):
            after_rows |= "avg" in line.text
        elif not level and not line.fenced:
            if (
                _HARDWARE.search(line.text)
                and len(line.text) <= 200
                and not _ASIDE.match(line.text.lstrip("*"))
            ):
                if not line.text.endswith((".", "?", "!")):
                    yield offset, line.text.strip("*: ")
                    after_rows = False
            elif after_rows:
                yield offset, None


def _reading(
    report: Report, row: re.Match[str], figures: re.Match[str], run: Run, title: str | None
) -> Found:
    index = run.integer("gpu_device")
    gpu = next((match[2].replace("\n", " ") for match in run.get("gpu", ()) if int(match[1]) == index), None)
    on_cpu = (
        index < 0 if index is not None else "loop_count" in run
    )  # Versions without the setting had no Vulkan.
    caveats = []
    emulated = bool(gpu and re.search(r"(?i)llvmpipe|swiftshader", gpu))
    if emulated:
        caveats.append(Caveat(code="software_gpu", message=f"{gpu} runs Vulkan on the CPU"))
    elif index is not None and not on_cpu and not gpu:
        message = f"GPU {index} was asked for but isn't listed, and without one benchncnn runs on the CPU"
        caveats.append(Caveat(code="backend_unconfirmed", message=message))
    low, high, mean, median = figures.groups()
    if float(low) <= float(high) and not float(low) - 0.011 <= float(mean) <= float(high) + 0.011:
        return report.unread(row.start(), "its average is not between its minimum and its maximum")
    date = re.search(r"\[(\d{4}-\d\d-\d\d)\]$", title or "")
    params = given(
        threads=run.integer("num_threads"),
        powersave=run.integer("powersave"),
        gpu_device=None if on_cpu or (gpu and index == 0) else index,
    )
    # Only a model given with param= runs at the command line's shape, and its row is named after that file.
    commands = (
        report.find(_OWN_MODEL, run.above, run.offset("row")) if row[1].endswith(".param") and run else []
    )
    shapes = [
        dims.replace(",", "x") for each in commands[-1:] for dims in re.findall(r"[\d,]*\d(?=\])", each[1])
    ]
    found = given(shape=":".join(shapes), software_gpu=emulated or None)
    return report.reading(
        row.start(),
        TOOL,
        {"params": params | found} if found else None,
        name=model_name(row[1].lstrip("`|")),
        run=run.offset("loop_count") if "loop_count" in run else None,
        params=params,
        device=(title[: date.start()].strip() if title and date else title) or run.text("prompt") or gpu,
        runtime="ncnn",
        backend="cpu" if on_cpu else "vulkan" if gpu else None,
        measured_at=moment(date[1]) if date else None,
        iterations=run.integer("loop_count"),
        min_ms=low,
        max_ms=high,
        mean_ms=mean,
        median_ms=median,
        environment=given(gpu=gpu, gpu_device=index, cooling_down=run.integer("cooling_down")),
        caveats=caveats,
    )
