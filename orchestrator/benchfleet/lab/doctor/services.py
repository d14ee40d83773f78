"""The database, the broker and the coordinator."""

from collections.abc import Iterator
from contextlib import closing

from benchfleet.lab.doctor.checks import Finding, broken, note, ok
from benchfleet_contract.attempts import MEMORY_BROKER_URL
from benchfleet_contract.errors import AccessError
from benchfleet_contract.settings import Settings


def database(settings: Settings) -> Iterator[Finding]:
    from benchfleet.store import room
    from benchfleet.store.database import database_file, inspect_database

    state, file = (
        inspect_database(settings.database_url, settings.home),
        database_file(settings.database_url, settings.home),
    )
    if file and file.exists() and room.is_full(file):
        yield broken("database", f"the disk of {file} is full", "Free some space, or run `benchfleet gc`.")
    else:
        yield ok("database", state)


def broker(settings: Settings) -> Iterator[Finding]:
    if settings.broker_url in (None, MEMORY_BROKER_URL):
        yield note("broker", "none is set", "Only separate workers need one: set BENCHFLEET_BROKER_URL.")
        return
    from redis import RedisError

    from benchfleet.coordinator.broker import Broker

    try:
        with closing(Broker(settings.broker_url or "")) as redis:
            redis.check()
    except RedisError as error:
        yield broken("broker", str(error), "Check the database number and user in BENCHFLEET_BROKER_URL.")
    else:
        yield ok("broker", "Redis answers")


def coordinator(settings: Settings) -> Iterator[Finding]:
    from benchfleet.connection import Connection
    from benchfleet.lab.finding import served_lab
    from benchfleet_contract.devices import Device

    if not (lab := served_lab(settings)):
        yield note(
            "coordinator", "none is set, so commands use this home", "To join a lab, set BENCHFLEET_URL."
        )
        return
    with closing(Connection(lab.url, lab.token)) as connection:
        try:
            devices = connection.rows(Device, connection.send("GET", "/devices"))
            token = ok("token", f"accepted; the lab's devices number {len(devices)}")
        except AccessError as refusal:
            remedy = "Set BENCHFLEET_TOKEN to one from `benchfleet token create NAME --role ROLE`."
            token = ok("token", "accepted, as a worker's")
            try:
                # A worker's token may read nothing, so it is tried on an empty list of steps.
                connection.send("POST", "/attempts/steps", json={"steps": []})
            except AccessError:
                token = broken("token", str(refusal), remedy)
        silent = connection.silent_addresses()
    if silent:
        yield note("coordinator", f"one answers, but not {' or '.join(silent)}", "Start it again.")
    else:
        yield ok("coordinator", "it answers")
    yield token
    for problem in connection.problems:
        yield broken("lab", problem, "Mend it on the coordinator's side. Queued jobs and outcomes wait.")
