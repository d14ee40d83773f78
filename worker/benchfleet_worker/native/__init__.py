"""The native agent and the runtime libraries that it loads, ready to stage on a device."""
