"""The user's git repository, which is only ever read."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

from benchfleet.analysis.bisection import History
from benchfleet_contract.errors import InputError

_SUBMODULE_MODE = "160000"


class GitError(InputError):
    """With what git said."""


class Repository:
    def __init__(self, folder: Path, *git_options: str) -> None:
        """`folder` is anywhere inside it."""
        self._options = git_options
        self.folder = Path(os.path.realpath(folder))
        self.git_folder = (self.folder / self._ask("rev-parse", "--git-common-dir")).resolve()
        self.prefix = Path(self._ask("rev-parse", "--show-prefix"))
        self.top = (self.folder / self._ask("rev-parse", "--show-cdup")).resolve()

    def commit(self, revision: str) -> str | None:
        try:
            named = self._ask("rev-parse", "--verify", "--end-of-options", revision)
            return self._ask("rev-parse", "--verify", f"{named}^{{commit}}")
        except GitError:
            return None

    def history(self, *commits: str) -> History:
        lines = self._ask("rev-list", "--topo-order", "--parents", *commits, "--").splitlines()
        return History({commit: parents for commit, *parents in map(str.split, lines)})

    def subject(self, commit: str) -> str:
        said = self._ask("log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%s", commit, "--")
        return os.fsencode(said).decode(errors="replace")

    def check_out(self, commit: str, into: Path) -> None:
        """With its submodules, in a new repository that borrows this one's objects, settings and tags.

        `git worktree` would share refs, hooks and settings with a build, and a kill would leave it listed.
        """
        into.mkdir(parents=True, exist_ok=True)
        hashes = self._ask("rev-parse", "--show-object-format")
        _git(into, "init", "--quiet", "--template=", f"--object-format={hashes}")
        own = into / ".git"
        (own / "objects/info/alternates").write_bytes(bytes(self.git_folder / "objects") + b"\n")
        if (shallow := self.git_folder / "shallow").exists():
            shutil.copy(shallow, own)
        _git(into, "config", "include.path", str(self.git_folder / "config"))
        with (own / "config").open("a") as settings:  # After the include, which they override.
            settings.write("[core]\nbare = false\nsparseCheckout = false\nfsmonitor = false\n")
            settings.write("hooksPath = .git/hooks\n[submodule]\nrecurse = false\n[gc]\nauto = 0\n")
        tags = self._ask("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        (own / "packed-refs").write_bytes(os.fsencode(tags and f"{tags}\n"))
        _git(into, "checkout", "--quiet", "--detach", commit, "--")
        self._check_out_submodules(into)

    def _check_out_submodules(self, into: Path) -> None:
        if not (into / ".gitmodules").is_file():
            return
        listed = _git(into, "config", "--file", ".gitmodules", "--list", "-z").split("\0")
        names = {
            path: key.removeprefix("submodule.").removesuffix(".path")
            for key, _, path in (entry.partition("\n") for entry in listed)
            if key.endswith(".path")
        }
        for entry in _git(into, "ls-files", "--stage", "-z").split("\0"):
            facts, _, path = entry.partition("\t")
            if not (facts.startswith(_SUBMODULE_MODE) and path in names):
                continue
            commit = facts.split()[1]
            copies = [Repository(self.top / path)] if (self.top / path / ".git").exists() else []
            if (stored := self.git_folder / "modules" / names[path]).is_dir():
                # Its own work tree is gone if the submodule has since been removed.
                copies.append(Repository(stored, "--git-dir=.", "--work-tree=."))
            if source := next((copy for copy in copies if copy.commit(commit)), None):
                source.check_out(commit, into / path)
            else:
                _git(into, "submodule", "update", "--quiet", "--init", "--recursive", "--", path)

    def _ask(self, *arguments: str) -> str:
        return _git(self.folder, *self._options, *arguments)


@cache
def environment() -> dict[str, str]:
    """Without what points git at one repository's files, as it does inside a hook."""
    listed = subprocess.run(
        ["git", "rev-parse", "--local-env-vars"], capture_output=True, text=True, check=False
    )
    local = {name for name in listed.stdout.split() if not name.startswith("GIT_CONFIG_")}
    return {name: value for name, value in os.environ.items() if name not in local}


def _git(folder: Path, *arguments: str) -> str:
    command = ["git", "-C", str(folder), *arguments]
    done = subprocess.run(
        command, env=environment(), stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if done.returncode:
        raise GitError(f"git, in {folder}: {done.stderr.decode(errors='replace').strip()}")
    return os.fsdecode(done.stdout).removesuffix("\n")
