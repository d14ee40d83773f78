"""Real repositories. The benchmark is a script that prints a number, so no verdict depends on timing."""

import os
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from benchfleet.analysis.bisection import UnusableCommitError
from benchfleet.bisection.builds import Builds
from benchfleet.bisection.journal import open_journal
from benchfleet.bisection.repository import Repository
from benchfleet.cli.bisecting import print_bisection, run_bisection
from benchfleet.cli.options import Format
from benchfleet_contract.bisections import Bisection
from benchfleet_contract.errors import ConflictError, InputError
from benchfleet_contract.pairs import Pairing
from tests.support.parts import eventually
from tests.support.shell import Shell

SUITE = """
metrics: {fps: {better: higher}}
benchmarks: [{command: ./steady.sh}, {command: out/tool.sh}]
"""


def git(folder, *arguments):
    settings = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "protocol.file.allow=always"]
    return subprocess.check_output(["git", *settings, *arguments], cwd=folder, text=True).strip()


def commit(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    if not (folder / ".git").exists():
        git(folder, "init", "-q", "-b", "main")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "A change")
    return git(folder, "rev-parse", "HEAD")


def script(fps, remark=""):
    return f"#!/bin/sh\n# {remark}\necho '{{\"fps\": {fps}}}'\n"


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_killed_bisection_goes_on_to_the_commit_and_leaves_no_trace(tmp_path):
    repo, built, hang = tmp_path / "a repo", tmp_path / "built", tmp_path / "hang"
    commits = []
    for number in range(9):
        tool = "#!/bin/sh\nexit 1\n" if number == 2 else script(60 if number < 6 else 45, number == 8)
        build = f"""
            echo {number} >> {built}
            if [ {number} = 2 -a ! -e {hang} ]; then echo $$ > {hang}; exec sleep 60; fi
            [ {number} != 4 ] && mkdir out && cp tool.sh out"""
        files = {"suite.yaml": SUITE, "steady.sh": script(30), "tool.sh": tool, "build.sh": build}
        commits.append(commit(repo, {f"bench/{name}": text for name, text in files.items()}))
    (repo / "bench/tool.sh").write_text("unsaved")
    (repo / ".git/hooks").mkdir(exist_ok=True)
    (hook := repo / ".git/hooks/post-checkout").write_text(f"#!/bin/sh\ntouch '{repo}/hooked'\n")
    hook.chmod(0o755)
    before = snapshot(repo)
    shell = Shell(tmp_path, PATH=os.defpath, GIT_INDEX_FILE=str(repo / ".git/index"))
    line = "bisect suite.yaml --good main~8 --bad main --repo 'a repo/bench' --build ./build.sh --metric fps"

    with shell.start(line, output=subprocess.DEVNULL) as first:
        try:
            eventually(lambda: hang.exists() and hang.read_text(), what="the build that hangs")
        finally:
            first.send_signal(signal.SIGKILL)
    found = Bisection.model_validate(shell.json(line))

    assert (found.commit, found.candidates) == (commits[6], [commits[6]])
    assert (found.name, found.ratio, found.low, found.high) == ("tool", *[pytest.approx(0.75)] * 3)
    assert found.skipped == [commits[2], commits[4]]
    measured = [step for step in found.steps if step.pairs]
    numbers = built.read_text().split()
    assert len(numbers) == len(set(numbers)) + 1
    with closing(sqlite3.connect(tmp_path / "home/benchfleet.db")) as database:
        assert len(database.execute("select id from sweeps").fetchall()) == len(measured) + 1
        assert database.execute("select * from benchfleet_results").fetchall() == []
    assert snapshot(repo) == before
    assert not (tmp_path / "home/bisect").exists()
    command_line = Path("/proc", hang.read_text().strip(), "cmdline")
    assert not (command_line.exists() and command_line.read_bytes())


def test_candidates_print_in_every_format(capsys):
    hashes = ["a" * 40, "b" * 40]
    case = {"candidates": hashes, "ratio": 1.25}
    found = Bisection(**case, steps=[], skipped=hashes[:1], cases=[case])
    for output_format in Format:
        print_bisection(found, output_format)
        out = capsys.readouterr().out
        assert all(text in out for text in (*hashes, "1.25"))


def test_ends_that_make_no_range_are_refused(tmp_path):
    old, new = commit(tmp_path, {"a": "1"}), commit(tmp_path, {"a": "2"})
    git(tmp_path, "checkout", "-q", "--orphan", "other")
    commit(tmp_path, {"a": "3"})
    for good, bad in ((new, old), (new, new), ("other", new), ("--all", new)):
        with pytest.raises(InputError, match="--good"):
            run_bisection("a", {}, Pairing(), repo=tmp_path, good=good, bad=bad, build=None)


def test_a_checkout_has_each_commits_submodule_and_the_tags(tmp_path):
    library, repo = tmp_path / "library", tmp_path / "repo"
    commit(library, {"version": "1"})
    commit(repo, {"a": "1"})
    git(repo, "submodule", "add", "-q", str(library), "third party")
    old = commit(repo, {})
    git(repo, "tag", "-am", "One", "v1")
    commit(repo / "third party", {"version": "2"})
    new = commit(repo, {})
    git(repo, "rm", "-q", "third party")
    commit(repo, {})
    before = snapshot(repo)
    for revision, version in ((old, "1"), (new, "2")):
        Repository(repo).check_out(revision, tmp_path / version)
        assert (tmp_path / version / "third party/version").read_text() == version
    assert git(tmp_path / "1", "describe") == "v1"
    assert snapshot(repo) == before


def test_paths_into_the_users_checkout_are_read_in_each_commit(tmp_path):
    repo, home = tmp_path / "repo", tmp_path / "home"
    files = [{"a": "1"}, {"tool.sh": script(1), "data": "1"}, {"a": "2"}, {"data": "2"}]
    lacking, *commits = [commit(repo, each) for each in files]
    (tmp_path / "link").symlink_to(repo)
    (tmp_path / "outside").write_text("1")
    options = {"runtime": ["command"], "files": [str(tmp_path / "link/data"), "../outside"]}
    with open_journal(home, "arguments") as journal:
        builds = Builds(Repository(repo), str(repo / "tool.sh"), options, None, journal, home, print)
        first, unchanged, changed = (builds.cases(each)[0].content for each in commits)
        assert first == unchanged != changed
        with pytest.raises(UnusableCommitError, match=r"tool\.sh|data"):
            builds.cases(lacking)


def test_a_journal_serves_only_its_own_arguments_and_one_command_at_a_time(tmp_path):
    def interrupted():
        with open_journal(tmp_path, ["make"]) as journal:
            journal.cases["abc"] = []
            journal.save()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    with open_journal(tmp_path, ["make all"]) as other, open_journal(tmp_path, ["make"]) as same:
        assert (other.cases, same.cases) == ({}, {"abc": []})
        with pytest.raises(ConflictError), open_journal(tmp_path, ["make"]):
            pass
