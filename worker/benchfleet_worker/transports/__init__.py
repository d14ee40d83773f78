"""Ways to reach a device: put files on it and start an agent there."""
