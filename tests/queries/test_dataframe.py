import sys

import pytest

from benchfleet.dataframes import Rows
from benchfleet_contract.errors import BenchfleetError
from benchfleet_contract.results import Result
from tests.support.bench import case, device
from tests.support.bench_client import client_of


def test_params_and_labels_become_columns(bench):
    bench.beat(device("a", "cpu"))
    sweep = bench.submit(case("x", params={"size": 1}, labels={"name": "old"}), case("y", params={"size": 4}))
    bench.run_all()
    results = client_of(bench).results(sweep=sweep)
    assert isinstance(results, list)
    frame = results.to_dataframe()
    assert frame[["name", "param.size", "median_ms"]].values.tolist() == [["x", 1, 2.0], ["y", 4, 2.0]]
    assert frame["label.name"].dropna().tolist() == ["old"]
    assert str(frame["measured_at"].dt.tz) == "UTC" and frame["load_ms"].dtype == "float64"
    assert client_of(bench).history().to_dataframe()["name"].tolist() == ["x", "y"]


def test_no_results_still_have_their_columns():
    frame = Rows(Result).to_dataframe()
    assert frame.empty and "median_ms" in frame


def test_without_pandas_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(BenchfleetError, match="pip install pandas"):
        Rows(Result).to_dataframe()
