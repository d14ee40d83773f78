"""Sweeps that run by the clock."""
