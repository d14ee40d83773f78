"""Checking devices, and taking those that fail out of service."""
