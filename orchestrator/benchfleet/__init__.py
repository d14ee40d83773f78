"""Benchmark ML inference across a lab of devices."""
