"""Builds each commit in a fresh checkout, and reads the target's cases there."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchfleet.analysis.bisection import UnusableCommitError
from benchfleet.bisection.journal import BuiltCase, Journal, digest, remove_tree
from benchfleet.bisection.repository import GitError, Repository, environment
from benchfleet.sources.dimensions import fitted_to_models, local_files
from benchfleet.sources.reader import SourceReader
from benchfleet.sweeps.request import build_request
from benchfleet.sweeps.settings import settings
from benchfleet_contract.errors import InputError
from benchfleet_contract.sweeps import PlacedCase

_KEPT_CHECKOUTS = 4
"""A range's ends, its middle and the one before, so that narrowing builds nothing twice."""
_SHOWN_LINES, _SHOWN_BYTES = 8, 2000
# Standard input closes when we end, even by SIGKILL, and all that the build started ends with it.
_GUARDED = 'exec 3<&0; ( (read _ <&3; kill -s KILL 0) & ); exec /bin/sh -c "$1" </dev/null 3<&-'


class UnreadableTargetError(UnusableCommitError):
    """The commit builds, but the target or the options make no sense in it."""


@dataclass
class Builds:
    repository: Repository
    target: str
    options: Mapping[str, Sequence[str]]
    command: str | None
    journal: Journal
    home: Path
    announce: Callable[[str], None]

    def cases(self, commit: str) -> list[BuiltCase]:
        """It builds nothing that the journal knows."""
        if reason := self.journal.broken.get(commit):
            raise UnusableCommitError(commit, reason)
        if commit not in self.journal.cases:
            self._build(commit)
        with suppress(KeyError):
            self.journal.checkouts[commit] = self.journal.checkouts.pop(commit)
        return self.journal.cases[commit]

    def placed(self, commit: str, content: BuiltCase) -> PlacedCase:
        """With the paths of its files, which are built again if they have been cleared away."""
        name = self.journal.checkouts.get(commit)
        if not (name and (self.journal.folder / name).is_dir()):
            self._build(commit)
        cases = self._read(self.journal.folder / self.journal.checkouts[commit])
        if found := next((each for each in cases if _names(each) == content.names), None):
            return found
        raise UnusableCommitError(commit, f"built again, it has no case {content.title}")

    def _build(self, commit: str) -> None:
        journal = self.journal
        journal.checkouts = dict(list(journal.checkouts.items())[1 - _KEPT_CHECKOUTS :])
        journal.save()
        for old in journal.folder.iterdir():
            if old.is_dir() and old.name not in journal.checkouts.values():
                remove_tree(old)
        checkout = Path(tempfile.mkdtemp(dir=journal.folder))
        try:
            journal.cases.setdefault(commit, self._built_cases(commit, checkout))
            journal.checkouts[commit] = checkout.name
        except UnusableCommitError as error:
            journal.broken[commit] = error.reason
            raise
        finally:
            journal.save()

    def _built_cases(self, commit: str, checkout: Path) -> list[BuiltCase]:
        doing = "Building" if self.command else "Checking out"
        self.announce(f"{doing} {commit[:10]} {self.repository.subject(commit)}")
        try:
            self.repository.check_out(commit, self._top(checkout))
        except GitError as error:
            raise UnusableCommitError(commit, f"it can't be checked out: {error}") from None
        if not (start := self._top(checkout) / self.repository.prefix).is_dir():
            raise UnreadableTargetError(commit, f"it has no folder {self.repository.prefix}")
        if self.command and (failure := _failure_of(self.command, start)):
            raise UnusableCommitError(commit, failure)
        reader = SourceReader(self.home, announce=self.announce)
        try:
            return [
                BuiltCase(
                    title=" ".join(
                        [each.case.name, *(f"{k}={v}" for k, v in each.case.series_params().items())]
                    ),
                    names=_names(each),
                    content=digest(_without_sources(reader.read_case(each.case).model_dump(mode="json"))),
                )
                for each in self._read(checkout)
            ]
        except InputError as error:
            raise UnreadableTargetError(commit, str(error).replace(f"{self._top(checkout)}/", "")) from None

    def _top(self, checkout: Path) -> Path:
        return checkout / (self.repository.top.name or "top")

    def _read(self, checkout: Path) -> list[PlacedCase]:
        top = self._top(checkout)
        options = {
            key: [self._moved(text, top) for text in texts]
            if settings()[key].form in ("file", "files")
            else texts
            for key, texts in self.options.items()
        }
        request = build_request(self._moved(self.target, top), options, folder=top / self.repository.prefix)
        cases = fitted_to_models(request, local_files).cases
        if not (able := [each for each in cases if not each.skip_reason]):
            raise InputError(str(cases[0].skip_reason))
        return able

    def _moved(self, text: str, top: Path) -> str:
        """A path into the user's checkout means each commit's own. One that leads out of it stays outside."""
        if "://" in text or not text.startswith(("/", "~", "..")):
            return text
        path = self.repository.folder / os.path.expanduser(text)  # noqa: PTH111
        for above in reversed((path, *path.parents)):
            rest = Path(os.path.normpath(path.relative_to(above)))
            if Path(os.path.realpath(above)) == self.repository.top and ".." not in rest.parts:
                return str(top / rest)
        return str(path)


def _names(placed: PlacedCase) -> list[str]:
    case = placed.case
    exact = [case.name, case.series_params(), (case.runtime, case.backend), placed.devices]
    return [digest(exact[:length]) for length in range(len(exact), -1, -1)]


def _without_sources(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_without_sources, value))
    if not isinstance(value, dict):
        return value
    is_read = isinstance(value.get("files"), list) and value["files"] and "entry" in value
    return {key: _without_sources(each) for key, each in value.items() if not (is_read and key == "source")}


def _failure_of(command: str, folder: Path) -> str | None:
    with tempfile.TemporaryFile() as log:
        build = subprocess.Popen(
            ["/bin/sh", "-c", _GUARDED, "sh", command],
            cwd=folder,
            env=environment() | {"PWD": str(folder)},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        with build:
            status = build.wait()
        if status == 0:
            return None
        log.seek(max(0, log.seek(0, os.SEEK_END) - _SHOWN_BYTES))
        lines = log.read().decode(errors="replace").strip().splitlines()[-_SHOWN_LINES:]
    ending = f"exited with status {status}" if status > 0 else f"was killed by signal {-status}"
    return "\n  ".join([f"its build {ending}", *lines])
