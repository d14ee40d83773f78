import io
from datetime import date, timedelta

import pytest
from sqlalchemy import delete, update

from benchfleet.coordinator.alerts.announcing import IMPORT_QUIET, watch_results
from benchfleet.coordinator.alerts.grouping import RERUNS_FOR_AN_INCIDENT
from benchfleet.store.tables import alerts, incidents
from benchfleet_contract.errors import NotFoundError
from tests.schedules.nights import notices
from tests.support.bench_client import client_of
from tests.support.dashboard import sign_in, visitor
from tests.support.engines import BOTH_ENGINES, database_url, engine  # noqa: F401
from tests.support.farm import Farm
from tests.support.nights import QUIET, SLOW, store_nights


@pytest.fixture
def client(bench):
    return client_of(bench)


def upgrade(bench, names, after=SLOW, commit="b"):
    """Returns the last series' results since."""
    for name in names:
        store_nights(bench, QUIET, name, runtime_version="1", labels={"commit": "a"})
        ids = store_nights(bench, after, name, runtime_version="2", labels={"commit": commit})
    return ids


def told(bench):
    watch_results(bench.coordinator)
    bench.wait(IMPORT_QUIET.total_seconds())
    watch_results(bench.coordinator)
    return notices(bench)


@BOTH_ENGINES
def test_an_incident_is_told_and_settled_once_and_closes_when_the_level_returns(bench, client):
    bench.coordinator.public_url, bench.coordinator.repository_url = "https://lab", "https://github.com/t/app"
    upgrade(bench, ["one", "two"])
    upgrade(bench, ["steady"], QUIET)
    upgrade(bench, ["late"], SLOW[:1])
    (notice,), (incident,) = told(bench), bench.get("/incidents")
    assert (incident["state"], incident["cause"], len(incident["alerts"])) == ("open", "runtime", 2)
    assert incident["commits"] == bench.get("/alerts")[0]["commits"] == {"from": "a", "to": "b"}
    assert client.incident(incident["id"]).spared == incident["spared"] == {"name": ["steady"]}
    links = [f"https://lab/incidents/{incident['id']}", f"https://lab/alerts/{incident['alerts'][0]}"]
    for part in (*links, "steady", "https://github.com/t/app/compare/a...b", "--good a --bad b"):
        assert part in notice

    client.set_incident_state(incident["id"], "acknowledged")
    store_nights(bench, SLOW, "late", runtime_version="2")
    assert [(alert.state, alert.triaged_by) for alert in client.alerts()] == [("acknowledged", "owner")] * 3
    client.set_incident_state(incident["id"], "open")

    for name in ("one", "two", "late"):
        assert [each.state for each in client.incidents()] == ["open"]
        store_nights(bench, SLOW[:1] * (name != "late"), name, runtime_version="2")
        back = store_nights(bench, QUIET, name, runtime_version="3")
        store_nights(bench, SLOW * (name == "two"), "late", first=10, runtime_version="2")
    assert told(bench) == [notice]
    (closed,) = client.incidents()
    assert (closed.id, closed.state, closed.returned) == (incident["id"], "closed", 3)
    client.exclude(*back)
    assert [each.state for each in client.incidents()] == ["open"]


def test_the_loss_of_a_gain_is_an_incident(bench, client):
    store_nights(bench, SLOW * 2 + QUIET + SLOW * 2)
    assert [(each.worse, each.state) for each in client.incidents()] == [(True, "open"), (False, "closed")]


def test_a_dismissal_covers_no_far_larger_step(bench, client):
    upgrade(bench, ["one"], [11, 11.1, 11])
    told(bench)
    client.set_incident_state(client.incidents()[0].id, "dismissed")
    upgrade(bench, ["two"])
    assert (len(told(bench)), [each.state for each in client.incidents()]) == (2, ["open"])


