"""Pure functions that both the worker and the coordinator need."""
