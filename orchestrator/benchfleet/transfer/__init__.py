"""The client's side of import and export: files, read and written as streams."""
