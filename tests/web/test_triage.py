import re

import pytest

from benchfleet.store.tables import alerts, incidents
from tests.support.engines import BOTH_ENGINES, database_url, engine  # noqa: F401
from tests.support.nights import QUIET, SLOW, store_nights


def step(bench, name):
    store_nights(bench, QUIET, name, runtime_version="1")
    store_nights(bench, SLOW, name, runtime_version="2")
    return bench.get("/alerts", name=name)[0]


def undo_address(reply):
    return re.search(r'action="(/decisions/\w+/undo)', reply.text)[1]


@BOTH_ENGINES
def test_an_undo_takes_back_an_incident_with_the_alerts_that_joined_it_since(bench, web):
    undo = undo_address(web.act(f"/incidents/{step(bench, 'a')['incident']}", state="dismissed"))
    assert step(bench, "b")["state"] == "dismissed"
    assert "2 dismissed" in web.get("/alerts").text
    assert web.act(undo).status_code == web.act(undo).status_code == 200
    step(bench, "c")
    with bench.coordinator.database.read() as tx:
        assert {(row.state, row.triaged, row.triaged_by) for row in tx.execute(alerts.select())} == {
            ("open", False, None)
        }
        assert {(row.state, row.decision) for row in tx.execute(incidents.select())} == {("open", None)}


def test_an_undo_never_overrides_a_later_decision(bench, web):
    ids = [step(bench, name)["id"] for name in "ab"]
    undo = undo_address(web.act("/alerts", alert=ids, state="dismissed"))
    bench.call("PATCH", "/alerts", json={"ids": ids[:1], "state": "acknowledged"})
    refusal = web.act(undo)
    assert refusal.status_code == 409 and ids[0] in refusal.text
    assert {each["state"] for each in bench.get("/alerts")} == {"acknowledged", "dismissed"}


def test_all_that_match_means_those_that_were_counted(bench, web):
    for name in ("a1", "a2", "b"):
        step(bench, name)
    assert web.act("/alerts?name=a*", matching=1, state="dismissed").status_code == 409
    assert web.act("/alerts?name=a*", state="dismissed").status_code == 400
    reply = web.act("/alerts?name=a*&state=open&back=//a.invalid", matching=2, state="dismissed")
    assert (reply.url.host, reply.url.path) == ("testserver", "/alerts")
    assert [each["name"] for each in bench.get("/alerts", state="open")] == ["b"]


@pytest.mark.parametrize("address", ["/alerts", "/history", "/series", "/jobs"])
def test_a_bad_filter_comes_back_in_its_form(web, address):
    for bad in ({"device": "state=asleep"}, {"cursor": "asleep"}):
        reply = web.get(address, params={"name": "<kept>", **bad})
        assert reply.status_code == 400
        assert 'value="&lt;kept&gt;"' in reply.text and "asleep" in reply.text.partition('id="message"')[2]
