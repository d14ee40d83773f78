from benchfleet.cli.shared_params import split_shared
from tests.queries.made import result

SHARED = {"op": "conv", "batch": 32, "kernel": 3}


def with_params(*each):
    return [result(1.0).model_copy(update={"params": params}) for params in each]


def test_rows_keep_only_what_sets_them_apart():
    shared, rows = split_shared(with_params(SHARED | {"stride": 1, "threads": 4}, SHARED | {"stride": 2}))
    assert shared == SHARED
    assert [row.params for row in rows] == [{"stride": 1, "threads": 4}, {"stride": 2}]


def test_a_lone_row_and_short_params_stay_whole():
    for rows in ([], with_params(SHARED), with_params({"threads": 1}, {"threads": 1})):
        assert split_shared(rows) == ({}, rows)
