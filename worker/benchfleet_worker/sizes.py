"""File sizes, as progress and errors give them."""

MEGABYTE = 2**20


def describe_size(size: int) -> str:
    return f"{size / MEGABYTE:,.1f} MB" if size >= MEGABYTE else f"{size / 1024:.1f} kB"
