"""The client's methods that list and triage alerts and incidents."""

from collections.abc import Sequence

from benchfleet.connection import Connection, Listing, Stream, segment
from benchfleet.dataframes import Rows
from benchfleet.filters import period
from benchfleet.notation.moments import When
from benchfleet_contract.alerts import TIME, Alert, AlertState, Delivery, Incident, IncidentState, Threshold


class AlertMethods:
    _connection: Connection

    @Listing
    def alerts(
        self,
        *,
        name: str | None = None,
        project: str | None = None,
        device: str | Sequence[str] = (),
        metric: str | None = None,
        state: AlertState | None = None,
        since: When | None = None,
        incident: str | None = None,
        limit: int | None = None,
    ) -> Stream[Alert]:
        """The latest step first. `name` is a glob and `device` holds selectors."""
        filters = {"name": name, "project": project, "device": device, "state": state, **period(since)}
        return self._connection.pages(
            Alert, "/alerts", {**filters, "metric": metric, "incident": incident}, limit
        )

    @Listing
    def incidents(
        self,
        *,
        name: str | None = None,
        project: str | None = None,
        device: str | Sequence[str] = (),
        metric: str | None = None,
        state: IncidentState | None = None,
        since: When | None = None,
        limit: int | None = None,
    ) -> Stream[Incident]:
        """The latest first. One matches if any of its series does."""
        filters = {"name": name, "project": project, "device": device, "metric": metric, "state": state}
        return self._connection.pages(Incident, "/incidents", filters | period(since), limit)

    def incident(self, incident_id: str) -> Incident:
        """With what it spared."""
        return self._connection.one(Incident, "GET", f"/incidents/{segment(incident_id)}")

    def set_incident_state(self, ids: str | Sequence[str], state: AlertState) -> Rows[Incident]:
        """Their alerts take it too."""
        body = {"ids": [ids] if isinstance(ids, str) else list(ids), "state": state}
        return self._connection.rows(Incident, self._connection.send("PATCH", "/incidents", json=body))

    def set_alert_state(self, ids: str | Sequence[str], state: AlertState) -> Rows[Alert]:
        body = {"ids": [ids] if isinstance(ids, str) else list(ids), "state": state}
        return self._connection.rows(Alert, self._connection.send("PATCH", "/alerts", json=body))

    def confirm_alerts(self, ids: str | Sequence[str] = (), *, again: bool = False) -> Rows[Alert]:
        """Queue their reruns, or those of every alert that is due. It doesn't wait."""
        body = {"ids": [ids] if isinstance(ids, str) else list(ids), "again": again}
        return self._connection.rows(Alert, self._connection.send("POST", "/alerts/confirm", json=body))

    def alert_thresholds(self) -> Rows[Threshold]:
        return self._connection.rows(Threshold, self._connection.send("GET", "/alerts/thresholds"))

    def set_alert_threshold(self, name: str, min_change_pct: float | None, *, metric: str = TIME) -> None:
        """The smallest step that raises an alert for the benchmarks that a glob names. None removes it."""
        if min_change_pct is None:
            self._connection.send("DELETE", "/alerts/thresholds", params={"name": name, "metric": metric})
        else:
            body = Threshold(name=name, metric=metric, min_change_pct=min_change_pct).model_dump()
            self._connection.send("PUT", "/alerts/thresholds", json=body)

    def test_notifications(self) -> Rows[Delivery]:
        return self._connection.rows(Delivery, self._connection.send("POST", "/alerts/notify-test"))
