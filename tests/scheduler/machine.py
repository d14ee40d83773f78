"""Users, workers and a broker that do anything in any order, to a real coordinator and to the model."""

import sys
from math import inf

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.queue import assignment, changes, submissions
from benchfleet_contract.errors import InputError
from benchfleet_contract.sweeps import SweepRequest
from tests.scheduler.model import LEASE_S, Order, Sighting
from tests.scheduler.twin import ADMIN, BACKENDS, HARDWARE, PEOPLE, WORKERS, Twin, refused_unless
from tests.support.bench import case

CHANGEABLE = ["p*", "rack=1", "kind=android,rack=1", "worker=b"]
SELECTORS = ["*", "p0", "a-cpu", "a-*", "kind=gpu", "rack=2", *CHANGEABLE]

one_of = st.sampled_from
workers, people, picks = one_of(WORKERS), one_of(PEOPLE), st.integers(0, 11)
orders = st.builds(
    Order,
    selectors=one_of([(), *[(each,) for each in SELECTORS], ("p0", "a-gpu1"), ("rack=2", "b-cpu")]),
    any=st.booleans(),
    backend=one_of([None, None, None, "cpu", "xnnpack", "tensorrt"]),
    priority=one_of([0, 0, 0, 1, -1]),
    queue_timeout=one_of([None, None, 10, 45]),
)
outcomes = one_of(
    ["succeeded", "lab_fault", "returned", "cancelled", "job_fault", "no measurement", "another backend"]
)
# How many messages the broker takes before it refuses one.
brokers = one_of([inf, 0, 1, 2])


def pick(items, number):
    return items[-1 - number % len(items)]


