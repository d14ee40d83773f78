"""The `benchfleet` command."""
