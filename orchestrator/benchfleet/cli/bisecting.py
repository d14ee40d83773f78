"""A bisection from its ends to its report."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import typer

from benchfleet.analysis.bisection import CHANGED, Finding, History, Ruler, UnusableCommitError, find_commit
from benchfleet.bisection.builds import Builds, UnreadableTargetError
from benchfleet.bisection.journal import BuiltCase, open_journal
from benchfleet.bisection.repository import Repository
from benchfleet.cli import choice
from benchfleet.cli.bisect_runs import Runs
from benchfleet.cli.interrupts import EXIT_INTERRUPTED
from benchfleet.cli.options import Format
from benchfleet.cli.output import Column, cell_text, print_rows, print_table
from benchfleet.cli.session import lab_session
from benchfleet.cli.terminal import say
from benchfleet_contract.bisections import Bisection, Culprit
from benchfleet_contract.errors import InputError
from benchfleet_contract.pairs import PairedVerdict, Pairing
from benchfleet_contract.settings import Settings

_HOW_PATHS_ARE_READ = (
    "Paths start at --repo, inside each commit, after --build. "
    "Have --build make or copy what is not committed."
)
_CHECK = -1
"""The round in which a case is tried at another's commit."""


def run_bisection(
    target: str,
    options: Mapping[str, Sequence[str]],
    pairing: Pairing,
    *,
    repo: Path,
    good: str,
    bad: str,
    build: str | None,
) -> Bisection:
    repository, settings = Repository(repo.expanduser()), Settings()
    old, new = _commit(repository, "--good", good), _commit(repository, "--bad", bad)
    history = repository.history(old, new)
    if old == new:
        raise InputError(f"--good and --bad are the same commit, {old[:10]}.")
    if (fork := history.fork(old, new)) == new:
        raise InputError(f"--bad {bad} is older than --good {good}. Swap them: a speed-up is found too.")
    if not fork:
        raise InputError(f"--good {good} and --bad {bad} share no history. Is the clone shallow?")
    arguments = [repository.folder, old, new, target, options, build, pairing.model_dump(exclude_unset=True)]
    with open_journal(settings.home, [*arguments, settings.url]) as journal, lab_session() as lab:
        if journal.cases:
            say(f"Resuming from {journal.folder}")
        runs = Runs(
            lab, Builds(repository, target, options, build, journal, settings.home, say), pairing, new
        )
        try:
            cases, ends = _Bisector(runs, history, old, fork).culprits()
        except (KeyboardInterrupt, typer.Exit):
            say(f"Interrupted. The same command goes on from here, with what is in {journal.folder}")
            raise typer.Exit(EXIT_INTERRUPTED) from None
        except UnusableCommitError as error:
            end = {old: "--good", new: "--bad"}.get(error.commit, "the ends' common ancestor,")
            if not isinstance(error, UnreadableTargetError):
                runs.skipped[error.commit] = error.reason
                say(f"Error: Both ends must build and run, and this is {end} {error}")
                cases, ends = [], Culprit()
            else:
                journal.cases.clear()  # There is nothing to resume.
                raise InputError(f"At {end} {error}\n{_HOW_PATHS_ARE_READ}") from None
        except InputError:
            if not journal.verdicts:
                journal.cases.clear()
            raise
    steps, skipped = list(runs.steps.values()), history.oldest_first(set(runs.skipped))
    return Bisection(**dict(cases[0] if cases else ends), steps=steps, skipped=skipped, cases=cases)


def _commit(repository: Repository, option: str, revision: str) -> str:
    if commit := repository.commit(revision):
        return commit
    raise InputError(f"{option} {revision!r} names no commit in {repository.top}.")


