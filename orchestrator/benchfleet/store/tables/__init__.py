"""The schema. A change here needs a migration; a test holds the two together."""

from benchfleet.store.tables.alerts import alert_thresholds as alert_thresholds
from benchfleet.store.tables.alerts import alerts as alerts
from benchfleet.store.tables.alerts import notices as notices
from benchfleet.store.tables.base import metadata as metadata
from benchfleet.store.tables.fleet import devices as devices
from benchfleet.store.tables.fleet import health_checks as health_checks
from benchfleet.store.tables.fleet import tokens as tokens
from benchfleet.store.tables.fleet import workers as workers
from benchfleet.store.tables.history import result_labels as result_labels
from benchfleet.store.tables.history import result_profiles as result_profiles
from benchfleet.store.tables.history import result_samples as result_samples
from benchfleet.store.tables.history import results as results
from benchfleet.store.tables.history import series as series
from benchfleet.store.tables.imports import imports as imports
from benchfleet.store.tables.pairs import paired_verdicts as paired_verdicts
from benchfleet.store.tables.queue import attempts as attempts
from benchfleet.store.tables.queue import fleet_revision as fleet_revision
from benchfleet.store.tables.queue import job_events as job_events
from benchfleet.store.tables.queue import jobs as jobs
from benchfleet.store.tables.queue import lane_devices as lane_devices
from benchfleet.store.tables.queue import lanes as lanes
from benchfleet.store.tables.queue import shares as shares
from benchfleet.store.tables.queue import sweeps as sweeps
from benchfleet.store.tables.schedules import firings as firings
from benchfleet.store.tables.schedules import schedules as schedules
