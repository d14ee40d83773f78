"""The chaos run in a minute: the same lab and checks, with chosen faults."""

import pytest

from tests.chaos.plan import Step
from tests.chaos.run import MISSED, run

FAULTS = [
    ("worker frozen past its lease", "measuring", "phone1"),
    ("leader killed", "posting", "host-a"),
    ("sshd killed", "loading", "board"),
    ("worker's clock skewed", "measuring", "host-b"),
    ("phone's disk full", "sent", "phone2"),
    ("Redis flushed", "sent", "host-b"),
    ("reply dropped", "posting", "host-a"),
    ("worker cut off past its lease", "measuring", "board"),
    ("database killed", "measuring", "host-b"),
    ("phone rebooted", "pushing", "phone2"),
    ("request repeated", "posting", "host-a"),
    ("message dropped", "queued", "host-b"),
    ("adb server killed", "cooling", "phone1"),
    ("submit's reply lost", "queued", "host-a"),
    ("job outlasts the visibility timeout", "measuring", "host-b"),
    ("worker's disk full", "pushing", "host-a"),
    ("worker killed", "measuring", "phone2"),
    ("cancel's reply lost", "measuring", "phone1"),
    ("message repeated", "queued", "host-a"),
    ("leader frozen for good", "loading", "host-a"),
    ("request dropped", "sent", "host-b"),
    ("sshd frozen", "measuring", "board"),
    ("Redis killed", "queued", "host-a"),
    ("phone frozen", "loading", "phone1"),
    ("batch's reply dropped", "posting", "rack"),
    ("coordinator's clock 400 days on", "posting", "host-b"),
    ("database's disk full", "posting", "rack"),
    ("stored file damaged", "queued", "host-b"),
    ("worker cloned", "sent", "rack"),
]
JOBS = {"host-a": 3, "host-b": 3, "rack": 12}


@pytest.mark.timeout(600)  # On a busy machine it takes several times as long, and must still pass.
def test_the_promise_holds_through_a_short_chaos_run(tmp_path):
    steps = [
        Step(number, kind, stage, machine, jobs=JOBS.get(machine, 2), seed=number)
        for number, (kind, stage, machine) in enumerate(FAULTS)
    ]
    report = run(steps, tmp_path)
    assert report.broken == [], f"the logs are in {tmp_path}"
    assert sum(stage != MISSED for _, stage in report.hits) > len(FAULTS) * 3 / 4
    assert any(job.attempts > 1 for job in report.evidence.jobs)
    assert max(report.batches) > 1
