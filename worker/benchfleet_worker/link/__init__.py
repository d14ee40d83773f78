"""The worker's side of the coordinator and the broker."""
