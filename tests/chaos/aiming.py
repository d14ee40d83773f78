"""Keeping a job at one stage, so that a fault lands there and not merely near it."""

import time

from tests.chaos.lab import machine_of

STAGES = ("queued", "sent", "pushing", "loading", "cooling", "measuring", "posting")
RACK_STAGES = ("queued", "sent", "posting")
"""Its jobs have no programs to hold."""
COOLDOWN_S = 0.5


def within(seconds, condition):
    """Whether the condition came true in time."""
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return bool(condition())


def hold_job(lab, stage, machine, sweep, moment):
    """Something with `caught` and `release`. `moment` is which half of an exchange is held, if one is."""
    if stage in ("pushing", "loading", "measuring"):
        return lab.witnesses[machine].hold(stage)
    return hold_exchange(lab, stage, machine, sweep, moment)


def hold_exchange(lab, stage, machine, sweep, moment):
    """Hold what a job on `machine` says to the coordinator at that stage."""

    def is_on_machine(exchange):
        start = lab.traffic.assignments.get(exchange.subject)
        return start is not None and machine_of(start.reply["device_key"]) == machine

    def matches(exchange):
        if stage == "queued":
            return exchange.request.get("name") == sweep and (moment == "request" or exchange.acknowledged)
        if stage == "sent":  # Only the reply says which device the attempt is for.
            return exchange.action == "start" and (moment == "request" or is_on_machine(exchange))
        if stage == "pushing":
            return exchange.action == "download"
        if stage == "posting":
            return exchange.action == "finish" and is_on_machine(exchange)
        # A worker doesn't start measuring while a report of its phases is on the way.
        phases = exchange.request.get("phases")
        return bool(phases) and phases[-1]["phase"] == stage and is_on_machine(exchange)

    return lab.traffic.trap(matches, moment)
