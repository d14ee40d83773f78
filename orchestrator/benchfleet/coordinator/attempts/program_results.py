"""The results in what a `command` job's program printed."""

import hashlib
import json
import re
from collections.abc import Sequence

from pydantic import JsonValue

from benchfleet.analysis.verdicts import judged
from benchfleet.importers.namesakes import Namesakes
from benchfleet.store.identifiers import random_id
from benchfleet_contract.analysis.statistics import summarise
from benchfleet_contract.base import Scalar
from benchfleet_contract.cases import Case
from benchfleet_contract.commands import COMMAND, MAX_READINGS, ProgramOutput
from benchfleet_contract.errors import InputError
from benchfleet_contract.imports import Reading, Unread
from benchfleet_contract.redaction import redact
from benchfleet_contract.results import Caveat, read_values
from benchfleet_contract.transfer import Entry

PARTIAL_OUTPUT = "partial_output"
_CPU_BACKENDS = ("cpu", "xnnpack")
_MOST_NAMED = 3
_JSON_LINE = re.compile(r"""\s*\{\s*["'}]""")
_C_NOT_FINITE = re.compile(r"(?<=:)\s*[-+]?(?:(nan)|inf(?:inity)?)(?:\(\w*\))?(?=\s*[,}])", re.IGNORECASE)


def read_results(case: Case, job_params: dict[str, Scalar], output: ProgramOutput) -> list[Entry]:
    """One for each reading, yet to be dated and given its job. Raises InputError if there is none."""
    printed = _last_json_line(output.stdout)
    values, missing = read_values(case.metrics, printed)
    try:
        items = _read(case, output)
    except InputError as error:
        if case.tool or not values:
            cause = str(error) if (output.stderr + output.stdout).strip() else "it printed nothing"
            if missing:
                cause = missing[0].message + (f" It also {error}" if case.tool else "")
            elif not case.metrics and isinstance(printed, dict):
                cause += ". To store the numbers in its last line of JSON, name them with --metrics"
            raise InputError(f"{case.model.entry} gave no result: {cause}") from None
        items = [Reading(tool=COMMAND, line=1, name=case.name)]
    if output.device_kind == "gpu":
        items = [_unless_on_cpu(item) if isinstance(item, Reading) else item for item in items]
    readings = [item for item in items if isinstance(item, Reading)]
    unread = [item for item in items if isinstance(item, Unread) and not item.is_note]
    if not readings:
        raise InputError(f"{case.model.entry} gave no readable result: {_reasons(unread)}")
    if len(readings) > MAX_READINGS:
        raise InputError(f"{case.model.entry} gave {len(readings):,} results; the limit is {MAX_READINGS:,}")

    message = f"{len(unread)} more of the output's cases failed or could not be read: {_reasons(unread)}"
    partial = [Caveat(code=PARTIAL_OUTPUT, message=message)] if unread else []
    asked, digest = job_params | {"command": case.name}, _digest(case, output)
    namesakes = Namesakes()
    entries = []
    for index, reading in enumerate(readings):
        params = _params(asked, reading)
        params |= namesakes.params_for(index, reading.name, reading.backend, params)
        figures = {name: value for name, value in reading if value is not None}
        computed = summarise(reading.samples_ms)._asdict() if reading.samples_ms else {}
        told = {"tool": reading.tool, "tool_runtime": reading.runtime, "tool_device": reading.device}
        told["program_sha256"] = output.program_sha256
        ours = {
            "id": random_id(14),
            "params": params,
            "device": None,
            "runtime": case.runtime,
            "source": reading.tool,
            "cooldown_s": output.cooldown_s,
            "conditions": output.conditions,
            "environment": reading.environment | output.environment | {k: v for k, v in told.items() if v},
            "caveats": [
                *reading.caveats,
                *_hardware_caveats(reading, output),
                *output.caveats,
                *partial,
                *_lacking(case, reading, printed),
            ],
            "metrics": reading.metrics
            | {name: case.metrics[name].of(value) for name, value in values.items()},
            "model_source": case.model.source,
            "model_sha256": digest,
            "measured_at": None,
        }
        entries.append(judged(Entry.model_validate(computed | figures | ours), case.threads))
    return entries


def _read(case: Case, output: ProgramOutput) -> list[Reading | Unread]:
    """A tool's report, or else a table. Raises InputError if there is neither."""
    from benchfleet.importers.plain_csv import TOOL
    from benchfleet.importers.plain_csv.printed import read_printed
    from benchfleet.importers.registry import read_report

    reason = ""
    if case.tool != TOOL:
        try:
            return list(read_report(output.stdout, tool=case.tool, name_hint=case.name, stderr=output.stderr))
        except InputError as error:
            if case.tool:
                raise
            reason = f"{error}; "
    if items := read_printed(output.stdout, case.name, case.metrics):
        return items
    raise InputError(f"{reason}found no CSV row with a column such as median_ms, or one that metrics names")


def _lacking(case: Case, reading: Reading, printed: dict[str, JsonValue] | str) -> list[Caveat]:
    if isinstance(printed, str) and reading.tool == "csv":
        printed = f"its row of the table has no value for it, and {printed}"
    in_table = [name for name in case.metrics if reading.value(name) is not None]
    return read_values([name for name in case.metrics if name not in in_table], printed)[1]


def _last_json_line(stdout: str) -> dict[str, JsonValue] | str:
    """Or why there is none. An earlier line may tell of progress, so it never replaces a broken one."""
    line = next(filter(_JSON_LINE.match, reversed(re.split(r"[\r\n]", stdout))), None)
    if line is None:
        return "no line of the standard output is a JSON object"
    try:
        spelt = _C_NOT_FINITE.sub(lambda found: "NaN" if found[1] else "Infinity", line)
        return dict(json.loads(spelt, parse_int=float))
    except (ValueError, RecursionError):
        return f"the last line of JSON is not valid ({redact(line)[:80]!r})"


def _params(asked: dict[str, Scalar], reading: Reading) -> dict[str, Scalar]:
    """The report says what ran. Where something else was asked for, that still tells the series apart."""
    differing = {name: value for name, value in asked.items() if reading.params.get(name, value) != value}
    return asked | reading.params | {f"asked.{name}": value for name, value in differing.items()}


def _digest(case: Case, output: ProgramOutput) -> str | None:
    sent = case.package.digest if case.package else None
    if case.model.on_device and sent:
        return hashlib.sha256(f"{output.program_sha256}\n{sent}".encode()).hexdigest()
    return sent or output.program_sha256


def _unless_on_cpu(reading: Reading) -> Reading | Unread:
    if reading.backend not in _CPU_BACKENDS:
        return reading
    reason = "it ran on the CPU, not on this GPU: turn the program's GPU on, or use --device kind=cpu"
    return Unread(line=reading.line, text=reading.name, reason=reason)


def _hardware_caveats(reading: Reading, output: ProgramOutput) -> list[Caveat]:
    backend = reading.backend
    if output.device_kind == "cpu" and backend not in (None, *_CPU_BACKENDS):
        message = f"The report shows a run on {backend}, though the job's device is the host's CPU."
        return [Caveat(code="other_hardware", message=message)]
    if output.device_kind != "gpu" or backend == "cuda":
        return []
    # Only CUDA heeds CUDA_VISIBLE_DEVICES.
    message = "The report doesn't show that this GPU did the work; the CPU or another GPU may have."
    return [Caveat(code="gpu_unconfirmed", message=message)]


def _reasons(unread: Sequence[Unread]) -> str:
    return redact("; ".join(f"{each.reason[:200]} ({each.text[:80]!r})" for each in unread[:_MOST_NAMED]))
