"""The scheduler against a model of its manual.

`FUZZ_EXAMPLES=500 pytest --timeout=0` tries that many fresh histories, at about a second each.
"""

from hypothesis import settings
from hypothesis.stateful import run_state_machine_as_test

from tests.fuzz.mutating import EXAMPLES, fuzzing
from tests.scheduler.machine import Lab


def test_any_history_keeps_the_rules(bench, database_url, monkeypatch):
    histories = EXAMPLES or 20
    if not database_url.startswith("sqlite"):
        histories = histories // 10 + 1
    run_state_machine_as_test(
        lambda: Lab(bench, monkeypatch),
        settings=settings(
            fuzzing, max_examples=histories, stateful_step_count=40, report_multiple_bugs=False
        ),
    )
