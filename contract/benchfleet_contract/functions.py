"""The `python` runtime, which times a function of the submitter's."""

PYTHON = "python"
DEVICE_PARAM = "device"
"""The argument that gets the leased device. No case holds a param of this name."""
