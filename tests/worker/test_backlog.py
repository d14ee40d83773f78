import threading
from concurrent.futures import ThreadPoolExecutor

from benchfleet_contract.attempts import MAX_STEPS_AT_ONCE, Step
from benchfleet_contract.errors import ConflictError, UnavailableError
from benchfleet_worker.link import backlog
from tests.support.parts import eventually

NAMES = [f"attempt-{number}" for number in range(MAX_STEPS_AT_ONCE + 10)]


class SlowCoordinator:
    """It holds the first request until it is opened. An answer is its attempt's name."""

    def __init__(self, refused=(), away=False):
        self._refused, self._away, self.open = refused, away, threading.Event()
        self.requests = []
        self.backlog = backlog.Backlog(self._post)

    def _post(self, steps, _timeout_s):
        names = [step.attempt for step in steps]
        self.requests.append(names)
        if len(self.requests) == 1:
            self.open.wait()
        elif self._away:
            raise UnavailableError("away")
        if refused := set(names).intersection(self._refused):
            raise ConflictError(refused.pop())
        return {name: name for name in names}

    def send(self, name):
        return self.backlog.send("start", lambda: Step(attempt=name, claim="c"), 60)

    def answers(self, monkeypatch):
        monkeypatch.setattr(backlog, "_LONGEST_WAIT_S", 60)
        with ThreadPoolExecutor(len(NAMES)) as pool:
            sent = [pool.submit(self.send, NAMES[0])]
            eventually(lambda: self.requests)
            sent += [pool.submit(self.send, name) for name in NAMES[1:]]
            try:
                eventually(lambda: len(self.backlog._waiting["start"]) == len(NAMES) - 1)
            finally:
                self.open.set()
        return [each.exception() or each.result() for each in sent]


def test_a_backlog_shares_requests_and_each_step_gets_its_own_answer(monkeypatch):
    coordinator = SlowCoordinator()
    assert coordinator.answers(monkeypatch) == NAMES
    assert sorted(name for request in coordinator.requests for name in request) == sorted(NAMES)
    assert len(coordinator.requests) == 3 and max(map(len, coordinator.requests)) <= MAX_STEPS_AT_ONCE


def test_a_refusal_reaches_only_its_own_step(monkeypatch):
    answers = SlowCoordinator(refused=NAMES[::2]).answers(monkeypatch)
    assert answers[1::2] == NAMES[1::2]
    assert [(type(each), str(each)) for each in answers[::2]] == [(ConflictError, n) for n in NAMES[::2]]


def test_no_step_is_taken_for_sent_without_an_answer(monkeypatch):
    coordinator = SlowCoordinator(away=True)
    answers = coordinator.answers(monkeypatch)
    assert [each for each in answers if not isinstance(each, UnavailableError)] == coordinator.requests[0]


def test_a_request_that_hangs_holds_up_no_other_device(monkeypatch):
    monkeypatch.setattr(backlog, "_LONGEST_WAIT_S", 0.01)
    coordinator = SlowCoordinator()
    hanging = threading.Thread(target=coordinator.send, args=["first"], daemon=True)
    hanging.start()
    eventually(lambda: coordinator.requests)
    assert coordinator.send("second") == "second" and hanging.is_alive()
    coordinator.open.set()
