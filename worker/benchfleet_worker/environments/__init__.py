"""Python environments that hold one release or build of a runtime, for the worker's own host."""
