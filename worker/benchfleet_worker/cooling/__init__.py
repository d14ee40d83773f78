"""Deciding when a device is fit to be measured, and noting how it fares while it is."""
