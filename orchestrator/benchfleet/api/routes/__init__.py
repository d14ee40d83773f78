"""Routes, a module per resource. Each checks a role and calls the coordinator."""
