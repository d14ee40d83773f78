"""A worker's configuration file."""

import os
import re
import shutil
import socket
from collections.abc import Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, ValidationError

from benchfleet_contract.attempts import CodePolicy
from benchfleet_contract.base import Labels, Name, Request
from benchfleet_contract.cases import Celsius, Cooldown, Seconds
from benchfleet_contract.devices import DeviceReport
from benchfleet_contract.errors import InputError
from benchfleet_contract.plugins import Plugins
from benchfleet_worker.config_ssh import SshSettings, check_destination

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

Gigabytes = Annotated[float, Field(gt=0)]
GIGABYTE = 2**30
DEVICE_KINDS: Plugins[Any] = Plugins("benchfleet.devices", "kind of device")


def _installed_kind(kind: str) -> str:
    if kind not in DEVICE_KINDS.names():
        raise ValueError(f"unknown kind of device {kind!r}; there are {', '.join(DEVICE_KINDS.names())}")
    return kind


def _by_name(given: object) -> object:
    """A meter without options may be given as its name alone."""
    return {given: {}} if isinstance(given, str) else given


class CacheLimits(Request):
    host_gb: Gigabytes = 20
    phone_gb: Gigabytes = 16
    board_gb: Gigabytes = 32


class DeviceSettings(Request):
    labels: Labels = {}
    cooldown: Cooldown | None = None
    max_temperature: Celsius | None = None
    max_wait: Seconds | None = None
    min_battery: float | None = Field(None, ge=0, le=100)
    allow_lock_clocks: bool | None = None
    claims: dict[Name, Literal["exclusive", "shared", "none"]] = {}
    """Resources of this host that a job here occupies. `host` is the one that CPUs and GPUs claim."""
    meter: Annotated[dict[Name, JsonValue], BeforeValidator(_by_name)] = {}
    """Each one's options, by its name."""


class WorkerConfig(Request):
    cache: CacheLimits = CacheLimits()
    kinds: tuple[Annotated[str, AfterValidator(_installed_kind)], ...] = Field(
        default_factory=lambda: tuple(DEVICE_KINDS.names())
    )
    ssh: SshSettings = SshSettings()
    """Its hosts are taken whatever `kinds` says."""
    serials: tuple[Name, ...] = ("*",)
    """Globs on the serials of the phones to take."""
    devices: dict[Name, DeviceSettings] = {}
    """By a glob on a device's first name, its key, its serial or UUID, or its kind."""
    runs_code_of: CodePolicy = "nobody"
    shutdown_grace: Seconds = 30
    """How long running jobs may go on after SIGTERM."""
    browser: Name | None = None
    """Chromium or Chrome on this host. By default, the first on PATH."""
    python: Name | None = None
    """The interpreter that runs submitted functions on this host. By default, the worker's own."""
    pass_env: tuple[Name, ...] = ()
    """Globs on more of the worker's environment variables that jobs on this host get."""
    job_memory_gb: Gigabytes | None = None
    """What one job on this host may hold. By default, all but what the worker needs."""
    confine_code: bool = True
    readable: tuple[Path, ...] = ()
    """More files and folders that confined code may read and run."""
    writable: tuple[Path, ...] = ()

    def with_ssh(self, hosts: Sequence[str], config_file: Path | None) -> Self:
        """With more hosts, and another SSH configuration file if one is given."""
        if config_file and not os.path.exists(config_file):  # noqa: PTH110 - Path's raises for a long name
            raise InputError(f"There is no SSH configuration file at {config_file}.")
        try:
            changes = {
                "hosts": (*self.ssh.hosts, *map(check_destination, hosts)),
                "config_file": config_file.absolute() if config_file else self.ssh.config_file,
            }
        except ValueError as error:
            raise InputError(f"{error}.") from None
        return self.model_copy(update={"ssh": self.ssh.model_copy(update=changes)})

    def takes(self, device: DeviceReport) -> bool:
        serial = device.key.partition(":")[2]
        return device.kind != "android" or any(fnmatchcase(serial, glob) for glob in self.serials)

    def settings_for(self, device: DeviceReport) -> DeviceSettings:
        """Every matching entry, merged; a later one wins."""
        names = (device.suggested_name, device.key, device.key.partition(":")[2], device.kind)
        merged = DeviceSettings()
        for glob, entry in self.devices.items():
            if any(fnmatchcase(name, glob) for name in names):
                joined = {key: getattr(merged, key) | getattr(entry, key) for key in ("labels", "claims")}
                joined["meter"] = entry.meter or merged.meter
                merged = merged.model_copy(update=entry.model_dump(exclude_none=True) | joined)
        return merged


