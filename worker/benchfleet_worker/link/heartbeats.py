"""Leaving out of a heartbeat what the coordinator knows already."""

from collections.abc import Callable
from itertools import islice

from benchfleet_contract.attempts import MAX_READINGS_AT_ONCE, Heartbeat, HeartbeatReply, Reading
from benchfleet_contract.devices import DeviceReport

_WITHOUT_READING = dict.fromkeys(Reading.model_fields)


class BriefHeartbeats:
    """For one heartbeat at a time."""

    def __init__(self) -> None:
        self._digest: str | None = None
        self._listed: list[dict[str, object]] = []
        self._readings: dict[str, tuple[float | None, float | None]] = {}
        """As last sent, the oldest first."""

    def send(self, whole: Heartbeat, post: Callable[[Heartbeat], HeartbeatReply]) -> HeartbeatReply:
        listed = [vars(report) | _WITHOUT_READING for report in whole.devices]
        current = {report.key: _reading(report) for report in whole.devices}
        if self._digest and listed == self._listed and not whole.leaving:
            changed = (key for key, sent in self._readings.items() if sent != current[key])
            due = {key: current[key] for key in islice(changed, MAX_READINGS_AT_ONCE)}
            readings = {
                key: Reading(temperature_c=heat, battery_pct=charge) for key, (heat, charge) in due.items()
            }
            brief = {"devices": [], "devices_as_in": self._digest, "readings": readings}
            if (reply := post(whole.model_copy(update=brief))).devices_digest:
                self._readings = {key: sent for key, sent in self._readings.items() if key not in due} | due
                return reply
        self._digest = None
        reply = post(whole)
        self._digest, self._listed, self._readings = reply.devices_digest, listed, current
        return reply


def _reading(report: DeviceReport) -> tuple[float | None, float | None]:
    return report.temperature_c, report.battery_pct
