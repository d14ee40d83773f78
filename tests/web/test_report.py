from contextlib import nullcontext
from html.parser import HTMLParser
from types import SimpleNamespace

import pytest

from benchfleet.cli import report
from benchfleet_contract.errors import InputError, NotFoundError
from tests.support.bench import case, device
from tests.support.bench_client import client_of

HOSTILE = "</script><img src=x onerror='alert(1)'>"


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.found, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(autouse=True)
def lab(bench, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(report, "lab_session", lambda: nullcontext(SimpleNamespace(client=client_of(bench))))
    bench.beat(device("box", kind="cpu"))


def test_a_report_is_one_file_in_which_names_stay_text(bench, tmp_path, capsys):
    sweep = bench.submit(case(HOSTILE, threads=1), case(HOSTILE, threads=2), name=HOSTILE)
    bench.run_all(caveats=[{"code": "hot", "message": "Let it cool."}])
    report.report(sweep)
    assert capsys.readouterr().out == f"sweep-{sweep}.html\n"
    page = Tags((tmp_path / f"sweep-{sweep}.html").read_text(encoding="utf-8"))
    assert not [tag for tag, attributes in page.found if {"src", "href", "onerror"} & set(attributes)]
    assert [tag for tag, _ in page.found].count("script") == 3
    labels = [attributes["aria-label"] for _, attributes in page.found if "data-figure" in attributes]
    assert labels == [
        "Median time against threads; a cross is a suspect run",
        *["3 samples in order", "Histogram of all 3 samples"] * 2,
    ]
    assert all(text in page.text for text in (HOSTILE, "Let it cool.", "plotly.js v"))


def test_an_unfinished_sweep_says_so_and_needs_no_chart_library(bench, tmp_path):
    report.report(bench.submit(case()), tmp_path / "r.html")
    text = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "had not finished" in text
    assert "Plotly" not in text


def test_a_mistake_leaves_an_earlier_report_alone(bench, tmp_path):
    (earlier := tmp_path / "r.html").write_text("earlier")
    with pytest.raises(NotFoundError):
        report.report("nothing", earlier)
    with pytest.raises(InputError, match="folder that exists"):
        report.report(bench.submit(case()), tmp_path / "missing" / "r.html")
    assert earlier.read_text() == "earlier"
