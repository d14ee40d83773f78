"""The GitHub Actions example, run in a real repository."""

import os
import subprocess
from xml.etree import ElementTree

import yaml

from tests.support.parts import ROOT
from tests.support.shell import COMMAND, Shell

SUITE = """
benchmarks:
  - {callable: "work.py:encode", iterations: 3, warmup: 0}
  - command: ./micro.sh
  - {command: ./pipe.sh, metrics: {fps: {better: higher}}}
"""
WORK = "def encode():\n    return lambda: sum(range(1000))\n"
MICRO = """#!/bin/sh
echo 'Benchmark  Time  CPU  Iterations'
echo '--------------------------------'
echo 'BM_add  100 us  100 us  1000'
echo 'BM_mul  200 us  200 us  1000'
"""


def test_the_gate_trips_on_just_the_case_that_a_commit_slowed(tmp_path):
    repository, tools = tmp_path / "repository", tmp_path / "tools"
    files = {
        repository / "suite.yaml": SUITE.replace("  - {callable", "  # {callable"),
        repository / "micro.sh": MICRO,
        repository / "pipe.sh": "#!/bin/sh\necho '{\"fps\": 58.2}'\n",
        tools / "gh": '#!/bin/sh\nfor last; do :; done\ncp "$last" "$RUNNER_TEMP/posted-to-$3"\n',
    }
    for path, text in files.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
    runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": f"{tmp_path}/summary", "NUMBER": "7"}
    environment = Shell(tmp_path, **runner, PATH=f"{tools}:{COMMAND.parent}:{os.defpath}").environment

    def run(script):
        return subprocess.run(
            ["bash", "-ec", script], cwd=repository, env=environment, check=False
        ).returncode

    commit = "git add . && git -c user.name=t -c user.email=t@example.com commit -qm"
    assert run(f"git init -q && {commit} base") == 0
    (repository / "micro.sh").write_text(MICRO.replace("200", "260"))
    (repository / "suite.yaml").write_text(SUITE)
    (repository / "work.py").write_text(WORK)
    assert run(f"{commit} head") == 0

    steps = yaml.safe_load((ROOT / "examples/gate/gate.yml").read_text())["jobs"]["gate"]["steps"]
    statuses = {step["name"]: run(step["run"]) for step in steps if step.get("name") not in (None, "Install")}
    assert statuses == {"Check out the base": 0, "Gate": 3, "Summarise": 0, "Comment": 0}
    cases = ElementTree.parse(tmp_path / "ab.xml").iter("testcase")
    kinds = {case.get("name").split()[0]: case[0].tag for case in cases}
    assert (list(kinds), kinds["work.encode"]) == (["work.encode", "BM_add", "BM_mul", "pipe"], "skipped")
    assert [name for name, kind in kinds.items() if kind == "failure"] == ["BM_mul"]
    comment = (tmp_path / "posted-to-7").read_text()
    assert comment == (tmp_path / "summary").read_text()
    assert [line.split()[1] for line in comment.splitlines() if "FAILS" in line] == ["BM_mul"]