@BOTH_ENGINES
def test_an_incident_follows_corrections_and_keeps_its_id(bench, client):
    first, second = upgrade(bench, ["one"]), upgrade(bench, ["two"])
    upgrade(bench, ["three"])
    (incident,) = client.incidents()

    def affected():
        return client.incident(incident.id).affected["name"]

    client.exclude(*first)
    assert affected() == ["three", "two"]
    client.include(*first)
    client.rename_series("three", "two")
    assert affected() == ["one", "two"]
    client.delete(*first)
    assert affected() == ["two"]
    client.delete(*second, *(result.id for result in client.results(name="two", labels={"commit": "b"})))
    assert client.incidents() == []
    with pytest.raises(NotFoundError, match=incident.id):
        affected()


def test_the_ids_of_two_incidents_that_become_one_both_lead_to_it(bench, client):
    for name in "ab":
        store_nights(bench, QUIET + SLOW, name)
    apart = client.incidents()
    store_nights(bench, QUIET + SLOW, "c")
    (one,) = client.incidents()
    assert [client.incident(each.id).id for each in apart] == [one.id] * 2


def test_alerts_from_before_incidents_get_theirs_in_silence(bench, client):
    upgrade(bench, "ab")
    before = told(bench)
    client.set_alert_state([alert.id for alert in client.alerts()], "acknowledged")
    with bench.coordinator.database.write() as tx:
        tx.execute(update(alerts).values(incident=None, grouped=False, dates=[]))
        tx.execute(delete(incidents))
    assert [(each.state, each.series) for each in client.incidents()] == [("acknowledged", 2)]
    assert told(bench) == before


def test_reruns_that_all_show_nothing_speak_for_the_rest_until_the_step_lasts(bench):
    farm = Farm(bench)
    farm.nights(QUIET[:4], names="abcdef")
    farm.nights([30], names="abcdef")
    watch_results(bench.coordinator)
    farm.rerun(lambda _: 10)
    (incident,) = farm.client.incidents()
    assert (incident.state, farm.notices) == ("dismissed", [])
    assert RERUNS_FOR_AN_INCIDENT <= incident.confirmations["noise"] < len(incident.alerts)
    farm.nights([30, 30], names="abcdef")
    assert {alert.state for alert in farm.client.alerts()} == {"open"}


def test_pages_show_and_settle_an_incident_and_labels_stay_text(bench, client):
    bench.coordinator.repository_url = "https://github.com/t/app"
    upgrade(bench, "ab", commit='"><img src=x>')
    (incident,) = client.incidents()
    web = sign_in(visitor(bench), bench.secret("ann", "submit"))
    for address in ("/alerts", "/incidents", f"/incidents/{incident.id}", f"/alerts/{incident.alerts[0]}"):
        text = web.get(address).text
        assert incident.id in text and "/compare/a...%22%3E" in text and "<img src=x" not in text
    web.act(f"/incidents/{incident.id}", state="acknowledged")
    assert {(alert.state, alert.triaged_by) for alert in client.alerts()} == {("acknowledged", "ann")}


def test_a_long_history_is_grouped_the_same_a_part_at_a_time(bench, client, monkeypatch):
    def level(day, late):
        return (20 if 20 + late <= day < 60 or day >= 110 + late else 10) * (1 + day % 3 / 200)

    rows = (
        f"net{late},{date(2025, 1, 1) + timedelta(day)},{level(day, late)}\n"
        for late in (0, 1, 27)
        for day in range(160)
    )
    client.import_file(io.BytesIO(f"name,measured_at,median_ms\n{''.join(rows)}".encode()))
    whole = [(each.state, each.changed_at, each.alerts) for each in client.incidents()]
    with bench.coordinator.database.write() as tx:
        tx.execute(update(alerts).values(incident=None, grouped=False, returned_at=None, undoes=None))
        tx.execute(delete(incidents))
    monkeypatch.setattr("benchfleet.coordinator.alerts.grouping._ALERTS_PER_TURN", 1)
    assert whole[2:] and [(each.state, each.changed_at, each.alerts) for each in client.incidents()] == whole
