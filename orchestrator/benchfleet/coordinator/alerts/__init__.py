"""Finding alerts, and telling people of them."""

from benchfleet.coordinator.alerts.search import refresh as refresh
from benchfleet.coordinator.alerts.search import refresh_before_reply as refresh_before_reply
