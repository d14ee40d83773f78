"""What a worker and the coordinator say to each other."""

import re
from dataclasses import replace
from typing import Literal, Self

from pydantic import Field, model_validator

from benchfleet_contract.artifacts import Sha256
from benchfleet_contract.base import Message, Name
from benchfleet_contract.cases import Case
from benchfleet_contract.commands import ProgramOutput
from benchfleet_contract.devices import DeviceReport
from benchfleet_contract.errors import InputError
from benchfleet_contract.limits import MAX_LOG_CHARS, MAX_MEASUREMENTS, MAX_PHASE_LINES, MAX_SECONDS
from benchfleet_contract.redaction import ServiceAddress
from benchfleet_contract.results import Measurement

PROTOCOL_VERSION = 2
MAX_STEPS_AT_ONCE = 100
MAX_READINGS_AT_ONCE = 100

MEMORY_BROKER_URL = "memory://"
"""As good as none: the coordinator hands attempts to a worker in its own process."""

RUN_ATTEMPT_TASK = "benchfleet.run_attempt"
"""The one Celery task. Its arguments are the ids of attempts, up to `MAX_STEPS_AT_ONCE`."""

_REDIS_PLACE = re.compile(r"[^/]*(?:/\d*)?")
_REDIS_OPTION = re.compile(
    r"ssl_cert_reqs=(?:required|optional|none|CERT_(?:REQUIRED|OPTIONAL|NONE))"
    r"|(?:ssl_(?!cert_reqs)\w+|credential_provider)=.*"
)

Phase = Literal["locking", "pushing", "loading", "cooling", "measuring"]
CodePolicy = Literal["nobody", "owner", "anyone"]
"""Whose code a worker runs. The owner is the account that runs the coordinator, on its own home."""


def worker_queue(worker_name: str) -> str:
    return f"benchfleet.worker.{worker_name}"


def _redis_url(url: str) -> str:
    """As Kombu needs it. No error quotes the address, since any part of a mistyped one may be a password."""
    address = ServiceAddress.parse(url)
    if address and address.scheme == "redis+socket":
        return address.url
    if not (address and address.scheme in ("redis", "rediss") and _REDIS_PLACE.fullmatch(address.place)):
        raise InputError("BENCHFLEET_BROKER_URL must look like redis://:PASSWORD@HOST:6379/0")
    options = dict(address.options)
    user, place = options.pop("username", "") or address.user, address.place
    if options.get("db", "").isdecimal():
        place = f"{place.partition('/')[0]}/{options.pop('db')}"
    if address.scheme == "rediss":
        options.setdefault("ssl_cert_reqs", "required")  # Kombu's own default accepts any certificate.
    if not all(_REDIS_OPTION.fullmatch(f"{name}={value}") for name, value in options.items()):
        raise InputError(
            "BENCHFLEET_BROKER_URL has an option that can't be used. It takes password, username, db and "
            "Redis's ssl_ options. After password=, write & as %26."
        )
    return replace(address, user=user, place=place, options=tuple(options.items())).url


def celery_settings(broker_url: str) -> dict[str, object]:
    """SQL is the record and Celery only carries work, so: early acknowledgement, JSON, no results."""
    return {
        "broker_url": _redis_url(broker_url),
        "broker_transport_options": {"socket_timeout": 10, "socket_connect_timeout": 5},
        "broker_connection_retry_on_startup": True,
        "broker_connection_max_retries": None,
        "task_serializer": "json",
        "accept_content": ["json"],
        "task_acks_late": False,
        "task_ignore_result": True,
        "task_publish_retry": False,
        "worker_enable_remote_control": False,
        "worker_hijack_root_logger": False,
    }


class Greeting(Message):
    """What the heartbeat of every protocol holds."""

    protocol: int = PROTOCOL_VERSION
    version: str


class Reading(Message):
    temperature_c: float | None
    battery_pct: float | None


class Heartbeat(Greeting):
    runs_code_of: CodePolicy = "nobody"
    devices: list[DeviceReport] = Field(fail_fast=True)
    """Everything that the worker holds. A device left out goes offline."""
    devices_as_in: Name | None = None
    """In place of `devices`: an earlier reply's `devices_digest`. Only readings have changed since."""
    readings: dict[Name, Reading] = Field({}, max_length=MAX_READINGS_AT_ONCE)
    """With `devices_as_in`, by the device's key."""
    attempts: list[str] = Field(fail_fast=True)
    """The attempts in hand, running or spooled. Their leases are renewed."""
    leaving: bool = False
    """The worker is shutting down and takes no more work."""
    process: Name | None = None
    """Tells two workers of one name apart. None for built-in ones, which share theirs."""
    lock: Name | None = None
    """Names a lock that it holds. An earlier process that gave the same name has therefore ended."""
    waited_s: float = Field(0, ge=0, le=MAX_SECONDS)
    """Since it was first told that its name is taken."""


class HeartbeatReply(Message):
    stop: list[str]
    """Attempts that were cancelled or have lost their lease."""
    lease_s: float
    name_is_taken: bool = False
    """Nothing was changed. Another process has the name, and it is not yet known whether that one lives."""
    devices_digest: str | None = None
    """None if the next heartbeat must list the devices."""


class CheckOrders(Message):
    """What makes a job a health check. Its case is the reference workload."""

    ran_before: bool
    """The workload has run on this device, so a failure to load it is the device's."""
    reconnect_on_failure: bool


class Assignment(Message):
    attempt: str
    job: str
    device_key: str
    case: Case
    """Its backend is set, if its runtime has any."""
    from_owner: bool
    check: CheckOrders | None = None


class PhaseReport(Message):
    phase: Phase
    detail: str | None = Field(None, max_length=2000)


class Outcome(Message):
    status: Literal["succeeded", "job_fault", "lab_fault", "returned", "cancelled"]
    """A job's fault is final, and the lab's is retried. A job that is returned loses no try."""
    error: str | None = Field(None, max_length=MAX_LOG_CHARS)
    """Also why a health check that passed has no measurement."""
    worker_at_fault: bool = False
    """This fault of the lab says nothing about the device."""
    hindrance: Literal["resting", "too large", "worker"] | None = None
    """Why another device may do better: this one now rests, is too small, or has a worker that failed."""
    damaged_file: Sha256 | None = None
    """It arrived from the coordinator with another hash."""
    measurements: list[Measurement] = Field([], max_length=MAX_MEASUREMENTS, fail_fast=True)
    output: ProgramOutput | None = None
    """In place of measurements, from the `command` runtime."""
    outputs: list[ProgramOutput] = Field([], max_length=MAX_MEASUREMENTS, fail_fast=True)
    """From a paired comparison of commands, in the order run."""
    log: str = Field("", max_length=MAX_LOG_CHARS)


class Step(Message):
    """An attempt's start, its latest phases, or its outcome."""

    attempt: Name
    claim: Name | None = None
    """It starts the attempt. Asking again with the same one gets the same answer, so a reply may be lost."""
    phases: list[PhaseReport] | None = Field(None, min_length=1, max_length=MAX_PHASE_LINES)
    outcome: Outcome | None = None

    @model_validator(mode="after")
    def _is_one_step(self) -> Self:
        if [self.claim, self.phases, self.outcome].count(None) != 2:
            raise ValueError("a step has one of claim, phases and outcome")
        return self


class Steps(Message):
    steps: list[Step] = Field(max_length=MAX_STEPS_AT_ONCE)
