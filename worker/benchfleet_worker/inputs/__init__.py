"""Choosing the shapes and the values that a model is timed on."""
