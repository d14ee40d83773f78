"""For each runtime: which agent runs a case on a device, and what that agent is told."""
