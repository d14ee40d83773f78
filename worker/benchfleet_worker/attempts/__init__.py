"""Running one attempt: from its assignment to its outcome."""
