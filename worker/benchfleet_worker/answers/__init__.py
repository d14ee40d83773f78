"""What a model computed, and where it spent its time."""
