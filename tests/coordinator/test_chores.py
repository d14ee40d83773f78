import logging
import threading

from benchfleet.coordinator.chores import Chore
from benchfleet_contract.errors import UnavailableError


def test_an_outage_is_logged_when_it_begins_and_when_it_ends(caplog):
    rounds, done = iter(range(10**9)), threading.Event()

    def tidy(_):
        if (number := next(rounds)) < 5:
            raise UnavailableError("No database.")
        if number == 8:
            done.set()

    chore = Chore(None, tidy, 0.001)
    with caplog.at_level(logging.INFO, "benchfleet.coordinator.trouble"):
        chore.start()
        assert done.wait(60)
        chore.stop()
    assert caplog.messages == [
        "tidy failed, and is tried again until it works. No database.",
        "tidy works again",
    ]
