"""Checks of what a lab needs. None starts a server or changes anything."""
