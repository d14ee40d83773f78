"""A server's recurring work. Each chore has a thread, so a slow download or webhook holds up nothing else."""

import threading
from collections.abc import Callable

from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.trouble import Trouble

_STOP_WAIT_S = 5


class Chore:
    def __init__(
        self, coordinator: Coordinator, work: Callable[[Coordinator], object], interval_s: float
    ) -> None:
        self._coordinator, self._work, self._interval_s = coordinator, work, interval_s
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=work.__name__, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(_STOP_WAIT_S)

    def _run(self) -> None:
        trouble = Trouble(self._thread.name)
        while not self._stopping.is_set():
            with trouble.noting():
                self._work(self._coordinator)
            self._stopping.wait(self._interval_s)
