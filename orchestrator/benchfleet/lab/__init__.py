"""Putting a coordinator, its HTTP server and a worker together in one process."""
