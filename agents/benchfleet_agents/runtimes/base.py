"""What a runtime's module provides."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol, runtime_checkable


class AgentError(Exception):
    """A failure whose message is fit for the user."""


class Tensor(NamedTuple):
    """An input as the worker sent it."""

    name: str
    dtype: str
    shape: list[int]
    data: bytearray


class Workload(NamedTuple):
    run: Callable[[], object]
    """One inference. It returns only once the device has finished."""
    reset: Callable[[], object] | None = None
    """Called between inferences, off the clock."""
    bare: Callable[[], Callable[[], object]] | None = None
    """Gives what a block with a `batch` calls in place of both."""
    parts: Callable[[], Mapping[str, int]] | None = None
    """How long each named part of the last run took, in ns. Called off the clock."""


@runtime_checkable
class UsersCode(Protocol):
    """A Model that watches what it runs. The garbage collector stays on, since its work is the user's."""

    def watching(self) -> AbstractContextManager[None]:
        """Entered for the blocks of each `run` command."""

    def report(self, first_ms: float, usual_ms: float) -> dict[str, Any]:
        """What it adds to the `report` event."""


@runtime_checkable
class Inspectable(Protocol):
    """A Model that answers the commands that may follow `run`."""

    def outputs(self, names: list[str] | None, max_bytes: int) -> list[dict[str, Any]]:
        """Run once more, as a sample does, and pass what comes out to `tensors.describe_outputs`."""

    def profile(self, max_bytes: int) -> bytes:
        """End profiling. JSON: for each run so far, each node's `[name, op_type, provider, ms]`."""


@runtime_checkable
class Chainable(Protocol):
    """A Model that can be a stage of a pipeline. Both are called on the clock."""

    def output(self, name: str, result: Any, *, fed_back: bool) -> Any:
        """Of the last run, which returned `result`. If it is `fed_back`, the next must not write over it."""

    def feed(self, name: str, value: Any) -> None:
        """Give an input an `output` of this runtime's, or with None, what was bound."""


class Model(Protocol):
    def describe(self) -> dict[str, Any]:
        """The fields of the `loaded` event."""

    def bind(self, inputs: list[Tensor]) -> Workload:
        """Put the inputs in place, without running the model."""

    def explain(self, error: Exception) -> str:
        """The cause of an error that `bind` or an inference raised."""
