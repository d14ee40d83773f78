"""From a step's commit range to a link, and to the command that narrows it."""

import posixpath
import re
import shlex
from urllib.parse import quote

from benchfleet_contract.alerts import TIME, Alert, Commits
from benchfleet_contract.commands import COMMAND
from benchfleet_contract.errors import InputError
from benchfleet_contract.functions import PYTHON

# A login is dropped, and so is the port of an SSH address.
_WEB = re.compile(
    r"(https?://)(?:[^/\s]*@)?([\w.-]+(?::\d+)?|\[[\da-f:]+\](?::\d+)?)((?:/[\w.~%+-]*)*)", re.ASCII
)
_SSH = re.compile(r"(?:ssh://[\w.-]+@([\w.-]+)(?::\d+)?/|[\w.-]+@([\w.-]+):)(.+)", re.ASCII)
_TEMPLATE = re.compile(r"https?://[\w.-]+(?::\d+)?/[\w.~%+/?&=:{}-]*", re.ASCII)
_REVISION = re.compile(r"\w[\w.+/-]*", re.ASCII)


def web_address(what: str, text: str | None) -> str | None:
    """The address as a browser takes it. Raises if it has none."""
    if text is not None and (found := _for_browser(text)) is None:
        raise InputError(f"{what} must be a web address such as https://example.com/team/app.")
    return text and found


def _for_browser(text: str) -> str | None:
    text = text.strip()
    if "{from}" in text and "{to}" in text:
        return text if _TEMPLATE.fullmatch(text) else None
    if ssh := _SSH.fullmatch(text):
        text = f"https://{ssh[1] or ssh[2]}/{ssh[3]}"
    found = _WEB.fullmatch(text)
    return found and "".join(found.groups()).rstrip("/").removesuffix(".git")


def compare_url(repository: str | None, commits: Commits) -> str | None:
    """Labels are anyone's text, so only a plain web address makes a link."""
    address = repository and _for_browser(repository)
    if not address:
        return None
    if "{from}" not in address:
        # GitLab on a host of another name redirects from the path that GitHub and Gitea use.
        address += "/-" * ("gitlab" in address.split("/")[2].lower()) + "/compare/{from}...{to}"
    return address.replace("{from}", quote(commits.from_, safe="")).replace(
        "{to}", quote(commits.to, safe="")
    )


def bisect_command(alert: Alert, sweep_file: str | None, model_source: str | None) -> str | None:
    """It runs as it stands where the paths are, since `bisect` finds their places in each commit."""
    ends = alert.commits
    if not (ends and _REVISION.fullmatch(ends.from_) and _REVISION.fullmatch(ends.to)):
        return None
    words = ["benchfleet", "bisect", *_target(alert, sweep_file, model_source)]
    words += ["--good", ends.from_, "--bad", ends.to]
    words += ["--device", alert.device] if alert.device else []
    words += ["--metric", alert.metric] if not alert.statistic and alert.metric != TIME else []
    return shlex.join(words)


def _target(alert: Alert, sweep_file: str | None, model_source: str | None) -> list[str]:
    if sweep_file and sweep_file.startswith("/"):
        return [sweep_file, "--repo", posixpath.dirname(sweep_file)]
    # A function or a command is more than its file, and an address is in no commit.
    if alert.runtime in (PYTHON, COMMAND) or not (model_source and model_source.startswith("/")):
        return ["SWEEP.yaml"]
    settings = {"runtime": alert.runtime, "backend": alert.backend, "threads": alert.params.get("threads")}
    return [
        model_source,
        *(word for key, value in settings.items() if value for word in (f"--{key}", str(value))),
    ]
