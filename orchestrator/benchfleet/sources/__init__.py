"""Reading artifacts from a path, an https:// or an hf:// address."""
