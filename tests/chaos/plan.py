"""Which faults a seed stands for."""

import random
from dataclasses import dataclass
from itertools import cycle

from tests.chaos import rack
from tests.chaos.aiming import RACK_STAGES
from tests.chaos.kinds import KINDS


@dataclass(frozen=True)
class Step:
    """One fault, and the sweep that is submitted for it to hit."""

    number: int
    kind: str
    stage: str
    machine: str
    jobs: int
    seed: int

    @property
    def claims(self):
        return {self.machine, *KINDS[self.kind].claims}


def plan(seed, jobs, faults):
    """Every kind comes once before any comes again, and each goes through its stages in the same way."""
    chance = random.Random(seed)

    def shuffled(items):
        return chance.sample(list(items), len(items))

    stages = {name: cycle(shuffled(kind.stages)) for name, kind in KINDS.items()}
    names = [name for _ in range(0, faults, len(KINDS)) for name in shuffled(KINDS)][:faults]
    steps = []
    for number, name in enumerate(names):
        stage = next(stages[name])
        machines = [each for each in KINDS[name].machines if each != rack.NAME or stage in RACK_STAGES]
        share = (jobs + number) // faults
        steps.append(Step(number, name, stage, chance.choice(machines), share, seed=chance.getrandbits(32)))
    return steps
