"""Backing a lab up, restoring it, and collecting what it no longer needs."""
