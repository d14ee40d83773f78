"""Reaching phones and boards through an adb server."""