def default_worker_name() -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "-", socket.gethostname().partition(".")[0]).strip("-") or "host"


def home_config(home: Path) -> WorkerConfig:
    """That of the worker which is built into `serve` and the embedded lab."""
    path = home / "worker.yaml"
    return load_config(path) if path.exists() else WorkerConfig()


def load_config(path: Path) -> WorkerConfig:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    from benchfleet_contract.yaml_files import checked_events, read_content

    content = read_content(path, "a worker's configuration")
    for _ in checked_events(path, content):
        pass
    try:
        # The base loader keeps every value as text, so the serial 0123 doesn't become a number.
        document = YAML(typ="base").load(content)
    except YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    try:
        config = WorkerConfig.model_validate(_without_blanks(document or {}))
    except ValidationError as error:
        mistake = error.errors()[0]
        line = _line_of(YAML(typ="base").compose(content), mistake["loc"])
        raise InputError(f"{path}, line {line}: {_explain(mistake)}") from None
    if config.python:
        is_path = "/" in config.python
        found = shutil.which(path.parent / _from_home(config.python) if is_path else config.python)
        if not found:
            line = _line_of(YAML(typ="base").compose(content), ("python",))
            raise InputError(f"{path}, line {line}: python: there is no program {config.python}")
        config = config.model_copy(update={"python": str(Path(found).absolute())})
    if config.browser and "/" in config.browser:
        program = (path.parent / _from_home(config.browser)).absolute()
        config = config.model_copy(update={"browser": str(program)})
    for key in ("readable", "writable"):
        paths = tuple((path.parent / _from_home(each)).absolute() for each in getattr(config, key))
        if absent := next((each for each in paths if not os.path.exists(each)), None):  # noqa: PTH110
            line = _line_of(YAML(typ="base").compose(content), (key,))
            raise InputError(f"{path}, line {line}: {key}: there is nothing at {absent}")
        config = config.model_copy(update={key: paths})
    ssh_file = config.ssh.config_file
    return config.with_ssh([], ssh_file and path.parent / _from_home(ssh_file))


def _from_home(path: str | Path) -> str:
    return os.path.expanduser(path)  # noqa: PTH111 - Path's raises for an unknown user


def _without_blanks(value: object) -> object:
    """A key with nothing after it, as when its entries are commented out, keeps its default."""
    if not isinstance(value, dict):
        return value
    return {key: _without_blanks(entry) for key, entry in value.items() if entry != ""}


def _line_of(node: Any, location: tuple[int | str, ...]) -> int:
    line: int = node.start_mark.line
    for step in location:
        for key, value in node.value if node.id == "mapping" else ():
            if key.value == step:
                line, node = key.start_mark.line, value
                break
    return line + 1


def _explain(mistake: "ErrorDetails") -> str:
    location = [str(step) for step in mistake["loc"]]
    if location[-2:] == ["cooldown", "constrained-float"]:
        return f"{'.'.join(location[:-1])}: expected seconds, such as 10, or auto"
    if mistake["type"] == "extra_forbidden":
        sections: list[type[Request]] = [WorkerConfig, CacheLimits, DeviceSettings]
        known = list((SshSettings if location[:-1] == ["ssh"] else sections[len(location) - 1]).model_fields)
        close = get_close_matches(location[-1], known, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The keys here are {', '.join(known)}."
        return f"unknown key {location[-1]!r}. {hint}"
    plain = {"tuple_type": "expected a list, such as [a, b]", "model_type": "expected `key: value` lines"}
    reason = plain.get(mistake["type"], mistake["msg"].removeprefix("Value error, "))
    return f"{'.'.join(location) or 'the file'}: {reason}"
