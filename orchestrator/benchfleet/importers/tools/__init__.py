"""One module for each tool whose reports can be imported."""
