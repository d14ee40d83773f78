"""SQL and the blob folder. Functions take a transaction, so the caller decides what is atomic."""
