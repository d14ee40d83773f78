"""Sweeps and their jobs."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import chain, islice, starmap
from typing import Annotated, Any, Literal, overload

from pydantic import (
    Field,
    GetPydanticSchema,
    SerializerFunctionWrapHandler,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_serializer,
    field_validator,
)

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.base import Labels, Message, Name, Request, Scalar, Text
from benchfleet_contract.cases import Case
from benchfleet_contract.limits import MAX_JOBS_PER_SWEEP
from benchfleet_contract.runtimes import checked

JobState = Literal["queued", "running", "succeeded", "failed", "skipped", "cancelled"]
Purpose = Literal["user", "health", "confirmation"]
SweepStatus = JobState | Literal["partly failed", "preparing"]

DEFAULT_QUEUE_TIMEOUT_S = 7 * 24 * 3600
_MOST_UNPACKED = 1000


def sweep_status(counts: Mapping[JobState, int]) -> SweepStatus:
    """What a sweep's jobs add up to. Skipped ones count only if there are no others."""
    if counts["queued"] or counts["running"]:
        return "running" if counts["running"] or counts["succeeded"] or counts["failed"] else "queued"
    if counts["cancelled"]:
        return "cancelled"
    if counts["failed"]:
        return "partly failed" if counts["succeeded"] else "failed"
    return "succeeded" if counts["succeeded"] else "skipped"


class PlacedCase(Request):
    """A case, and where and how urgently to run it."""

    skip_reason: Text | None = None
    """For a point of a grid that its runtime can't run. Its job is skipped, so that the sweep says so."""
    case: Case
    devices: tuple[Text, ...] = Field((), max_length=1000)
    """Selectors. With none, any one host that has the backend runs the case."""
    any: bool = False
    priority: int = Field(0, ge=-1_000_000, le=1_000_000)
    """Higher runs first."""
    queue_timeout: float | None = Field(None, gt=0, le=365 * 24 * 3600)
    """The seconds that it may wait for a device."""
    labels: Labels = {}

    @property
    def sides(self) -> tuple[Case, ...]:
        """Its case, and that one's side B if it has one."""
        return (self.case, self.case.against) if self.case.against else (self.case,)

    @field_validator("case")
    @classmethod
    def _is_held_to_its_spec(cls, case: Case, known: ValidationInfo) -> Case:
        return case if known.data.get("skip_reason") else checked(case)


class _PackedCases(Sequence[PlacedCase]):
    """Keeps only the fields that were set, in a tenth of the memory, and makes each case on demand."""

    def __init__(self, cases: Iterable[PlacedCase]) -> None:
        nothing: Any = None
        self._case = Case.model_construct(set(), name=nothing, model=nothing)
        self._placed = PlacedCase.model_construct(set(), case=nothing)
        shared: dict[object, Any] = {}

        def pack(model: Request, names: tuple[str, ...]) -> tuple[Any, ...]:
            values = map(vars(model).__getitem__, names)
            return (
                shared.setdefault(names, names),
                *[shared.setdefault(each, each) if type(each) is Artifact else each for each in values],
            )

        self._rows = [
            (
                pack(each, tuple(each.model_fields_set - {"case"})),
                pack(each.case, tuple(each.case.model_fields_set)),
            )
            for each in cases
        ]

    def __iter__(self) -> Iterator[PlacedCase]:
        return starmap(self._unpacked, self._rows)

    def _unpacked(self, placed: tuple[Any, ...], case: tuple[Any, ...]) -> PlacedCase:
        own = self._case.model_copy(update=dict(zip(case[0], case[1:], strict=True)))
        return self._placed.model_copy(update=dict(zip(placed[0], placed[1:], strict=True), case=own))

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> PlacedCase: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[PlacedCase, ...]: ...
    def __getitem__(self, index: int | slice) -> PlacedCase | tuple[PlacedCase, ...]:
        if isinstance(index, slice):
            return tuple(map(self.__getitem__, range(len(self))[index]))
        return self._unpacked(*self._rows[index])

    def __eq__(self, other: object) -> bool:
        same_size = isinstance(other, tuple | _PackedCases) and len(other) == len(self)
        return same_size and all(a == b for a, b in zip(self, other, strict=True))  # type: ignore[call-overload]

    __hash__ = None  # type: ignore[assignment]


def packed(cases: Iterable[PlacedCase]) -> Sequence[PlacedCase]:
    """What `SweepRequest.cases` holds. Pass a generator, so that a large sweep is never whole in memory."""
    rest = iter(cases)
    first = tuple(islice(rest, _MOST_UNPACKED + 1))
    return first if len(first) <= _MOST_UNPACKED else _PackedCases(chain(first, rest))


def distinct(cases: Iterable[PlacedCase]) -> Iterator[PlacedCase]:
    seen = set()
    for placed in cases:
        if (digest := hashlib.sha256(placed.model_dump_json().encode()).digest()) not in seen:
            seen.add(digest)
            yield placed


