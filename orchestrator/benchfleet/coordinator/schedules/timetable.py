"""When a cron expression is due in a time zone."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from difflib import get_close_matches
from typing import Self
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from benchfleet_contract.errors import InputError

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_MAX_CHARS = 1000
_FORM = "A cron expression has five fields, minute hour day month weekday: '30 2 * * *' is 02:30 every day."


@dataclass(frozen=True)
class Timetable:
    cron: str
    timezone: str

    @classmethod
    def checked(cls, cron: str, timezone: str, now: datetime) -> Self:
        if len(cron) > _MAX_CHARS:
            raise InputError(f"The cron expression is over the limit of {_MAX_CHARS:,} characters.")
        fields = _SHORTHANDS.get(cron.strip().lower(), cron).split()
        # cronsim would take a sixth field for seconds, and then ignore daylight saving.
        if len(fields) != 5:
            raise InputError(f"Can't read the cron expression {cron!r}. {_FORM}")
        timetable = cls(" ".join(fields), _zone_name(timezone))
        try:
            first = timetable.next_after(now)
        except CronSimError as error:
            raise InputError(f"The cron expression {cron!r} can never fire: {error}. {_FORM}") from None
        if first is None:
            raise InputError(f"The cron expression {cron!r} never fires: no date fits all of its fields.")
        return timetable

    def times_after(self, moment: datetime) -> Iterator[datetime]:
        """In UTC, ascending."""
        for local in CronSim(self.cron, moment.astimezone(ZoneInfo(self.timezone))):
            due = local.astimezone(UTC)
            # Asked during a repeated hour, cronsim offers that hour's first pass, which is over.
            if due > moment:
                moment = due
                yield due

    def next_after(self, moment: datetime) -> datetime | None:
        return next(self.times_after(moment), None)


def _zone_name(typed: str) -> str:
    zones = {name.casefold(): name for name in available_timezones()}
    wanted = typed.strip().replace(" ", "_").casefold()
    if wanted in zones:
        return zones[wanted]
    near = [key for key in zones if key.endswith(f"/{wanted}")] or get_close_matches(wanted, zones, 1, 0.8)
    advice = f"Did you mean {zones[min(near)]}?" if near else "Give a name such as Europe/Berlin or UTC."
    raise InputError(f"There is no time zone {typed!r}. {advice}")
