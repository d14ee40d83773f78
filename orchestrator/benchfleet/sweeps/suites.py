"""Builds the request that pairs every case of two sweep files."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from typing import NamedTuple, Protocol

from benchfleet.sources.dimensions import fitted_to_models, local_files
from benchfleet.sweeps.pairs import paired_case, require_enough_pairs
from benchfleet.sweeps.request import Options, Target, build_request, is_sweep_file
from benchfleet_contract.commands import COMMAND
from benchfleet_contract.devices import Device
from benchfleet_contract.pairs import Pairing, Unmatched
from benchfleet_contract.sweeps import Job, PlacedCase, SweepRequest

_Names = Callable[[tuple[str, ...]], list[str]]
"""Gives the devices that selectors match."""


class Fleet(Protocol):
    def devices(self, *selectors: str) -> Sequence[Device]: ...

    def plan(self, sweep: SweepRequest) -> Sequence[Job]: ...


class _Match(NamedTuple):
    base: PlacedCase | None
    head: PlacedCase | None


def are_suites(targets: Sequence[Target]) -> bool:
    return len(targets) == 2 and all(map(is_sweep_file, targets))


def suite_request(
    targets: Sequence[Target], options: Options, pairing: Pairing, fleet: Fleet
) -> SweepRequest:
    """A job for each case and device. One that only HEAD has runs once; BASE's own are skipped."""
    base, head = (fitted_to_models(build_request([target], options), local_files) for target in targets)
    bases, heads = ([each for each in suite.cases if not each.skip_reason] for suite in (base, head))

    @cache
    def names(selectors: tuple[str, ...]) -> list[str]:
        return [device.name for device in fleet.devices(*selectors) if device.state != "retired"]

    matches = list(_matches(bases, heads, names))
    title = head.name if head.name == base.name else f"{head.name} against {base.name}"

    def request(count: int) -> SweepRequest:
        shared = pairing.model_copy(update={"cases": count})
        cases = [_job(match, shared, heads, names) for match in matches]
        return SweepRequest(name=title[:200], cases=tuple(cases))

    # Only the lab knows how many jobs a case's selectors make.
    count = sum(job.state != "skipped" for job in fleet.plan(request(1)))
    require_enough_pairs(pairing.model_copy(update={"cases": count}))
    return request(count)


def _job(match: _Match, pairing: Pairing, heads: Sequence[PlacedCase], names: _Names) -> PlacedCase:
    base, head = match
    if base and head:
        return head.model_copy(update={"case": paired_case(base.case, head.case, pairing)})
    lone = head or base
    assert lone
    unmatched: Unmatched = "head only"
    reason = None
    if not head:
        is_used = (
            _is_open(lone)
            or any(map(_is_open, heads))
            or any({*names(lone.devices)} & {*names(each.devices)} for each in heads)
        )
        unmatched = "missing" if is_used else "base only"
        reason = "HEAD doesn't have it" if is_used else "HEAD doesn't use its device"
    case = paired_case(lone.case, lone.case, pairing.model_copy(update={"unmatched": unmatched}))
    return lone.model_copy(update={"case": case, "skip_reason": reason})


def _matches(bases: Sequence[PlacedCase], heads: Sequence[PlacedCase], names: _Names) -> Iterator[_Match]:
    """By name, params and device. The runtime and backend may change, where that leaves no doubt."""
    alike: dict[Hashable, tuple[list[PlacedCase], list[PlacedCase]]] = defaultdict(lambda: ([], []))
    for side, cases in ((1, heads), (0, bases)):
        for each in cases:
            case = each.case
            alike[case.name, frozenset(case.series_params().items()), case.runtime == COMMAND][side].append(
                each
            )
    for old, new in alike.values():
        if {(each.devices, each.any) for each in old} != {(each.devices, each.any) for each in new}:
            old, new = ([one for each in side for one in _by_device(each, names)] for side in (old, new))
        unmatched = []
        for head in new:
            fitting = [base for base in old if _runs_alike(base, head) and _share_place(base, head)]
            if base := min(fitting, key=lambda each: each.devices != head.devices, default=None):
                old.remove(base)
                yield _Match(base, head)
            else:
                unmatched.append(head)
        for head in unmatched:
            fitting = [base for base in old if _share_place(base, head)]
            is_plain = len(fitting) == 1 and sum(_share_place(fitting[0], each) for each in unmatched) == 1
            yield _Match(old.pop(old.index(fitting[0])) if is_plain else None, head)
        yield from (_Match(base, None) for base in old)


def _by_device(placed: PlacedCase, names: _Names) -> list[PlacedCase]:
    found = [] if _is_open(placed) else names(placed.devices)
    return [placed.model_copy(update={"devices": (name,)}) for name in found] or [placed]


def _is_open(placed: PlacedCase) -> bool:
    """Whether any one of several devices may take it."""
    return placed.any or not placed.devices


def _share_place(base: PlacedCase, head: PlacedCase) -> bool:
    return base.devices == head.devices or _is_open(base) or _is_open(head)


def _runs_alike(base: PlacedCase, head: PlacedCase) -> bool:
    return (base.case.runtime, base.case.backend) == (head.case.runtime, head.case.backend)
