"""Carrying out a plan on a lab, a few faults at a time, and gathering the evidence."""

import json
import random
import time
import traceback
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import asdict, dataclass, field
from functools import partial

from tests.chaos import rack
from tests.chaos.aiming import COOLDOWN_S, hold_exchange, hold_job, within
from tests.chaos.checks import Evidence, Nights, broken_promises
from tests.chaos.faults import Target
from tests.chaos.http_proxy import Exchange
from tests.chaos.kinds import KINDS
from tests.chaos.lab import LEASE_S, SELECTORS, WORKERS, ChaosLab
from tests.chaos.workload import SCHEDULE, Workload, patiently, spread

MISSED = "missed"
_AT_ONCE = 4
_AIMS, _AIMING_S = 5, 2 * LEASE_S
_BACKLOG_JOBS = 60
_STALL_S = 300  # A quarantined device is checked again only after a while.


@dataclass
class Report:
    hits: list = field(default_factory=list)
    """The kind of each fault, and the stage at which it found a job."""
    notes: list = field(default_factory=list)
    broken: list = field(default_factory=list)
    evidence: Evidence | None = None
    batches: dict = field(default_factory=dict)
    """How many requests carried each number of steps."""


def run(steps, folder):
    with ChaosLab(folder) as lab:
        return _Run(lab).through(steps)


class _Run:
    def __init__(self, lab):
        self._lab, self._workload, self._report = lab, Workload(lab), Report()

    def through(self, steps):
        self._workload.schedule()
        if self._try_every_machine("before"):
            self._inflict_all(list(steps))
            for name, service in (self._lab.coordinators | self._lab.workers).items():
                if service.process.poll() is not None:
                    self._report.broken.append(f"{name} ended by itself; see {service.log}")
                    service.keep_launching()
            if self._drains_to(0):
                self._try_every_machine("after")
        self._report.evidence = evidence = self._gather()
        self._report.batches = self._lab.traffic.batches
        self._report.broken += broken_promises(evidence)
        return self._report

    def _inflict_all(self, waiting):
        active = {}
        with ThreadPoolExecutor((1 + _AIMS) * _AT_ONCE) as self._threads:
            while waiting or active:
                claimed = {part for step in active.values() for part in step.claims}
                step = next((step for step in waiting if not step.claims & claimed), None)
                if step is None or len(active) == _AT_ONCE:
                    for ended in wait(active, return_when=FIRST_COMPLETED).done:
                        over = active.pop(ended)
                        if error := ended.exception():  # The rest of a long run is still worth having.
                            self._log(over, "".join(traceback.format_exception(error)))
                            self._report.broken.append(f"step {over.number} ({over.kind}) failed: {error!r}")
                elif self._drains_to(_BACKLOG_JOBS):
                    waiting.remove(step)
                    active[self._threads.submit(self._inflict, step)] = step
                else:
                    waiting.clear()

    def _inflict(self, step):
        kind, name, chance = KINDS[step.kind], f"step{step.number}", random.Random(step.seed)
        selectors = spread(step.jobs, step.machine, step.number)
        cooldown_s = COOLDOWN_S if step.stage == "cooling" else 0
        request = self._workload.prepare(name, selectors, cooldown_s)
        hold = self._aim(step, name, chance)
        self._log(step, "aims")
        submitted = [self._threads.submit(self._workload.submit, request)]
        try:
            while not (caught := within(_AIMING_S, lambda: hold.caught)) and len(submitted) < _AIMS:
                # Another fault may have swept its jobs past the stage.
                spare = partial(
                    self._workload.add, f"{name}-spare{len(submitted)}", selectors[:1], cooldown_s
                )
                submitted.append(self._threads.submit(spare))
            target = self._target(step, name, hold, chance)
            self._log(step, f"strikes {target.job} on worker {target.worker}" if caught else "strikes blind")
            fault = kind.strike(target)
            next(fault)
        finally:
            hold.release()
        next(fault, None)
        for submission in submitted:
            submission.result()
        self._report.hits.append((step.kind, target.stage if caught and not target.missed else MISSED))
        self._log(step, "is over")

    def _aim(self, step, sweep, chance):
        kind = KINDS[step.kind]
        if kind.on_exchange:
            return hold_exchange(self._lab, step.stage, step.machine, sweep, "request")
        # A start's request may be for any machine, which does for a fault that hits them all.
        hits_all = not {"coordinator", "database", "redis"}.isdisjoint(kind.claims)
        either = step.stage == "posting" or (step.stage == "sent" and hits_all)
        moment = chance.choice(["request", "reply"]) if either else "reply"
        return hold_job(self._lab, step.stage, step.machine, sweep, moment)

    def _target(self, step, sweep, hold, chance):
        held = hold.caught.subject if isinstance(hold.caught, Exchange) else None
        start = self._lab.traffic.assignments.get(held) or self._lab.latest_start_on(step.machine)
        whose = (start.party, start.subject, start.reply["job"]) if start else (WORKERS[0], None, None)
        where = self._lab, self._workload, sweep, step.stage, step.machine
        return Target(*where, *whose, hold, chance, self._report.notes, self._report.broken)

    def _try_every_machine(self, name):
        sweep = self._workload.add(name, list(SELECTORS.values()))
        drained = self._drains_to(0)
        for job in self._lab.client.jobs(sweep=sweep.id):
            if job.state != "succeeded":
                self._report.broken.append(f"with no fault, job {job.id} is {job.state}: {job.error}")
        return drained

    def _drains_to(self, jobs):
        """False once the queue has not shrunk for a long time."""
        least, deadline = float("inf"), 0
        while (left := self._workload.unfinished()) > jobs:
            if left < least:
                least, deadline = left, time.monotonic() + _STALL_S
            elif time.monotonic() > deadline:
                states = {device.name: (device.state, device.remedy) for device in self._lab.client.devices()}
                self._report.broken.append(f"the lab stalled with {left} jobs to do: {states}")
                return False
            time.sleep(0.3)
        return True

    def _gather(self):
        client, exchanges = self._lab.client, self._lab.traffic.exchanges
        next_in_s = patiently(lambda: client.schedule(SCHEDULE)).next_run.timestamp() - time.time()
        sweeps = [sweep for sweep in patiently(client.sweeps) if sweep.name in self._workload.asked]
        jobs, events, results = [], [], []
        for sweep in sweeps:
            jobs += client.jobs(sweep=sweep.id)
            events += next(client.progress(sweep.id)).events
            results += client.results(sweep=sweep.id, samples=True, every_try=True)
        for name, rows in {"jobs": jobs, "events": events, "results": results}.items():
            (self._lab.folder / f"{name}.jsonl").write_text("".join(f"{r.model_dump_json()}\n" for r in rows))
        lines = [f"{json.dumps(asdict(exchange))}\n" for exchange in list(exchanges)]
        (self._lab.folder / "exchanges.jsonl").write_text("".join(lines))
        timings = {machine: witness.timings() for machine, witness in self._lab.witnesses.items()}
        timings |= rack.timings(self._lab.folder / rack.NAME)
        client.pause_schedule(SCHEDULE)
        made = [sweep.id for sweep in client.sweeps() if sweep.name == SCHEDULE]
        nights = Nights(list(client.firings(SCHEDULE)), made, next_in_s)
        return Evidence(self._workload.asked, list(exchanges), timings, sweeps, jobs, events, results, nights)

    def _log(self, step, what):
        with (self._lab.folder / "faults.log").open("a") as log:
            when = f"{time.strftime('%T')} {time.monotonic():.3f}"
            print(f"{when} step{step.number} ({step.kind}, {step.stage}, {step.machine}) {what}", file=log)
