"""The promise, held against three accounts: the proxies', the devices' and the API's."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations

from tests.chaos.lab import timed_on

FINAL = ("succeeded", "failed", "skipped", "cancelled")
LEAST_SUCCESS = 0.95
_TRIES = 3
_CLOCK_SLACK_S = 1


@dataclass
class Nights:
    """Of a schedule that is due every minute."""

    firings: list
    sweeps: list
    next_in_s: float


@dataclass
class Evidence:
    asked: dict
    """The number of jobs in each sweep, by name, as the user wrote it."""
    exchanges: list
    timings: dict
    """By machine."""
    sweeps: list
    jobs: list
    events: list
    results: list
    nights: Nights

    def acknowledged(self, action):
        return [each for each in self.exchanges if each.action == action and each.acknowledged]

    def starts(self):
        """The first acknowledged start of each attempt."""
        return {each.subject: each for each in sorted(self.acknowledged("start"), key=lambda e: -e.began)}

    def posted(self):
        """By job, each posting of a successful outcome, with its attempt's start."""
        starts, found = self.starts(), defaultdict(list)
        for each in self.exchanges:
            if each.action == "finish" and each.request["status"] == "succeeded" and each.subject in starts:
                found[starts[each.subject].reply["job"]].append((each, starts[each.subject]))
        return found


def sweeps_are_kept_once(seen):
    stored, sizes = defaultdict(list), Counter(job.sweep for job in seen.jobs)
    for sweep in seen.sweeps:
        stored[sweep.name].append(sweep.id)
    for name, jobs in seen.asked.items():
        if len(stored[name]) != 1:
            yield f"sweep {name} is stored {len(stored[name])} times"
        elif sizes[stored[name][0]] != jobs:
            yield f"sweep {name} has {sizes[stored[name][0]]} jobs, not {jobs}"
    for each in seen.acknowledged("sweeps"):
        if each.reply["id"] not in stored[each.request["name"]]:
            yield f"the acknowledged sweep {each.reply['id']} is lost"


def jobs_end_once(seen):
    endings = defaultdict(list)
    for event in seen.events:
        if event.phase in FINAL:
            endings[event.job].append(event.phase)
    for job in seen.jobs:
        if job.state not in FINAL:
            yield f"job {job.id} is still {job.state}: {job.waiting_for or job.phase}"
        elif endings[job.id] != [job.state]:
            yield f"job {job.id} is {job.state}, but its final events are {endings[job.id]}"


def results_are_kept_once(seen):
    stored, posted = defaultdict(list), seen.posted()
    for result in seen.results:
        stored[result.job].append(result.samples_ms)
    cancels = [each for each in seen.exchanges if each.action == "cancel"]
    for job in seen.jobs:
        if len(stored[job.id]) != (job.state == "succeeded"):
            yield f"job {job.id} is {job.state} and has {len(stored[job.id])} results"
        for finish, _ in posted[job.id]:
            # A cancelled job's outcome is acknowledged, which frees the device, and is then discarded.
            overtaken = any(each.subject == job.sweep and each.began < finish.ended for each in cancels)
            excused = overtaken and job.state == "cancelled"
            if finish.acknowledged and _samples(finish) not in stored[job.id] and not excused:
                yield f"the acknowledged result of job {job.id}, attempt {finish.subject}, is lost"


def results_are_what_was_measured(seen):
    posted = seen.posted()
    for result in seen.results:
        sources = [pair for pair in posted[result.job] if _samples(pair[0]) == result.samples_ms]
        if not sources:
            yield f"no worker posted the result of job {result.job}"
            continue
        start, arrived = sources[0][1], max(finish.ended for finish, _ in sources)
        if not start.began - _CLOCK_SLACK_S <= result.measured_at.timestamp() <= arrived + _CLOCK_SLACK_S:
            yield f"the result of job {result.job} is dated {result.measured_at}, outside its attempt"
        machine = timed_on(start.reply["device_key"])
        firsts = [timing.first_run_ms for timing in seen.timings[machine] if timing.first_run_ms]
        if not any(math.isclose(first, result.first_run_ms, abs_tol=1e-6) for first in firsts):
            yield f"{machine} never saw the run that job {result.job} reports"


def cancels_hold(seen):
    cancelled_at = {}
    for each in seen.acknowledged("cancel"):
        cancelled_at[each.subject] = min(each.ended, cancelled_at.get(each.subject, math.inf))
    asked, posted = {each.subject for each in seen.exchanges if each.action == "cancel"}, seen.posted()
    for job in seen.jobs:
        if job.state == "cancelled" and job.sweep not in asked:
            yield f"job {job.id} is cancelled, and nobody asked for that"
        too_late = [finish.began > cancelled_at.get(job.sweep, math.inf) for finish, _ in posted[job.id]]
        if job.state == "succeeded" and too_late and all(too_late):
            yield f"job {job.id} succeeded after its sweep was cancelled"


def devices_run_one_benchmark_at_a_time(seen):
    for machine, timings in seen.timings.items():
        for first, second in combinations(sorted(timings, key=lambda timing: timing.began_s), 2):
            if second.began_s < first.ended_s:
                shared_s = min(first.ended_s, second.ended_s) - second.began_s
                yield f"{machine} ran two benchmarks at once for {shared_s:.3f} s, from {second.began_s:.3f}"


def work_gets_done(seen):
    """Every model is sound, so only a third fault of the lab may fail a job."""
    wanted = [job for job in seen.jobs if job.state != "cancelled"]
    succeeded = sum(job.state == "succeeded" for job in wanted)
    if not succeeded or succeeded < LEAST_SUCCESS * len(wanted):
        yield f"only {succeeded} of {len(wanted)} jobs succeeded"
    for job in wanted:
        if job.state in ("failed", "skipped") and job.attempts < _TRIES:
            yield f"job {job.id} {job.state} after {job.attempts} tries: {job.error}"


def the_schedule_keeps_time(seen):
    nights = seen.nights
    for due, count in Counter(each.due_at for each in nights.firings).items():
        if count > 1:
            yield f"the schedule fired {count} times for {due}"
    if sorted(nights.sweeps) != sorted(each.sweep for each in nights.firings if each.sweep):
        yield "the schedule's sweeps are not those of its firings"
    if abs(nights.next_in_s) > 60 + _CLOCK_SLACK_S:
        yield f"the schedule is next due in {nights.next_in_s:.0f} s"


def nothing_crashes(seen):
    """A retry can hide a bug from every other check."""
    for each in seen.exchanges:
        if each.status == 500:
            yield f"the coordinator answered 500 to {each.action}"
        if "failed unexpectedly" in (each.request.get("error") or ""):
            yield f"worker {each.party} said: {each.request['error']}"


CHECKS = (
    sweeps_are_kept_once,
    jobs_end_once,
    results_are_kept_once,
    results_are_what_was_measured,
    cancels_hold,
    devices_run_one_benchmark_at_a_time,
    work_gets_done,
    the_schedule_keeps_time,
    nothing_crashes,
)


def broken_promises(seen):
    return list(dict.fromkeys(complaint for check in CHECKS for complaint in check(seen)))


def _samples(finish):
    return finish.request["measurements"][-1]["samples_ms"]
