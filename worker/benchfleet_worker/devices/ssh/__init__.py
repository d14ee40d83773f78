"""Boards and GPU servers over SSH."""

from benchfleet_worker.devices.ssh.source import SshSource

__all__ = ["SshSource"]
