"""Benchmark ML inference across a lab of devices."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from benchfleet.client import Client

__all__ = ["Client"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that importing the package stays instant.
    if name == "Client":
        from benchfleet.client import Client

        return Client
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
