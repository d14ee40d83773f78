"""From options and sweep files to a request."""