@dataclass
class _Bisector:
    runs: Runs
    history: History
    good: str
    fork: str

    def culprits(self) -> tuple[list[Culprit], Culprit]:
        """For each case that differs, and what to show if none does."""
        ends = sorted(self._ends(), key=lambda each: Ruler(each[1]).whole, reverse=True)
        gate = self.runs.pairing.gate_pct
        changed = [(case, row) for case, row in ends if row.verdict in CHANGED]
        worse = [(case, row) for case, row in changed if row.verdict == row.worse]
        followed = (worse or changed) if gate is None else [each for each in worse if each[1].is_past(gate)]
        nothing = Culprit.model_validate(dict(ends[0][1]))
        if not followed:
            say(_why_none([row for _, row in ends], gate))
            return [], nothing
        if not worse:
            say(f"--bad is {changed[0][1].verdict} than --good, so this finds the commit that made it so.")
        findings: list[Finding] = []
        culprits = []
        for case, row in followed:
            if found := self._find(case, row, findings):
                findings.append(found)
                culprits.append(self._culprit(row, found))
        if len({tuple(each.candidates) for each in culprits}) > 1:
            say("The cases changed at different commits. The first is that of the case that changed most.")
        return culprits, nothing

    def _ends(self) -> list[tuple[BuiltCase, PairedVerdict]]:
        """A case that can't be compared is left out, unless all are."""
        runs, found, errors = self.runs, [], []
        cases = runs.builds.cases(runs.bad)
        runs.builds.cases(self.good)
        for case in cases:
            try:
                key, rows = runs.verdicts(case, self.good, runs.bad, runs.pairing, 0)
            except (UnusableCommitError, InputError) as error:
                errors.append((case, error))
                continue
            for row in rows:
                named = row if row.name else row.model_copy(update={"name": case.title})
                if row.verdict in ("same", "unsure", *CHANGED):
                    runs.record(key + case.names[0] * (not row.name), self.good, runs.bad, named, row)
                    found.append((case, named))
                else:
                    say(f"Left out {cell_text(named.name)}: {row.note or row.verdict}")
        if not found:
            raise errors[0][1]
        for case, reason in errors:
            say(f"Left out {case.title}: {reason}")
        return found

    def _find(self, case: BuiltCase, ends: PairedVerdict, earlier: Sequence[Finding]) -> Finding | None:
        compare, bad, title = partial(self.runs.compare, case, ends), self.runs.bad, cell_text(ends.name)
        ruler = Ruler(ends)
        half = max(ruler.whole / 2, ruler.least)
        for other in {each.new: each for each in earlier if len(each.candidates) == 1}.values():
            with suppress(UnusableCommitError):
                there = compare(other.old, other.new, ruler.margin_pct(half), _CHECK)
                if ruler.size(there).exceeds(half):
                    return replace(other, verdict=there)
        if self.fork != self.good:
            say(f"--good is on another branch, so the search starts where they part, at {self.fork[:10]}.")
            ends = compare(self.fork, bad, ruler.margin_pct(ruler.least), 0)
            if not ruler.size(ends).exceeds(ruler.least):
                say(
                    f"{title} was not seen to change from there to --bad. "
                    f"Try --good {self.fork[:10]} --bad {self.good[:10]}."
                )
                return None
        if not (found := find_commit(self.history, self.fork, bad, ends, compare)):
            say(f"The difference in {title} between the ends did not repeat.")
        elif found.is_partial:
            ranges = [(self.fork, found.old), (found.new, bad)]
            rest = " and ".join(f"--good {old[:10]} --bad {new[:10]}" for old, new in ranges if old != new)
            if rest:
                say(f"That is only part of the change in {title}, {ends.estimate}. For the rest, try {rest}.")
        return found

    def _culprit(self, ends: PairedVerdict, found: Finding) -> Culprit:
        fields = dict(found.verdict) | {
            "name": ends.name,
            "params": ends.params,
            "candidates": found.candidates,
        }
        title = cell_text(ends.name)
        for caveat in found.verdict.caveats:
            say(f"Note on {title}: {caveat.message}")
        if len(found.candidates) == 1:
            (commit,) = found.candidates
            fields |= {"commit": commit, "subject": self.runs.builds.repository.subject(commit)}
        elif self.runs.skipped.keys() & found.candidates:
            say(f"{len(found.candidates)} candidates are left for {title}, as some were skipped.")
        else:
            say(
                f"{len(found.candidates)} candidates are left for {title}: the change is spread "
                "over them, or the runs are too noisy. More --max-pairs or a quieter device may tell."
            )
        return Culprit.model_validate(fields)


def _why_none(ends: Sequence[PairedVerdict], gate: float | None) -> str:
    if not any(row.pairs for row in ends):
        return f"The ends don't differ: their files and settings are the same. {_HOW_PATHS_ARE_READ}"
    if any(row.verdict == "unsure" for row in ends):
        return "The ends were not seen to differ before the budget ran out. Raise --max-pairs or --max-time."
    if gate is not None:
        return f"No case is worse at --bad by more than {gate:g}%."
    return f"The ends don't differ by more than the margin, {max(row.margin_pct or 0 for row in ends):g}%."


def print_bisection(found: Bisection, output_format: Format) -> None:
    if output_format is Format.JSON and not choice.is_made():
        print(found.model_dump_json(), flush=True)
        return
    if output_format in (Format.JSON, Format.CSV) or choice.is_made():
        print_rows(Bisection, [found], [], output_format)
        return
    figures = [Column(field, numeric=True) for field in ("ratio", "low", "high", "difference")]
    case = [Column("name"), Column("params", optional=True)]
    if found.steps:
        sides = [Column("commit", lambda row: row.commit[:10]), Column("base", lambda row: row.base[:10])]
        columns = [*sides, *case, Column("verdict"), *figures, Column("pairs", numeric=True)]
        print_table(found.steps, columns, output_format)
        print()
    rows = [each.model_copy(update={"commit": commit}) for each in found.cases for commit in each.candidates]
    header = "commit" if all(each.commit for each in found.cases) else "candidate"
    if rows:
        columns = [
            Column(header, "commit", names_row=True),
            *case,
            *figures,
            Column("device", optional=True),
            Column("subject"),
        ]
        print_rows(Culprit, rows, columns, output_format)
    else:
        print("No commit was found.")
    if found.skipped:
        print(f"\nSkipped: {' '.join(commit[:10] for commit in found.skipped)}", flush=True)
