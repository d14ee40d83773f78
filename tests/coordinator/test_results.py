import pytest

from benchfleet_contract.http import NEXT_CURSOR_HEADER
from tests.support.bench import case, device


@pytest.fixture
def lab(bench):
    bench.beat(device("cpu", "cpu"))
    bench.submit(case("net[1]", labels={"build": "old"}), case("100%_net"))
    bench.run_all()
    bench.wait(3600)
    bench.beat()
    bench.submit(case("net1", labels={"build": "new"}), case("Net2", labels={"build": "new"}))
    bench.run_all()
    return bench


def test_filters(lab):
    for filters, expected in [
        ({}, ["Net2", "net1", "100%_net", "net[1]"]),
        ({"name": "net*"}, ["net1", "net[1]"]),
        ({"name": "100%_net"}, ["100%_net"]),
        ({"name": "%"}, []),
        ({"label": "build=new"}, ["Net2", "net1"]),
        ({"since": "2026-03-01T14:30:00+02:00"}, ["Net2", "net1"]),
        ({"device": "kind=gpu"}, []),
    ]:
        assert [result["name"] for result in lab.get("/results", **filters)] == expected, filters


def test_pages_add_up_to_the_whole(lab):
    sweep = lab.get("/sweeps")[0]["id"]
    for path, filters in [("/results", {}), ("/jobs", {}), ("/sweeps", {}), ("/results", {"sweep": sweep})]:
        rows, params = [], {**filters, "limit": 1}
        while True:
            response = lab.call("GET", path, params=params)
            rows += response.json()
            if NEXT_CURSOR_HEADER not in response.headers:
                break
            params["cursor"] = response.headers[NEXT_CURSOR_HEADER]
        assert len(rows) > 1 and rows == lab.get(path, **filters)
