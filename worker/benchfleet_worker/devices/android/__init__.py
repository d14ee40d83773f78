"""Phones and boards on adb."""

from benchfleet_worker.devices.android.source import AdbSource

__all__ = ["AdbSource"]
