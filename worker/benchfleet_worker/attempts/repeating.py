"""Measuring a case until a try can be trusted, within a bound."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

from benchfleet_contract.analysis.shared_core import levelled
from benchfleet_contract.analysis.statistics import metric_samples
from benchfleet_contract.analysis.steadiness import recurring_slowdown
from benchfleet_contract.analysis.sustained import burst_and_steady
from benchfleet_contract.analysis.verdict import (
    SUSPECT_CODES,
    judge_measurement,
    repeat_may_mend,
    with_faults,
)
from benchfleet_contract.cases import Case
from benchfleet_contract.metrics import leading
from benchfleet_contract.results import Caveat, Measurement
from benchfleet_worker.attempts.context import AttemptContext
from benchfleet_worker.attempts.measuring import Measured
from benchfleet_worker.faults import JobFault, LabFault, WrongAnswer

DEFAULT_REPEATS = 2
_REPEAT_WARMUP_S = 0.5

Try = tuple[Measurement, float]
"""With when it ended, by the monotonic clock."""


def measure_until_trusted(
    context: AttemptContext, measure: Callable[[AttemptContext], Measured]
) -> list[Try]:
    """Every try. The final one is the last, never the fastest: picking by speed would bias the history."""
    case, began = context.case, time.monotonic()
    context = replace(context, may_extend=True)
    run, ended, unsteadiness = measure(context)
    tries = [(run, ended)]
    if case.sustained:
        sampled = metric_samples(case, run)
        rates = {name: sampled[name] for name in leading(sampled)}
        return [(phase, ended) for phase in burst_and_steady(run, case.sustained, rates)]
    most = 1 + repeats_for(case)
    while len(tries) < most:
        last, ended = tries[-1]
        caveats = with_faults(last.caveats, judge_measurement(last, case.threads, unsteadiness))
        faults = [caveat for caveat in caveats if caveat.code in SUSPECT_CODES]
        with_another_s = (time.monotonic() - began) * (1 + 1 / len(tries))
        if not repeat_may_mend(last, case.threads, faults) or with_another_s > (case.timeout or math.inf):
            break
        codes = [fault.code for fault in faults]
        context.announce(
            "loading", f"try {len(tries) + 1} of {most}; the last was suspect: {', '.join(codes)}"
        )
        try:
            # A slow start can be too even to tell from a steady one.
            run, ended, unsteadiness = measure(replace(context, least_warmup_s=_REPEAT_WARMUP_S))
        except WrongAnswer:
            raise
        except (JobFault, LabFault) as fault:
            note = Caveat(code="repeat_failed", message=f"Repeating this run failed: {str(fault)[:500]}")
            tries[-1] = _noted(last, note), ended
            break
        if "drift" in codes:
            earlier_ms, later_ms = (levelled(each.samples_ms, each.references) for each in (last, run))
            if again := recurring_slowdown(earlier_ms, later_ms):
                run = _noted(run, again)
        tries.append((run, ended))
    return tries if len(tries) == 1 else _numbered(tries)


def repeats_for(case: Case) -> int:
    if case.iterations is not None:
        return 0
    return DEFAULT_REPEATS if case.max_repeats is None else case.max_repeats


def _noted(run: Measurement, caveat: Caveat) -> Measurement:
    return run.model_copy(update={"caveats": with_faults(run.caveats, [caveat])})


def _numbered(tries: list[Try]) -> list[Try]:
    return [
        (
            run.model_copy(update={"final": n == len(tries), "environment": run.environment | {"try": n}}),
            ended,
        )
        for n, (run, ended) in enumerate(tries, 1)
    ]
