"""Paired timings, taken in rotating order so that a drift of the machine's speed falls on both sides."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from statistics import quantiles
from typing import TypeVar

Taken = TypeVar("Taken")


def round_options(about: str | None, rounds: int = 41) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--rounds", type=int, default=rounds, help="at least 2")
    parser.add_argument("--seconds", type=float, default=0.15, help="how long each process measures")
    return parser.parse_args()


def take_turns(timers: Mapping[str, Callable[[], Taken]], rounds: int) -> dict[str, list[Taken]]:
    times: dict[str, list[Taken]] = {name: [] for name in timers}
    order = list(timers)
    for _ in range(rounds):
        for name in order:
            times[name].append(timers[name]())
        order.append(order.pop(0))
    return times


def report_ratio(agent: str, ours: Sequence[float], bare: Sequence[float], tolerance: float | None) -> bool:
    """Print the median of the rounds' ratios. False if it misses the tolerance."""
    low, ratio, high = quantiles([a / b for a, b in zip(ours, bare, strict=True)], method="inclusive")
    within = tolerance is None or abs(ratio - 1) <= tolerance
    verdict = "no target" if tolerance is None else f"{'within' if within else 'MISSES'} {tolerance:.0%}"
    print(f"  {agent:7}{ratio:.3f}x  (quartiles {low:.3f} to {high:.3f})  {verdict}", flush=True)
    return within
