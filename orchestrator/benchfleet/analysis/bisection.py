"""Finds the commit that changed a metric, from paired comparisons that can each be wrong.

A range is entered only when its own two ends were seen to differ, and the last one is measured afresh. So a
wrong commit takes two false verdicts in a row, and a single one leads back to the range before.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby, pairwise
from math import expm1, inf, log
from typing import NamedTuple

from benchfleet_contract.errors import BenchfleetError
from benchfleet_contract.pairs import PairedVerdict

CHANGED = ("slower", "worse", "faster", "better")
_LEAST_SHARE = 0.25
"""Of the change between the ends. A commit that made less of it is not its cause."""
_MOST_WRONG_TURNS = 3
_MOST_DETOURS = 3
_OVERSHOOT = 1.5

Compare = Callable[[str, str, float, int], PairedVerdict]
"""Takes two commits, a margin in percent and a round. An answer may be used again within its round."""


class UnusableCommitError(BenchfleetError):
    """What a `Compare` raises for a commit that doesn't build or run."""

    def __init__(self, commit: str, reason: str) -> None:
        super().__init__(f"{commit[:10]}: {reason}")
        self.commit, self.reason = commit, reason


class History:
    def __init__(self, parents: Mapping[str, Sequence[str]]) -> None:
        """Of each commit, which comes before its parents."""
        self.parents = parents

    def ancestors(self, commit: str) -> set[str]:
        """With the commit itself."""
        found, unseen = {commit}, [commit]
        while unseen:
            new = set(self.parents[unseen.pop()]) - found
            found |= new
            unseen += new
        return found

    def between(self, old: str, new: str) -> set[str]:
        return self.ancestors(new) - self.ancestors(old)

    def fork(self, one: str, other: str) -> str | None:
        """The newest ancestor of both."""
        shared = self.ancestors(one) & self.ancestors(other)
        return next((commit for commit in self.parents if commit in shared), None)

    def oldest_first(self, commits: set[str]) -> list[str]:
        return [commit for commit in self.parents if commit in commits][::-1]

    def line(self, old: str, new: str) -> list[str]:
        """From `old` to its descendant `new`, by first parents where they lead there."""
        descendants = {old}
        for commit in self.oldest_first(self.between(old, new)):
            if not descendants.isdisjoint(self.parents[commit]):
                descendants.add(commit)
        line = [new]
        while line[-1] != old:
            line.append(next(parent for parent in self.parents[line[-1]] if parent in descendants))
        return line[::-1]


class _Size(NamedTuple):
    estimate: float
    low: float
    high: float

    def exceeds(self, least: float) -> bool:
        return self.low > 0 and self.estimate > least


class Ruler:
    """Measures verdicts in the direction of the change between the ends, at about 0.01 for each 1%."""

    def __init__(self, ends: PairedVerdict) -> None:
        self._ends = ends
        self._unit = max(abs(ends.a_value or 0), abs(ends.b_value or 0)) or 1
        rise = self._rises(ends)[0] or 0
        self._sign, self.whole = -1 if rise < 0 else 1, abs(rise)
        self.least = max(_LEAST_SHARE * self.whole, min((ends.margin_pct or 0) / 100, self.whole / 2))

    def size(self, found: PairedVerdict) -> _Size:
        estimate, *interval = (self._sign * rise for rise in self._rises(found) if rise is not None)
        return _Size(estimate, *(sorted(interval) or (-inf, inf)))

    def margin_pct(self, size: float) -> float:
        if self._ends.difference is not None:
            return 100 * size
        return min(100 * (expm1(size) if self._ends.better == "lower" else -expm1(-size)), 1000)

    def _rises(self, found: PairedVerdict) -> list[float | None]:
        if found.difference is not None:
            differences = (found.difference, found.difference_low, found.difference_high)
            return [each and each / self._unit for each in differences]
        ratios = (found.ratio, found.low, found.high)
        if self._ends.difference is None:
            return [each and log(each) for each in ratios]
        return [each and (each - 1) * (found.a_value or 0) / self._unit for each in ratios]


@dataclass(frozen=True)
class Finding:
    old: str
    new: str
    candidates: list[str]
    """Oldest first."""
    verdict: PairedVerdict
    """From `old` to `new`, by runs that had no part in choosing them."""
    is_partial: bool
    """The ends differ by clearly more."""


@dataclass
class _Range:
    line: list[str]
    suspects: set[str]
    size: _Size


def find_commit(
    history: History, good: str, bad: str, ends: PairedVerdict, compare: Compare
) -> Finding | None:
    """`ends` shows a change from `good` to its descendant `bad`. None if that doesn't repeat."""
    return _Search(history, Ruler(ends), compare).run(good, bad, ends)


