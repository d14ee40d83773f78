"""Boards over SSH. OpenSSH reads the configuration and known hosts, and paramiko makes the connection."""
