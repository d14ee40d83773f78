"""What `bisect` does on the caller's machine: checking commits out, building them, and keeping its place."""
