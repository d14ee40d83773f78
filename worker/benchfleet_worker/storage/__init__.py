"""What a worker keeps under its home. Several processes may share it."""