class Lab(Twin, RuleBasedStateMachine):
    # Users

    @initialize(
        first_devices=one_of([1, 2, 16]),
        missing=st.sets(one_of(list(HARDWARE)), max_size=3),
        sweeps=st.lists(st.tuples(people, st.lists(orders, min_size=1, max_size=2)), min_size=2, max_size=4),
    )
    def open_lab(self, first_devices, missing, sweeps):
        self.monkeypatch.setattr(assignment, "_FIRST_DEVICES", first_devices)
        for worker in WORKERS:
            self.sees[worker] = {key: seen for key, seen in self.sees[worker].items() if key not in missing}
            self.beat(worker)
        for person, cases in sweeps:
            self.submit(person, cases, 2)

    @rule(person=people, cases=st.lists(orders, min_size=1, max_size=2), copies=one_of([1, 2, 4]))
    def submit(self, person, cases, copies):
        cases = cases * copies
        placed = [
            case(devices=each.selectors, any=each.any, priority=each.priority, backend=each.backend)
            | {"queue_timeout": each.queue_timeout}
            for each in cases
        ]
        jobs, request = self.model.place(person, cases), SweepRequest(name="sweep", cases=placed)
        with refused_unless(jobs, InputError):
            sweep = submissions.submit(self.lab, Caller(person, "submit", 0), request)
        if jobs:
            self.model.accept(sweep.id, jobs)
            self.sweeps[sweep.id] = jobs

    @precondition(lambda self: self.sweeps)
    @rule(number=picks, person=st.none() | people)
    def submit_again(self, number, person):
        """The same targets meet what the coordinator remembers of them."""
        jobs = pick(list(self.sweeps.values()), number)
        self.submit(person or jobs[0].submitter, list(dict.fromkeys(job.order for job in jobs)), 1)

    @precondition(lambda self: self.sweeps)
    @rule(number=picks)
    def cancel(self, number):
        sweep = pick(list(self.sweeps), number)
        changes.cancel(self.lab, ADMIN, sweep)
        self.model.cancel(self.sweeps[sweep])

    @precondition(lambda self: self.sweeps)
    @rule(number=picks)
    def retry(self, number):
        spoilt = [s for s, jobs in self.sweeps.items() if {j.state for j in jobs} & {"failed", "cancelled"}]
        sweep = pick(spoilt or list(self.sweeps), number)
        changes.retry(self.lab, ADMIN, sweep)
        self.model.retry(self.sweeps[sweep])

    @rule(person=people, selector=one_of(CHANGEABLE), number=picks, by_retry=st.booleans())
    def come_back_to_a_changed_lab(self, person, selector, number, by_retry):
        """Chance alone seldom empties a lane, changes what it matches, and then fills it again."""
        order = Order((selector,), True, None, 1, None)
        named = [device for device in self.model.devices.values() if order.names(device)]
        self.submit(person, [order], 3)
        if named and self.sweeps:
            self.cancel(0)
            for attempt in self.model.live:
                self.run(attempt, "returned")
            self.scheduler.upkeep()
            self.model.give_up_on_the_overdue()
            device = pick(named, number)
            if selector == "worker=b":
                self.sees["b"].pop(device.key, None)
                self.beat("b")
                self.see_device(device.key, "a", True, 2, "1", None)
            else:
                self.alter(device, "rename" if selector == "p*" else "rack 2")
            if by_retry:
                self.retry(0)
            else:
                self.submit(person, [order], 3)

    @rule(number=picks, change=one_of(["rack 2", "rack 1", "no rack", "rename", "drain", "resume"]))
    def change_device(self, number, change):
        if self.model.devices:
            self.alter(pick(list(self.model.devices.values()), number), change)

    @rule(number=picks, person=people | st.none(), seconds=one_of([inf, 20]), asker=people)
    def reserve_or_release(self, number, person, seconds, asker):
        if self.model.devices:
            device = pick(list(self.model.devices.values()), number)
            self.reserve(device, person, seconds)
            self.submit(asker, [Order((device.name,), False, None, 1, None)], 1)
            for attempt in self.model.live:
                if attempt.device.excludes(device):
                    self.run(attempt, "succeeded")

    # Workers

    @rule(
        key=one_of(list(HARDWARE)),
        worker=workers,
        online=one_of([True, True, False]),
        backends=one_of([2, 1, 0]),
        rack=one_of(["1", "2"]),
        temperature_c=one_of([None, 30, 40]),
    )
    def see_device(self, key, worker, online, backends, rack, temperature_c):
        kind, host = HARDWARE[key]
        offered = BACKENDS[kind][:backends]
        self.sees[host or worker][key] = Sighting(online and bool(offered), offered, rack, temperature_c)
        self.beat(host or worker)

    @rule(worker=workers, number=picks, moved=st.booleans())
    def unplug(self, worker, number, moved):
        if self.sees[worker]:
            key = pick(list(self.sees[worker]), number)
            seen = self.sees[worker].pop(key)
            self.beat(worker)
            if moved and HARDWARE[key][1] is None:
                (other,) = set(WORKERS) - {worker}
                self.sees[other][key] = seen
                self.beat(other)

    @rule(worker=workers, lists_unstarted=st.booleans())
    def leave(self, worker, lists_unstarted):
        self.beat(worker, leaving=True, lists_unstarted=lists_unstarted)

    @precondition(lambda self: self.model.attempts)
    @rule(number=picks, claim=one_of(["first", "second"]))
    def start_any(self, number, claim):
        self.start(pick(self.model.attempts, number), claim)

    @precondition(lambda self: self.model.attempts)
    @rule(number=picks, outcome=outcomes)
    def finish_any(self, number, outcome):
        """Too early, too late or again, as often as not."""
        started = [attempt for attempt in self.model.attempts if attempt.started]
        self.finish(pick(started if started and number % 3 else self.model.attempts, number), outcome)

    @precondition(lambda self: self.model.live)
    @rule()
    def start_all(self):
        for attempt in self.model.live:
            self.start(attempt, "first")
            self.start(attempt, "second")

    @precondition(lambda self: self.model.live)
    @rule(ends=st.lists(st.tuples(picks, st.just("succeeded") | outcomes), min_size=1, max_size=4))
    def run_some(self, ends):
        for number, outcome in ends[: len(self.model.live)]:
            self.run(pick(self.model.live, number), outcome)

    @precondition(lambda self: self.model.live)
    @rule(number=picks, outcome=one_of(["lab_fault", "returned", "cancelled"]), times=one_of([2, 3]))
    def keep_failing(self, number, outcome, times):
        job = pick(self.model.live, number).job
        for _ in range(times):
            for attempt in [attempt for attempt in self.model.live if attempt.job is job]:
                self.run(attempt, outcome)
                self.schedule()

    # Time, the broker and the coordinator

    @rule(seconds=one_of([4, 12, 20, 31]), silent=st.sets(workers), stalled=one_of([False, False, True]))
    def pass_time(self, seconds, silent, stalled):
        before = self.scheduler.upkeep() if stalled else None
        if stalled:
            self.model.give_up_on_the_overdue()
        self.wait(seconds)
        if stalled:
            self.scheduler.upkeep(before)
            if seconds > LEASE_S / 2:
                self.model.patient_until = self.model.now + LEASE_S
            self.model.give_up_on_the_overdue()
        for worker in sorted(set(WORKERS) - silent):
            self.beat(worker)

    @rule()
    def restart(self):
        self.start_coordinator()

    @rule(steps=one_of([2, 4]))
    def let_changes_pile_up(self, steps):
        self.steps_asleep = steps

    @rule(takes=brokers)
    def fail_the_next_sending(self, takes):
        self.broker_takes = takes

    @precondition(lambda self: self.model.live)
    @rule()
    def resend(self):
        self.wait(7)
        unstarted = [attempt for attempt in self.model.live if not attempt.started]
        self.sent, self.recorded, takes = [], None, self.broker_takes
        self.scheduler.resend()
        self.check_sent(unstarted, takes)

    # Checks

    @invariant()
    def schedules_by_the_rules_and_agrees_with_the_model(self):
        if self.steps_asleep:
            self.steps_asleep -= 1
        else:
            self.schedule()
        self.compare()

    def teardown(self):
        # This is also called on the way out of a failure, which it must not hide.
        if sys.exc_info()[0] is None:
            self.heal_and_run_everything()
            self.check_the_record()
