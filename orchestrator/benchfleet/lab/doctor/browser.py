"""The browser that this host's `browser` jobs would start."""

import subprocess
from collections.abc import Iterator

from benchfleet.lab.doctor.checks import Finding, broken, note, ok
from benchfleet_worker.runtimes.browser.host import find_browser

REMEDY = "Install Chromium or Chrome, or name one as `browser` in the worker's configuration."
_ANSWER_S = 15


def browser(configured: str | None) -> Iterator[Finding]:
    program = find_browser(configured)
    if program:
        yield _ask_version(program)
    elif configured:
        yield broken("browser", f"{configured} is no program", REMEDY)
    else:
        yield note("browser", "not installed", REMEDY)


def _ask_version(program: str) -> Finding:
    try:
        ran = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=_ANSWER_S)
    except subprocess.TimeoutExpired:
        return broken("browser", f"{program} gave no answer within {_ANSWER_S} s", REMEDY)
    if ran.returncode:
        last_words = ran.stderr.strip().rpartition("\n")[2]
        return broken(
            "browser", f"{program} exited with status {ran.returncode}. {last_words}".strip(), REMEDY
        )
    return ok("browser", f"{program} is {ran.stdout.strip()}")