def _with_checked_model(given: Any, models: dict[int, Artifact]) -> Any:
    """Cases that share one object for their model have it checked once. A mistake is left to be found."""
    with suppress(TypeError, KeyError, ValidationError):
        model = given["case"]["model"]
        if id(model) not in models:
            models[id(model)] = Artifact.model_validate(model)
        return given | {"case": given["case"] | {"model": models[id(model)]}}
    return given


_CaseTuple = Annotated[tuple[PlacedCase, ...], Field(min_length=1, max_length=MAX_JOBS_PER_SWEEP)]


class SweepRequest(Request):
    name: Name
    cases: Annotated[Sequence[PlacedCase], GetPydanticSchema(lambda _, schema_of: schema_of(_CaseTuple))]
    request_id: Name | None = None
    """Posting the same id again returns the first sweep, so a lost reply doubles nothing."""
    project: Name | None = None
    """By default the submitter's name."""
    labels_from: Text | None = None
    """The path or address of a file of labels for every case. Whoever reads the sources puts them in."""

    @field_validator("cases", mode="wrap")
    @classmethod
    def _is_checked_in_slices(cls, given: object, check: ValidatorFunctionWrapHandler) -> object:
        if not isinstance(given, list | tuple | _PackedCases) or len(given) <= _MOST_UNPACKED:
            return check(given)
        if len(given) > MAX_JOBS_PER_SWEEP:
            raise ValueError(
                f"there are {len(given):,}, and the limit is {MAX_JOBS_PER_SWEEP:,} jobs a sweep"
            )
        if isinstance(given, _PackedCases):
            return given

        def checked_slices() -> Iterator[PlacedCase]:
            models: dict[int, Artifact] = {}
            for start in range(0, len(given), _MOST_UNPACKED):
                part = [_with_checked_model(each, models) for each in given[start : start + _MOST_UNPACKED]]
                try:
                    yield from check(part)
                except ValidationError:
                    # Again behind sound ones, so that the error has the case's own number.
                    yield from check([*check(given[:1]) * start, *part])

        return packed(checked_slices())

    @field_serializer("cases", mode="wrap")
    def _dump_in_slices(self, cases: Sequence[PlacedCase], dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        if not isinstance(cases, _PackedCases):
            return dump(tuple(cases))
        starts = range(0, len(cases), _MOST_UNPACKED)
        return [each for start in starts for each in dump(cases[start : start + _MOST_UNPACKED])]

    def sides(self) -> Iterator[Case]:
        return (side for placed in self.cases for side in placed.sides)

    def sample(self) -> "SweepRequest":
        """Cases from all over it, for a quick check. That is all of them unless it is large."""
        step = len(self.cases) // _MOST_UNPACKED + 1
        return self if step == 1 else self.model_copy(update={"cases": tuple(self.cases[::step])})

    def in_project(self, project: str | None) -> "SweepRequest":
        return self if project is None else SweepRequest.model_validate({**dict(self), "project": project})


class Job(Message):
    id: str | None
    """`SWEEP.NUMBER`. It and `sweep` are None in a dry run."""
    sweep: str | None
    name: str
    state: JobState
    device: str | None
    """None until one of several eligible devices takes the job."""
    attempts: int
    error: str | None
    """Why it failed or was skipped."""
    waiting_for: str | None
    phase: str | None
    runtime: str
    backend: str | None
    params: dict[str, Scalar]
    priority: int
    labels: dict[str, str]
    purpose: str
    created_at: datetime | None
    finished_at: datetime | None


class JobQuery(Message):
    """Filters on jobs. All that are given must hold."""

    name: str | None = None
    """A glob."""
    project: str | None = None
    device: list[str] = []
    """Selectors; one must match. A job that any of several devices may take has none until one does."""
    submitter: str | None = None


class Sweep(Message):
    id: str
    name: str
    project: str | None = None
    submitter: str
    created_at: datetime
    counts: dict[JobState, int]
    """Jobs in each state; every state is present."""
    done: bool
    """No job is queued or running, and no device is still winding one down."""
    preparing: bool = False
    """Its jobs are still being stored. None starts until all are."""

    @property
    def status(self) -> SweepStatus:
        return "preparing" if self.preparing else sweep_status(self.counts)


class JobEvent(Message):
    """One line of a job's story."""

    job: str
    at: datetime
    name: str
    params: dict[str, Scalar]
    device: str | None
    phase: str
    """A worker's phase (see `attempts.Phase`), or the state that the job has just entered."""
    detail: str | None


class Progress(Message):
    sweep: Sweep
    events: list[JobEvent]
    cursor: int
    """Pass it back as `after` to get only newer events."""
    waiting_for: str | None
    """What the next queued job waits for, while none is running."""
    storage_fault: str | None = None
    """Why the lab can't store results at present."""
