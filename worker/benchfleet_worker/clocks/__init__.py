"""Locking a device's clocks for a job, and always undoing it."""
