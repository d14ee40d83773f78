"""From a step's commit range to a link, and to the command that narrows it."""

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
    """Its target is read inside each commit, so it goes by its name and not by tonight's path."""
    ends = alert.commits
    if not (ends and _REVISION.fullmatch(ends.from_) and _REVISION.fullmatch(ends.to)):
        return None
    # A function or a command is more than its file.
    source = sweep_file or (alert.runtime not in (PYTHON, COMMAND) and model_source) or ""
    target = re.split(r"[/\\]", source)[-1].lstrip("-") or "SWEEP.yaml"
    words = ["benchfleet", "bisect", target, "--good", ends.from_, "--bad", ends.to]
    words += ["--device", alert.device] if alert.device else []
    words += ["--metric", alert.metric] if not alert.statistic and alert.metric != TIME else []
    return shlex.join(words)
