"""The types that cross a process boundary. Nothing here does I/O."""