class _Search:
    def __init__(self, history: History, ruler: Ruler, compare: Compare) -> None:
        self._history, self._ruler, self._compare = history, ruler, compare
        self._unusable: set[str] = set()
        self._round = 0

    def run(self, good: str, bad: str, ends: PairedVerdict) -> Finding | None:
        history, ruler, wrong_turns = self._history, self._ruler, 0
        whole = ruler.size(ends)
        ranges = [_Range(history.line(good, bad), history.between(good, bad), whole)]
        while ranges:
            last = ranges[-1]
            old, new = last.line[0], last.line[-1]
            try:
                if wrong_turns < _MOST_WRONG_TURNS and (part := self._half(last) or self._branch(last)):
                    ranges.append(part)
                    continue
                self._round += 1
                found = self._verdict(old, new, ruler.least)
            except UnusableCommitError as error:  # It ran before, and has stopped.
                if error.commit in (good, bad):
                    raise
                ranges.pop()
                continue
            if (size := ruler.size(found)).exceeds(ruler.least):
                is_partial = size.high < whole.low and whole.estimate - size.estimate > ruler.least
                return Finding(old, new, history.oldest_first(last.suspects), found, is_partial)
            ranges.pop()
            wrong_turns += 1
            self._round += 1
        return None

    def _verdict(self, old: str, new: str, margin: float) -> PairedVerdict:
        try:
            return self._compare(old, new, self._ruler.margin_pct(margin), self._round)
        except UnusableCommitError as error:
            self._unusable.add(error.commit)
            raise

    def _part(self, whole: _Range, line: list[str], margin: float) -> _Range:
        size = self._ruler.size(self._verdict(line[0], line[-1], margin))
        return _Range(line, whole.suspects & self._history.between(line[0], line[-1]), size)

    def _half(self, whole: _Range) -> _Range | None:
        """The side of some commit in its line that holds the most of its change."""
        line, least = whole.line, self._ruler.least
        margin = max(whole.size.estimate / 2, least)
        detours: dict[str, _Range] = {}
        is_second_try = False
        while len(detours) < _MOST_DETOURS and (at := _middle(line, self._unusable | detours.keys())):
            try:
                half = self._part(whole, line[: at + 1], margin)
                if not half.size.exceeds(margin):
                    halves = (half, self._part(whole, line[at:], margin))
                    half = max(halves, key=lambda each: (each.size.exceeds(least), each.size.estimate))
            except UnusableCommitError as error:
                if error.commit != line[at]:
                    raise
                continue
            if half.size.low > whole.size.high and half.size.estimate > _OVERSHOOT * whole.size.estimate:
                detours[line[at]] = half  # Perhaps another change, which was undone later.
                continue
            if half.size.exceeds(least):
                return half
            if is_second_try:
                break
            is_second_try, margin = True, least
            self._round += 1
        return min(detours.values(), key=lambda half: len(half.line), default=None)

    def _branch(self, whole: _Range) -> _Range | None:
        """A merged branch that holds its change. Those seen not to are taken off its suspects."""
        if not self._unusable.issuperset(whole.line[1:-1]):
            return None
        margin = max(whole.size.estimate / 2, self._ruler.least)
        for line in self._merged_lines(whole):
            while len(line := self._trimmed(line)) > 1:
                with suppress(UnusableCommitError):
                    part = self._part(whole, line, margin)
                    if part.size.exceeds(self._ruler.least):
                        return part
                    if part.size.high < whole.size.estimate and part.size.estimate < self._ruler.least:
                        whole.suspects -= part.suspects
                    break
        return None

    def _merged_lines(self, whole: _Range) -> Iterator[list[str]]:
        for before, commit in pairwise(whole.line):
            for tip in self._history.parents[commit]:
                if tip != before and tip in whole.suspects and (fork := self._history.fork(before, tip)):
                    yield self._history.line(fork, tip)

    def _trimmed(self, line: list[str]) -> list[str]:
        usable = [at for at, commit in enumerate(line) if commit not in self._unusable]
        return line[usable[0] : usable[-1] + 1] if usable else []


def _middle(line: Sequence[str], avoided: Iterable[str]) -> int | None:
    """Of the longest stretch that is left, since a broken commit's neighbours are often broken too."""
    avoided = set(avoided)
    stretches = groupby(range(1, len(line) - 1), key=lambda at: line[at] in avoided)
    longest = max((list(places) for is_avoided, places in stretches if not is_avoided), key=len, default=[])
    return longest[len(longest) // 2] if longest else None
