"""A table in a command's output."""

import pytest

from benchfleet.importers.plain_csv.printed import read_printed
from benchfleet_contract.imports import Unread
from benchfleet_contract.metrics import Metric


def test_rows_are_found_among_logs_and_told_apart_by_their_settings():
    table = "name,size,median_ms,wer,gflops\ndec,256,12.5,7.1,3.25\ndec,512,24.8,7.4,9.5\n"
    printed = "loading, median_ms: soon\n" * 60 + table + 'done\n{"a": 1, "b": 2}\n'
    found = read_printed(printed, "bench", {"wer": Metric(unit="%")})
    assert [(each.name, each.params, each.median_ms, each.value("wer")) for each in found] == [
        ("dec", {"size": 256}, 12.5, 7.1),
        ("dec", {"size": 512}, 24.8, 7.4),
    ]


@pytest.mark.parametrize(
    "printed",
    ["mean_ms\n1.5\ndone", "threads;mean_ms\r\n2;1,5\r\n", "\x1b[1mmean_ms\x1b[0m\n\x1b[32m1.5\x1b[0m"],
)
def test_rows_without_a_name_take_the_benchmarks(printed):
    assert [(each.name, each.mean_ms) for each in read_printed(printed, 'a,"b"', {})] == [('a,"b"', 1.5)]


def test_a_row_that_cannot_be_read_is_reported_by_its_line():
    good, bad = read_printed("hello\nname,mean_ms\na,1\nb,-4\n", "bench", {})
    assert (good.name, type(bad), bad.line) == ("a", Unread, 4)


@pytest.mark.parametrize("printed", ['{"name": "x", "wer": 3}', "name,wer_total\na,1", "wer: 3\n4"])
def test_other_output_is_no_table(printed):
    assert read_printed(printed, "bench", {"wer": Metric()}) == []


def cases(printed):
    return [(each.name, each.params) for each in read_printed(printed, "b", {}) if type(each) is not Unread]


@pytest.mark.parametrize(
    "summary",
    [
        "Total,768,3",
        "TOTAL (2 cases):,,3",
        "mean,384,1.5",
        "Average,-,1.5\nmax,,2",
        "dec,total,3",
        "Sum,768,3",
    ],
)
def test_a_summary_is_no_result(summary):
    table = "name,size,median_ms\ndec,256,1\ndec,512,2\n"
    assert cases(table + summary) == cases(table) == [("dec", {"size": 256}), ("dec", {"size": 512})]


def test_a_case_may_be_called_as_a_summary_is():
    assert len(cases("name,n,median_ms\nadd,8,1\nsum,8,1\nmean,8,1")) == 3
    assert len(cases("name,median_ms\nadd,1\nmul,1\nsum,5\nmean,2.3")) == 3
    assert cases("name,median_ms\ntotal,1") == [("total", {})]
    assert cases("size,median_ms\n8,1\nmean,1") == [("b", {"size": 8})]


@pytest.mark.parametrize("sibling", ["", "dec,512,2,fast,9.5,oops,77\n", "dec,256,2,slow,9,2,78\n"])
def test_a_rows_params_depend_on_no_other_row_and_on_nothing_measured(sibling):
    for measured in ("3,1,70", "3.25,1.1,71"):
        table = f"name,size,order,mode,gflops,median_ms,faults\n{sibling}dec,256,2,fast,{measured}"
        assert cases(table)[-1] == ("dec", {"size": 256, "order": 2, "mode": "fast"})


def test_an_unreadable_namesake_keeps_its_place():
    assert cases("name,median_ms\na,oops\na,2") == [("a", {"occurrence": 2})]
