"""Device selectors: a glob on the name, or `key=glob` pairs joined by commas."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from benchfleet.store.devices import StoredDevice
from benchfleet_contract.errors import InputError

# A comma starts a new pair only before `key=`, so a model such as "iPhone14,2" needs no quoting.
_BETWEEN_PAIRS = re.compile(r",(?=[^,=]+=)")
_MAX_CHARS = 2000


def matching(selectors: Iterable[str], devices: Sequence[StoredDevice]) -> list[StoredDevice]:
    """The devices that at least one selector matches. Case is ignored."""
    parsed = [_pairs(selector) for selector in selectors]
    if not parsed:
        return []
    described = ((device, _attributes(device)) for device in devices)
    return [device for device, attributes in described if any(_holds(pairs, attributes) for pairs in parsed)]


def _pairs(selector: str) -> list[tuple[str, str]]:
    if len(selector) > _MAX_CHARS:
        raise InputError(f"A selector is over the limit of {_MAX_CHARS:,} characters")
    pairs = []
    for part in _BETWEEN_PAIRS.split(selector.casefold()):
        key, equals, glob = (piece.strip() for piece in part.partition("="))
        if not key:
            raise InputError(
                f"{selector!r} is no selector. Give a device's name, or pairs like kind=gpu,model=*A100*"
            )
        pairs.append((key, glob) if equals else ("name", key))
    return pairs


def _attributes(device: StoredDevice) -> dict[str, str]:
    own = {"name": device.name, "kind": device.kind, "model": device.model, "worker": device.worker}
    everything = {**device.facts, **device.labels, **own}
    return {key.casefold(): value.casefold() for key, value in everything.items() if value is not None}


def _holds(pairs: Sequence[tuple[str, str]], attributes: dict[str, str]) -> bool:
    return all(
        key in attributes and (attributes[key] == glob or fnmatchcase(attributes[key], glob))
        for key, glob in pairs
    )
