"""Generated requests to every route and page of a full lab, on both engines."""

import random
import socket

import pytest
from hypothesis import Phase, given, settings
from schemathesis import GenerationMode

from benchfleet_contract.http import API_PREFIX
from tests.fuzz import samples
from tests.fuzz.mutating import EXAMPLES, fuzzing
from tests.fuzz.target import Target, sealed

pytestmark = [pytest.mark.timeout(0)] if EXAMPLES else []


@pytest.fixture
def lab(bench):
    with sealed(bench) as tried:
        yield Target(bench)
    assert not tried


def test_the_seal_notices_a_connection(bench):
    with sealed(bench) as tried, socket.socket() as sender, pytest.raises(ConnectionRefusedError):
        sender.connect(bench.closed_address)
    assert len(tried) == 1


def send_spoilt(lab, send, prefix, sampled):
    chance = random.Random(None if EXAMPLES else 0)
    for label, sample in sampled:
        method, template = label.split()
        with lab.noting(f"preparing {label}"):
            request = sample(lab, next(lab.numbers))
            reply = send(method, prefix + template, **request)
            assert reply is None or reply.status_code < 400, reply.text[-400:]
            ways = [
                way
                for part in ("path", "query", "body")
                for way in samples.spoilings(request.get(part), (part,))
            ]
            # An empty part of a path leads to another route.
            ways = [(place, value) for place, value in ways if value or place[0] != "path"]
            for way in chance.sample(ways, min(len(ways), EXAMPLES or 1)):
                lab.spoiling = way
                send(method, prefix + template, **samples.spoilt(sample(lab, next(lab.numbers)), *way))
        lab.spoiling = None


def send_generated(lab, operation, mode):
    label = f"{operation.method.upper()} {operation.path.removeprefix(API_PREFIX)}"
    sample = next((sample for each, sample in samples.API if each == label), lambda *_: {})

    @settings(fuzzing, max_examples=EXAMPLES or 2, phases=[Phase.generate])
    @given(operation.as_strategy(mode))
    def send(case):
        number = next(lab.numbers)
        request = {"path": case.path_parameters, "query": case.query}
        if operation.body and isinstance(case.body, dict | list | str | bytes | int | float):
            request["body"] = case.body
        if number % 4 and case.path_parameters:  # Ids that resolve.
            request |= {key: value for key, value in sample(lab, number).items() if key in ("path", "secret")}
        lab.send(operation.method.upper(), operation.path, **request)

    send()


def send_all_generated(lab):
    lab.schema.validate()
    operations = [each.ok() for each in lab.schema.get_all_operations()]
    if not EXAMPLES:  # Generating is the slow part, so a quick run gives each engine half.
        operations = operations[lab.bench.coordinator.database.address.startswith("sqlite") :: 2]
    for operation in operations:
        takes_input = operation.body or operation.query or operation.path_parameters
        for mode in GenerationMode if takes_input else [GenerationMode.POSITIVE]:
            with lab.noting(f"generating {mode} {operation.label}"):
                send_generated(lab, operation, mode)


def test_no_request_fails_or_breaks_what_comes_after(lab):
    send_spoilt(lab, lab.visit, "", samples.PAGES)
    send_spoilt(lab, lab.send, API_PREFIX, samples.API)
    send_all_generated(lab)
    read = lab.check_health()
    for listing in ("/results", "/sweeps"):
        for row in read[listing][: EXAMPLES or 2]:
            lab.visit("GET", listing + "/{id}", {"id": row["id"]})
    print(f"Replies by status: {dict(lab.statuses)}")
    assert list(lab.faults) == []
