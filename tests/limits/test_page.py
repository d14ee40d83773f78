"""docs/reference/limits.md says what the code does."""

import re
from pathlib import Path

from pydantic import TypeAdapter

from benchfleet.importers.lines import MAX_LINE_CHARS
from benchfleet.operators.parameters import MAX_TENSOR_BYTES, MAX_WEIGHT_BYTES
from benchfleet.sweeps.operators import MAX_SWEEP_WEIGHT_BYTES
from benchfleet.sweeps.size import MAX_GRID_VALUES
from benchfleet.transfer.files import MAX_REPORT_BYTES, MAX_REPORT_LINES, MAX_UNREADABLE_LINES
from benchfleet_contract import base, commands, http, limits, pairs, profiles, transfer, yaml_files
from benchfleet_contract.settings import Settings
from benchfleet_worker.inputs.given import MAX_UNPACKED_BYTES
from benchfleet_worker.runtimes.ncnn import param

UNITS = {"": 1, "bytes": 1, "characters": 1, "s": 1, "MB": 2**20, "GB": 2**30, "minutes": 60, "days": 86400}
SHARED = {
    "files in an artifact": "MAX_FILES_PER_ARTIFACT",
    "a file's or folder's name": "MAX_FILE_NAME_BYTES",
    "a sweep file": "MAX_SWEEP_FILE_BYTES",
    "jobs in a sweep": "MAX_JOBS_PER_SWEEP",
    "samples in a run": "MAX_SAMPLES",
    "repeats of a run": "MAX_REPEATS",
    "cold starts of a run": "MAX_COLD_STARTS",
    "stages in a pipeline": "MAX_STAGES",
    "streams at once": "MAX_STREAMS",
    "measurements in an outcome": "MAX_MEASUREMENTS",
    "a time in a case": "MAX_SECONDS",
    "an attempt's log": "MAX_LOG_CHARS",
    "an attempt's phase lines": "MAX_PHASE_LINES",
    "values for one input": "MAX_INPUT_VALUES",
    "redirects in a fetch": "MAX_REDIRECTS",
    "tries at a download": "MAX_DOWNLOAD_TRIES",
    "waiting between them": "MAX_DOWNLOAD_WAIT_S",
    "the fetches for one sweep": "MAX_FETCH_S",
    "a body with cases or results": "MAX_BULK_BODY_BYTES",
    "a body with a list": "MAX_LIST_BODY_BYTES",
    "any other body or form": "MAX_BODY_BYTES",
    "pairs of series in `compare`": "MAX_COMPARED_PAIRS",
    "runs in one row of `compare --by`": "MAX_RIVAL_RUNS",
    "a registry's listing": "MAX_LISTING_BYTES",
    "JSON nesting": "MAX_JSON_DEPTH",
    "JSON values": "MAX_JSON_VALUES",
    "keys in a JSON object": "MAX_JSON_KEYS",
}


def test_the_table_has_every_limit_at_its_value():
    page = (Path(__file__).parents[2] / "docs/reference/limits.md").read_text()
    rows = re.findall(r"^\| ([^|]+) \| ([\d,]+) ?(\w*) \|", page, re.MULTILINE)
    stated = {what: int(number.replace(",", "")) * UNITS[unit] for what, number, unit in rows}
    name, text, labels = (TypeAdapter(kind).json_schema() for kind in (base.Name, base.Text, base.Labels))
    [label] = labels["patternProperties"].values()
    assert set(SHARED.values()) == {each for each in vars(limits) if each.startswith("MAX_")}
    assert stated == {what: getattr(limits, constant) for what, constant in SHARED.items()} | {
        "an uploaded or fetched file": Settings().max_upload_gb * 2**30,
        "an import from a pipe": Settings().max_upload_gb * 2**30,
        "one token's stored files": Settings().max_stored_gb * 2**30,
        "one token's queued jobs": Settings().max_queued_jobs,
        "any download's time": limits.MAX_FETCH_S,
        "unreadable rows at the start of a CSV or an export": MAX_UNREADABLE_LINES,
        "YAML nesting": yaml_files.MAX_DEPTH,
        "YAML values": yaml_files.MAX_VALUES,
        "YAML text": yaml_files.MAX_CHARS,
        "values in a grid": MAX_GRID_VALUES,
        "pairs in a comparison": pairs.MAX_PAIRS,
        "a command's arguments": commands.MAX_ARGUMENT_CHARS,
        "a command's output": commands.MAX_OUTPUT_BYTES,
        "results from a command": commands.MAX_READINGS,
        "rows in a profile": profiles.MAX_PROFILE_ROWS,
        "an operator's tensor": MAX_TENSOR_BYTES,
        "an operator's weights": MAX_WEIGHT_BYTES,
        "operators' weights in a sweep": MAX_SWEEP_WEIGHT_BYTES,
        "an inputs file, unpacked": MAX_UNPACKED_BYTES,
        "an ncnn `.param` file": param.MAX_BYTES,
        "a name": name["maxLength"],
        "a path, address or other text": text["maxLength"],
        "labels": labels["maxProperties"],
        "a label's value": label["maxLength"],
        "an imported report": MAX_REPORT_BYTES,
        "lines in an imported report": MAX_REPORT_LINES,
        "a line of a CSV or an export": MAX_LINE_CHARS,
        "results in one import request": transfer.MAX_BATCH_ROWS,
        "rows in a page": http.MAX_PAGE_ROWS,
    }
