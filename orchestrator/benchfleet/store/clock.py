"""The lab's time: the database's clock, except while that has just jumped."""

import logging
import threading
import time
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from benchfleet_contract.uptime import uptime_s

log = logging.getLogger(__name__)

STEP_S = 2.0
"""A smaller correction is no jump, and is followed at once."""
HOLD_S = 120.0
"""How long a jump must last to be believed."""
LEAP = timedelta(days=1)
"""No time zone or drift explains an error this large."""


class Doubt(NamedTuple):
    """The times that the lab gave out while it ignored a jump that has turned out to be right."""

    first: datetime
    last: datetime
    step: timedelta


class Clock:
    """It counts from the host's uptime, which nobody sets, and is corrected by each reading of its source."""

    def __init__(self, *, is_local: bool) -> None:
        """The source of a local clock is this host's. Any other is told its readings."""
        self._is_local = is_local
        self._lock = threading.RLock()
        self._offset_s = time.time() - uptime_s()
        self._last: tuple[float, float] | None = None
        self._doubted_since: float | None = None
        self._earlier_offset_s: float | None = None
        self._doubt: tuple[float, Doubt] | None = None

    @property
    def is_doubted(self) -> bool:
        return self._doubted_since is not None

    def now(self) -> datetime:
        if self._is_local:
            with self._lock:
                asked_at = uptime_s()
                self.correct(time.time(), asked_at)
        return datetime.fromtimestamp(self._offset_s + uptime_s(), UTC)

    def recall(self, moment: datetime) -> None:
        """The lab last ran then. If the clock is wrong at the start, its way back is believed at once."""
        if abs(self.now() - moment) > timedelta(seconds=HOLD_S):
            self._earlier_offset_s = moment.timestamp() - uptime_s()

    def begin_anew(self) -> None:
        """Believe the next reading, as a new process would."""
        with self._lock:
            self._last = self._doubted_since = None

    def take_doubt(self) -> Doubt | None:
        """Only one that has just ended, since the clock may come by those times again."""
        with self._lock:
            ended, self._doubt = self._doubt, None
        return ended[1] if ended and uptime_s() - ended[0] < HOLD_S / 2 else None

    def correct(self, reading_s: float, asked_at: float) -> None:
        """The source showed that time at some moment between the uptime `asked_at` and now."""
        with self._lock:
            answered_at = uptime_s()
            offset_s = min(max(self._offset_s, reading_s - answered_at), reading_s - asked_at)
            if self._last is None:
                self._offset_s = reading_s - answered_at
            elif abs(offset_s - self._offset_s) <= STEP_S or self._uptime_leapt(reading_s, answered_at):
                self._offset_s, self._doubted_since = offset_s, None
            elif asked_at < self._last[1]:
                return  # A later reading has overtaken it.
            else:
                self._weigh_jump(offset_s, answered_at)
            self._last = reading_s, answered_at

    def _uptime_leapt(self, reading_s: float, answered_at: float) -> bool:
        """Tools that fake a process's time move its uptime too, while the database goes on as before."""
        assert self._last
        passed_s, counted_s = reading_s - self._last[0], answered_at - self._last[1]
        return not self.is_doubted and (counted_s < 0 or -STEP_S <= passed_s < counted_s)

    def _weigh_jump(self, offset_s: float, uptime: float) -> None:
        step = timedelta(seconds=round(abs(offset_s - self._offset_s)))
        way = "forward" if offset_s > self._offset_s else "back"
        earlier = self._earlier_offset_s
        is_return = earlier is not None and abs(offset_s - earlier) < abs(self._offset_s - earlier) / 2
        if is_return or (self._doubted_since is not None and uptime - self._doubted_since >= HOLD_S):
            log.warning("The lab's time follows the clock %s by %s.", way, step)
            # After a smaller step, the times before and after it can't be told apart.
            if self._doubted_since is not None and step.total_seconds() > 2 * HOLD_S:
                first, last = (
                    datetime.fromtimestamp(self._offset_s + at, UTC) for at in (self._doubted_since, uptime)
                )
                self._doubt = uptime, Doubt(first, last, timedelta(seconds=offset_s - self._offset_s))
            self._earlier_offset_s = None if is_return else self._offset_s
            self._offset_s, self._doubted_since = offset_s, None
        elif self._doubted_since is None:
            log.warning(
                "The clock has jumped %s by %s. That is ignored unless it lasts %g s.", way, step, HOLD_S
            )
            self._doubted_since = uptime
