"""Compares a case across two commits in the lab, on one device, and never twice for the same answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from benchfleet.analysis.bisection import UnusableCommitError
from benchfleet.bisection.builds import Builds
from benchfleet.bisection.journal import BuiltCase, digest
from benchfleet.cli.following import run_to_end
from benchfleet.cli.output import cell_text
from benchfleet.cli.terminal import say
from benchfleet.lab.session import LabSession
from benchfleet.sweeps.pairs import paired_case
from benchfleet_contract.bisections import Step
from benchfleet_contract.errors import BenchfleetError, InputError
from benchfleet_contract.pairs import PairedVerdict, Pairing
from benchfleet_contract.sweeps import PlacedCase, SweepRequest

_TRIES = 3
"""For a side that fails, although it has run before."""
_SAME = PairedVerdict(verdict="same", ratio=1, low=1, high=1)


@dataclass
class Runs:
    lab: LabSession
    builds: Builds
    pairing: Pairing
    bad: str
    steps: dict[object, Step] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why, by commit."""
    _have_run: set[str] = field(default_factory=set)

    def compare(
        self, case: BuiltCase, ends: PairedVerdict, old: str, new: str, margin_pct: float, round_: int
    ) -> PairedVerdict:
        """For the one of the case's benchmarks that `ends` is about."""
        pairing = self.pairing.model_copy(update={"margin_pct": margin_pct, "gate_pct": None})
        try:
            key, rows = self.verdicts(case, old, new, pairing, round_)
            found = _row_like(ends, rows)
            if not found or not (found.pairs or found is _SAME):
                reason = (found and found.note) or f"it gives no {ends.metric} for {ends.name}"
                raise UnusableCommitError(old if found and _blames_a(found) else new, reason)
        except UnusableCommitError as error:
            self.skip(error)
            raise
        self.record(key, old, new, ends, found)
        return found

    def skip(self, error: UnusableCommitError) -> None:
        if error.commit not in self.skipped:
            say(f"Skipped {error}")
        self.skipped.setdefault(error.commit, error.reason)

    def record(self, key: str, old: str, new: str, subject: PairedVerdict, found: PairedVerdict) -> None:
        if (key := digest([key, subject.name, subject.params, subject.metric])) not in self.steps:
            named = {"name": subject.name, "params": subject.params, "metric": subject.metric}
            self.steps[key] = Step.model_validate(dict(found) | named | {"commit": new, "base": old})
            figures = found.estimate if found.pairs else "by its files and settings"
            say(f"{new[:10]} against {old[:10]}: {cell_text(subject.name)} is {found.verdict}; {figures}")

    def verdicts(
        self, case: BuiltCase, old: str, new: str, pairing: Pairing, round_: int
    ) -> tuple[str, list[PairedVerdict]]:
        """What the answer is kept under, and a row for each benchmark of the case, as the bad end has it."""
        journal = self.builds.journal
        sides = {commit: self._counterpart(case, commit) for commit in (old, new)}
        contents = [side.content for side in sides.values()]
        if contents[0] == contents[1]:
            return f"{old} {new}", [_SAME]
        key = digest([case.names, contents, round_])
        for _ in range(_TRIES):
            if key in journal.verdicts:
                break
            blamed, reason = self._measure(key, case, sides, pairing)
        else:
            if key not in journal.verdicts:
                raise UnusableCommitError(blamed, reason)
        self._have_run.update(contents)
        return key, journal.verdicts[key]

    def _counterpart(self, case: BuiltCase, commit: str) -> BuiltCase:
        """Its params or name may have changed, where that leaves no doubt."""
        theirs, ours = self.builds.cases(commit), self.builds.journal.cases[self.bad]
        for at, name in enumerate(case.names):
            alike, rivals = ([each for each in cases if each.names[at] == name] for cases in (theirs, ours))
            if alike and (at == 0 or len(alike) == len(rivals) == 1):
                if reason := self.builds.journal.broken.get(alike[0].content):
                    raise UnusableCommitError(commit, reason)
                return alike[0]
        raise UnusableCommitError(commit, f"it has no case {case.title}")

    def _measure(
        self, key: str, case: BuiltCase, sides: dict[str, BuiltCase], pairing: Pairing
    ) -> tuple[str, str]:
        """Journals the verdicts, or else returns the commit that failed, and why."""
        journal, (old, new) = self.builds.journal, sides
        a, b = (self.builds.placed(commit, side) for commit, side in sides.items())
        job = self._pinned(
            case, b.model_copy(update={"case": paired_case(a.case, b.case, pairing), "any": True})
        )
        request_id = f"bisect-{journal.salt}-{key}"
        request = SweepRequest(name=f"bisect {old[:10]}..{new[:10]}", cases=(job,), request_id=request_id)
        untried = [commit for commit, side in sides.items() if side.content not in self._have_run]
        try:
            sweep = run_to_end(self.lab, request, lambda _: journal.forget_sweeps())
        except InputError as error:
            if len(untried) != 1:
                raise
            tried = (b if untried == [old] else a).case  # If this is refused too, the device has gone.
            self._plan(job.model_copy(update={"case": paired_case(tried, tried, pairing)}))
            rows = [PairedVerdict(verdict="incomparable", note=str(error))]
        else:
            rows = self.lab.client.ab_verdicts(sweep)
        if any(row.pairs for row in rows):
            journal.verdicts[key] = rows
            for name in (case.names[0], _place(b)):
                journal.devices.setdefault(name, str(rows[0].device))
            journal.save()
            return "", ""
        journal.forget_sweeps()
        reason = rows[0].note or f"only one side gives {rows[0].metric}"
        if rows[0].verdict == "skipped" and len(untried) == 2:
            raise InputError(f"{case.title}: {reason}")
        is_a = _blames_a(rows[0])
        is_b = rows[0].verdict in ("failed", "base only") or re.search(r"(?i)\bside B\b", reason)
        if rows[0].verdict == "unfinished" or not (is_a or is_b or len(untried) == 1):
            raise BenchfleetError(f"{case.title} has no verdict from {old[:10]} to {new[:10]}: {reason}")
        blamed = old if is_a else new if is_b else untried[0]
        if blamed not in untried:
            return blamed, reason
        journal.broken[sides[blamed].content] = reason
        journal.save()
        raise UnusableCommitError(blamed, reason)

    def _pinned(self, case: BuiltCase, job: PlacedCase) -> PlacedCase:
        """To its own device so far, or else to that of the cases with its selectors, if it can run there."""
        devices = self.builds.journal.devices
        if not (name := devices.get(case.names[0]) or devices.get(_place(job))):
            return job
        pinned = job.model_copy(update={"devices": (f"name={name}",)})
        if case.names[0] not in devices:
            try:
                self._plan(pinned)
            except InputError:
                return job
        return pinned

    def _plan(self, job: PlacedCase) -> None:
        self.lab.start_worker()
        self.lab.client.plan(SweepRequest(name="bisect", cases=(job,)))


def _place(placed: PlacedCase) -> str:
    return digest([placed.devices, placed.case.backend])


def _blames_a(row: PairedVerdict) -> bool:
    return row.verdict == "head only" or bool(re.match(r"Side A|a run of side A", row.note or ""))


def _row_like(ends: PairedVerdict, rows: Sequence[PairedVerdict]) -> PairedVerdict | None:
    if rows == [_SAME]:
        return _SAME
    named = [row for row in rows if row.metric == ends.metric and (row.name == ends.name or len(rows) == 1)]
    exact = [row for row in named if row.params == ends.params]
    return exact[0] if exact else named[0] if len(rows) == len(named) == 1 else None
