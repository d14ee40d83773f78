"""Finding alerts, and telling people of them."""

from benchfleet.coordinator.alerts.search import refresh as refresh
