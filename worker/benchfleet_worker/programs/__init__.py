"""The `command` runtime: running a user's own program on a device."""
