from benchfleet.cli.following import skipped_text, split_shared
from benchfleet_contract.sweeps import Job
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


def test_long_titles_of_skipped_jobs_get_a_line_each():
    def lines(*each):
        jobs = [Job.model_construct(name="pack", params=params, device=None, labels={}) for params in each]
        return skipped_text(jobs, "no GPU").split("\n  ")

    assert lines({"n": 1}, {"n": 2}) == ["Skipped pack n=1, pack n=2: no GPU"]
    assert lines(SHARED | {"n": 1}, SHARED | {"n": 2}) == [
        "Skipped 2 jobs: no GPU",
        "All have op=conv batch=32 kernel=3",
        "pack n=1",
        "pack n=2",
    ]
    many = lines(*({"faces": n, "way": "vectorised"} for n in range(7)))
    assert (len(many), many[0], many[-1]) == (7, "Skipped 7 jobs: no GPU", "and 2 more")
