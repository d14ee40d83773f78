"""Reserved devices, and what a night makes of devices that are away."""

from datetime import UTC, datetime, timedelta

import pytest

from benchfleet.coordinator.schedules.timekeeper import Timekeeper
from benchfleet.notation.moments import end_of_reservation
from benchfleet_contract.errors import AccessError, InputError
from tests.support.bench import case
from tests.support.bench_client import client_of


def test_a_reserved_device_runs_only_its_holders_jobs_until_the_time_is_up(either_engine):
    lab = either_engine
    ann = client_of(lab, lab.secret("ann", "submit"))
    reserved = ann.reserve_device("pixel", until=lab.time + timedelta(minutes=30))
    assert (reserved.state, reserved.reserved_for) == ("reserved", "ann")
    bobs = lab.submit(case("bob's", devices=["pixel"]), by="bob")
    lab.submit(case("ann's", devices=["pixel"]))
    lab.fault(*lab.start_all())
    lab.succeed(lab.check_after())
    assert lab.run_all() == ["ann's"]
    assert lab.jobs(bobs)[0]["waiting_for"].endswith("pixel is reserved for ann until 2026-03-01 12:30 UTC")
    assert [each["case"]["name"] for each in lab.after(1800)] == ["bob's"]
    assert lab.pixel().reserved_for is None


def test_submitters_manage_their_own_reservations_and_admins_anyones(lab):
    ann, bob = (client_of(lab, lab.secret(name, "submit")) for name in ("ann", "bob"))
    with pytest.raises(AccessError, match="Only an admin"):
        ann.reserve_device("pixel", person="bob")
    with pytest.raises(InputError, match="in the future"):
        ann.reserve_device("pixel", until=lab.time)
    ann.reserve_device("pixel")
    for change in (bob.reserve_device, bob.release_device):
        with pytest.raises(AccessError, match="reserved for ann"):
            change("pixel")
    assert lab.client.reserve_device("pixel", person="bob").reserved_for == "bob"
    assert bob.release_device("pixel").state == "idle"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2h", "2026-03-01 14:00"),
        ("in 3 days", "2026-03-04 12:00"),
        ("Tomorrow", "2026-03-03 00:00"),
        ("2026-03-05", "2026-03-06 00:00"),
        ("2026-03-05 18:00+02:00", "2026-03-05 16:00"),
        ("2026-03-05T18:00Z", "2026-03-05 18:00"),
    ],
)
def test_the_end_of_a_reservation_as_people_type_it(text, expected):
    assert f"{end_of_reservation(text, datetime(2026, 3, 1, 12, tzinfo=UTC)):%F %R}" == expected


def fire(lab):
    for thread in Timekeeper().fire_schedules(lab.coordinator):
        thread.join()
    return [(firing.outcome, firing.sweep) for firing in reversed(lab.client.firings("nightly"))]


def first_night(lab):
    sweep = {"name": "nightly", "cases": [case(devices=["pixel"])]}
    lab.call("POST", "/schedules", lab.secret("ann", "submit"), json={"sweep": sweep, "cron": "@daily"})
    lab.wait(86_400)
    lab.beat()
    return fire(lab)[0][1]


@pytest.mark.parametrize("away", ["quarantined", "reserved"])
def test_a_night_gives_up_on_a_quarantined_or_reserved_device(lab, away):
    lab.quarantine() if away == "quarantined" else lab.client.reserve_device("pixel", person="bob")
    sweep = first_night(lab)
    lab.wait(86_400)
    lab.beat()
    assert [outcome for outcome, _ in fire(lab)] == ["fired", "fired"]
    assert f"pixel is {away}" in lab.jobs(sweep)[0]["error"]


@pytest.mark.parametrize(("worker_returns", "state"), [(True, "queued"), (False, "cancelled")])
def test_a_restarted_coordinator_hears_its_workers_before_it_gives_up(lab, worker_returns, state):
    sweep = first_night(lab)
    lab.wait(86_400)
    lab.coordinator.workers_heard_by = lab.time + lab.coordinator.lease
    assert len(fire(lab)) == 1
    lab.wait(60)
    if worker_returns:
        lab.beat()
    assert len(fire(lab)) == 2
    assert lab.jobs(sweep)[0]["state"] == state
