"""Other tools' reports, plain tables and our own exports."""

import json
from pathlib import Path

from hypothesis import given
from pydantic_core import to_json

from benchfleet.transfer.files import opened
from benchfleet_contract.batches import ImportedEntry
from benchfleet_contract.errors import InputError
from benchfleet_contract.transfer import ImportOptions
from tests.fuzz.mutating import fuzzing, mutated, survived
from tests.importers.samples import REPORTS

TABLES = [
    "Results\nname,device,date,mean_ms,min_ms,max_ms,iterations,threads,peak_memory_mb,items_per_s\n"
    "net,pi,2026-01-31T10:00:00+01:00,2.5,2,3,10,4,12.5,400\nnet,pi,13/02/2026 10:00 GMT+2,3 ms,2,4,9\n",
    "name;timestamp;avg_ms;samples_ms;cooldown_s\nnet;1767225600;1.234,5;1,5 2,5;1\nb;45000,5;2;[1, 2];0\n",
    'name,mean_ms,params,labels,environment,date\nnet,1,"{""n"": 1}","{""a"": ""b""}","{""x"": [1.5]}",'
    "3 Jan 2026\n",
]
_RESULT = {
    **{"id": "r1", "name": "net", "source": "measured", "measured_at": "2026-01-31T10:00:00+01:00"},
    **{"params": {"n": 1}, "samples_ms": [1.5, 2], "min_ms": 1.5, "max_ms": 2, "items_per_s": 5},
    **{"environment": {"x": 1}, "conditions": {"before": {"temperature_c": 40}}, "model_source": "a"},
}
_EXPORT = [{"benchfleet_export": 1}, {"result": _RESULT}, {"lab": {"devices": []}}, {"end": {"lines": 2}}]
OWN = ["\n".join(map(json.dumps, _EXPORT)), json.dumps([_RESULT, _RESULT], indent=1)]


def imported(text):
    Path("results").write_text(text)
    with opened(Path("results"), ImportOptions()) as file:
        return list(file)


def check_import(text):
    with survived(InputError):
        for item in imported(text):
            if isinstance(item, dict):
                json.dumps(item, allow_nan=False)
                result = ImportedEntry.model_validate_json(to_json(item))
                figures = [value for value in vars(result).values() if isinstance(value, float)]
                assert all(0 <= figure < 1e100 for figure in figures + (result.samples_ms or []))
                assert result.max_ms is None or (result.min_ms or 0) <= result.max_ms
            else:
                item.model_dump_json()


@fuzzing
@given(mutated(list(REPORTS.values())))
def test_reports(text):
    check_import(text)


@fuzzing
@given(mutated(TABLES))
def test_tables(text):
    check_import(text)


@fuzzing
@given(mutated(OWN))
def test_exports(text):
    check_import(text)
