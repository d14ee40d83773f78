"""Which faults a seed stands for."""

import random
from dataclasses import dataclass
from itertools import cycle

from tests.chaos.faults import KINDS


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
    return [
        Step(
            number,
            name,
            next(stages[name]),
            chance.choice(KINDS[name].machines),
            jobs=(jobs + number) // faults,
            seed=chance.getrandbits(32),
        )
        for number, name in enumerate(names)
    ]
