"""Finding alerts, and telling people of them."""

from benchfleet.coordinator.alerts.search import refresh as refresh
from benchfleet.coordinator.alerts.search import refresh_after_edit as refresh_after_edit
