"""Proof that a coordinator sees the same stored files as the lab's others."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from benchfleet.coordinator.context import Coordinator
from benchfleet.store import lab_state, retention
from benchfleet_contract.errors import BenchfleetError

_ABANDONED_S = 86_400


@contextmanager
def marked(coordinator: Coordinator) -> Iterator[None]:
    """Leave a file for later coordinators to find. It names the built-in worker, if there is one."""
    mark = coordinator.blobs.mark(coordinator.database.client_name)
    # Alone on SQLite, it has nobody to show, and so starts on a full disk too.
    if not coordinator.database.file:
        mark.write_text(coordinator.broker_scope.built_in_worker or "")
    try:
        yield
    finally:
        mark.unlink(missing_ok=True)


def require_same_files(coordinator: Coordinator, others: Collection[str], *, adopt: bool) -> None:
    """`others` are running. With none, the folder must be the one that the lab was last served with."""
    folder = coordinator.blobs.folder
    remedy = "Mount the lab's shared folder there, or set BENCHFLEET_HOME to the home that holds it."
    for name in others:
        try:
            worker = coordinator.blobs.mark(name).read_text() or None
        except FileNotFoundError:
            raise BenchfleetError(
                f"This coordinator can't see the lab's files: {folder} is not the folder that the running "
                f"coordinator {name} uses. {remedy}"
            ) from None
        if worker != coordinator.broker_scope.built_in_worker:
            raise BenchfleetError(
                f"This coordinator would not reach the workers of the running coordinator {name}. "
                "Give every coordinator the same BENCHFLEET_BROKER_URL."
            )
    with coordinator.database.read() as tx:
        state = lab_state.find(tx)
        is_shared = not coordinator.database.file
        if state and is_shared and not (adopt or others or coordinator.blobs.mark(state.uid).exists()):
            lacking = [each for each in retention.telling_files(tx) if not (folder / each).exists()]
            if lacking:
                raise BenchfleetError(
                    f"This coordinator can't see the lab's files: {folder} is not the folder that "
                    f"{coordinator.database.address} was last served with, and lacks {lacking[0]}. {remedy} "
                    "If the files are lost, go on without them: benchfleet serve --without-old-files"
                )
    if not state:
        with coordinator.database.write() as tx:
            state = lab_state.begin(tx, coordinator.now())
    coordinator.blobs.mark(state.uid).touch()
    if not others:
        _remove_abandoned_marks(coordinator)


def _remove_abandoned_marks(coordinator: Coordinator) -> None:
    own = coordinator.blobs.mark(coordinator.database.client_name)
    for mark in own.parent.glob("benchfleet-*"):
        with suppress(FileNotFoundError):
            if mark.stat().st_mtime < own.stat().st_mtime - _ABANDONED_S:
                mark.unlink()
