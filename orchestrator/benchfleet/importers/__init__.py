"""Other tools' reports, read into readings."""
