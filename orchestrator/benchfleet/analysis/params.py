"""The params that set no row apart from its neighbours."""

from collections.abc import Mapping, Sequence

_CROWDING = 3


def shared_params(rows: Sequence[Mapping[str, object]]) -> dict[str, object]:
    """Those that several rows all have, if they are enough to hide what sets each apart."""
    first = rows[0] if len(rows) > 1 else {}
    shared = {key: value for key, value in first.items() if all((key, value) in row.items() for row in rows)}
    return shared if len(shared) >= _CROWDING else {}
