"""The `ssh` section of a worker's configuration."""

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, model_validator

from benchfleet_contract.base import Name, Request

# Nothing here starts an option, or means anything to the shell that runs a ProxyCommand.
DESTINATION = re.compile(
    r"(?:ssh://)?(?:(?P<user>\w[\w.@-]*)@)?(?P<host>\w[\w.+-]*|\[[\w:.%]+\])(?::(?P<port>\d{1,5}))?"
)
_MAX_DESTINATION_CHARS = 120


def check_destination(text: str) -> str:
    if len(text) > _MAX_DESTINATION_CHARS or not DESTINATION.fullmatch(text):
        raise ValueError(f"{text!r} is not an SSH host. Give an alias, or [USER@]HOST[:PORT]")
    return text


class SshSettings(Request):
    hosts: tuple[Annotated[str, AfterValidator(check_destination)], ...] = ()
    config_file: Path | None = None
    cache_folder: Name = ".cache/benchfleet"
    """On each board; relative to the home folder."""
    python: dict[Name, Name] = {}
    """The interpreter, by a glob on the host."""

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, value: object) -> object:
        """The section may be just its hosts, and `python` one interpreter for all."""
        section = value if isinstance(value, dict | cls) else {"hosts": value}
        if isinstance(section, dict) and isinstance(section.get("hosts"), str):
            section = section | {"hosts": section["hosts"].replace(",", " ").split()}
        if isinstance(section, dict) and isinstance(section.get("python"), str):
            section = section | {"python": {"*": section["python"]}}
        return section

    def python_for(self, host: str) -> str | None:
        """A later entry wins."""
        names = (host, short_name(host))
        matches = [path for glob, path in self.python.items() if any(fnmatchcase(n, glob) for n in names)]
        return matches[-1] if matches else None


def short_name(destination: str) -> str:
    """Without its user and port."""
    parts = DESTINATION.fullmatch(destination)
    return parts["host"] if parts else destination
