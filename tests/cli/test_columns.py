import pytest
from typer.main import get_command

from benchfleet.cli import columns
from benchfleet.cli.main import app
from benchfleet.cli.options import Format
from benchfleet.cli.output import print_rows
from benchfleet_contract.errors import InputError
from benchfleet_contract.metrics import Metric
from benchfleet_contract.results import Result
from tests.queries.made import result


def test_a_result_with_no_median_shows_its_best_time_under_its_own_name(capsys):
    rows = [result(1.0, mean_ms=9.0), result(None, mean_ms=2.0, min_ms=9.0), result(None, min_ms=3.0)]
    print_rows(Result, rows, columns.of_results(rows), Format.MARKDOWN)
    header, _, *lines = capsys.readouterr().out.splitlines()
    assert header.endswith("| median ms | mean ms | min ms |")
    assert [[cell.strip() for cell in line.split("|")[-4:-1]] for line in lines] == [
        ["1.000", "", ""],
        ["", "2.000", ""],
        ["", "", "3.000"],
    ]


@pytest.mark.parametrize(
    ("rate", "shown"),
    [
        (0.25, "0.2500"),
        (999.0, "999.0"),
        (2600.0, "2.600k"),
        (999_990.0, "1.000M"),
        (8_070_475_070.0, "8.070G"),
        (3.1e13, "31.00T"),
    ],
)
def test_a_table_shortens_a_rate_with_a_prefix(rate, shown, capsys):
    print_rows(Result, [result(1.0, items_per_s=rate)], columns.of_results([]), Format.TABLE)
    header, _, row = capsys.readouterr().out.splitlines()
    assert (header.split()[-1], row.split()[-1]) == ("items/s", shown)


def test_a_table_shows_own_metrics_and_the_chosen_one(capsys):
    wer, size = Metric(unit="%").of(-7.1), Metric(unit="MB").of(3)
    rows = [result(None, metrics={"wer": wer, "model_size_mb": size})]
    for chosen, ending in [(None, "| wer (%) |"), ("model_size_mb", "| model_size_mb | wer (%) |")]:
        print_rows(Result, rows, columns.of_results(rows, chosen), Format.MARKDOWN)
        header, _, row = capsys.readouterr().out.splitlines()
        assert header.endswith(ending) and row.endswith("| -7.100 |")


def test_a_wrong_column_is_refused_before_anything_is_changed(monkeypatch):
    monkeypatch.setattr("benchfleet.lab.session.open_lab", lambda *_: pytest.fail("The lab was opened."))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    command = get_command(app)
    for line in [
        *(f"schedule {verb} x" for verb in ("update", "pause", "resume", "run")),
        *("schedule add x.yaml --cron @daily", "exclude x", "include x", "delete x", "devices check a"),
        *("series rename x y", "series move --to y", "alerts confirm x", "alerts threshold x 5%"),
        "submit --op matmul --param size=8",
    ]:
        with pytest.raises(InputError, match="nope"):
            command([*line.split(), "--columns", "nope"], standalone_mode=False)
