"""Device selectors: a glob on the name, or `key=glob` and `key!=glob` pairs joined by commas."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase

from benchfleet.store import device_traits, devices
from benchfleet.store.database import Transaction
from benchfleet.store.device_traits import Traits
from benchfleet.store.devices import StoredDevice
from benchfleet_contract.devices import DEVICE_STATES
from benchfleet_contract.errors import InputError, NotFoundError

OWN_KEYS = (*device_traits.COLUMNS, "state")

# A comma starts a new pair only before `key=`, so a model such as "iPhone14,2" needs no quoting.
_BETWEEN_PAIRS = re.compile(r",(?=[^,=]+=)")
_MAX_CHARS = 2000


@dataclass(frozen=True)
class _Pair:
    key: str
    glob: str
    negated: bool = False

    def fits(self, value: str) -> bool:
        return value == self.glob or fnmatchcase(value, self.glob)

    def holds(self, attributes: Mapping[str, str], inferred: Collection[tuple[str, str]] = ()) -> bool:
        found = self.key in attributes and self.fits(attributes[self.key])
        if inferred and not found:
            found = any(key.casefold() == self.key and self.fits(text.casefold()) for key, text in inferred)
        return found != self.negated


def matching(selectors: Iterable[str], devices: Sequence[StoredDevice]) -> list[StoredDevice]:
    """The devices that at least one selector matches, retired ones too. Case is ignored."""
    parsed = _parsed(selectors, devices)
    if not parsed:
        return []
    described = ((device, _attributes(device)) for device in devices)
    return [
        device
        for device, attributes in described
        if any(all(pair.holds(attributes) for pair in pairs) for pairs in parsed)
    ]


def named_outright(selectors: Iterable[str], devices: Sequence[StoredDevice]) -> set[int]:
    """The ids of the devices whose whole name a selector spells out."""
    parsed = _parsed(selectors, devices)
    names = {pair.glob for pairs in parsed for pair in pairs if pair.key == "name" and not pair.negated}
    return {device.id for device in devices if device.name.casefold() in names}


def reads_state(selectors: Iterable[str]) -> bool:
    return any(pair.key == "state" for selector in selectors for pair in _pairs(selector))


def asks_for_state(selector: str) -> bool:
    """As opposed to ruling one out."""
    return any(pair.key == "state" and not pair.negated for pair in _pairs(selector))


def loosened(selector: str) -> list[str]:
    """Selectors that take each of its values for a part of one. A bare name may be part of a model too."""
    pairs = _pairs(selector)
    if "=" not in selector:
        return [f"{key}={_part(pairs[0].glob)}" for key in ("name", "model")]
    return [",".join(f"{p.key}!={p.glob}" if p.negated else f"{p.key}={_part(p.glob)}" for p in pairs)]


def _part(glob: str) -> str:
    return f"*{re.sub(r'[ _-]+', '*', glob)}*"


def _parsed(selectors: Iterable[str], devices: Sequence[StoredDevice | Traits]) -> list[list[_Pair]]:
    """A name that a replacement gave up still means it, until another device has that name."""
    names = {former.casefold(): device.name for device in devices for former in device.former_names}
    if names:
        names |= {device.name.casefold(): device.name for device in devices}
    return [
        [
            _Pair("name", names[pair.glob].casefold(), pair.negated)
            if pair.key == "name" and pair.glob in names
            else pair
            for pair in _pairs(selector)
        ]
        for selector in selectors
    ]


def _pairs(selector: str) -> list[_Pair]:
    if len(selector) > _MAX_CHARS:
        raise InputError(f"A selector is over the limit of {_MAX_CHARS:,} characters")
    pairs = []
    for part in _BETWEEN_PAIRS.split(selector.casefold()):
        key, equals, glob = (piece.strip() for piece in part.partition("="))
        pair = _Pair(key.removesuffix("!").strip(), glob, key.endswith("!")) if equals else _Pair("name", key)
        if not (key and pair.key):
            raise InputError(
                f"{selector!r} is no selector. Give a device's name, or pairs like kind=gpu,model!=*A100*"
            )
        if pair.key == "state" and not any(map(pair.fits, DEVICE_STATES)):
            raise InputError(f"{glob!r} is no device's state. The states are {', '.join(DEVICE_STATES)}.")
        pairs.append(pair)
    return pairs


def _attributes(device: StoredDevice) -> dict[str, str]:
    return _folded({**device.facts, **device.labels, **{key: getattr(device, key) for key in OWN_KEYS}})


def _folded(attributes: Mapping[str, str | None]) -> dict[str, str]:
    return {key.casefold(): value.casefold() for key, value in attributes.items() if value is not None}


def device_named(tx: Transaction, name: str, now: datetime) -> StoredDevice:
    device = devices.named(tx, name, now)
    if device is None:
        raise NotFoundError(f"There is no device named {name!r}. `benchfleet devices` lists them.")
    return device


def selected_ids(
    tx: Transaction, selectors: Sequence[str], now: datetime, *, to_change: bool = False
) -> list[int] | None:
    """Among every device that a result may name. None if there are no selectors.

    What is only inferred of an imported device may spare its history a change, and never brings one on it.
    """
    if not selectors:
        return None
    keys = {pair.key for selector in selectors for pair in _pairs(selector)}
    known = device_traits.read(tx, keys)
    states = {each.id: each.state for each in devices.with_history_only(tx, now)} if "state" in keys else {}
    parsed = _parsed(selectors, known)

    def is_selected(device: Traits, inferred: Collection[tuple[str, str]]) -> bool:
        attributes = _folded(device.stated | {"state": states.get(device.id)})
        return any(all(pair.holds(attributes, inferred) for pair in pairs) for pairs in parsed)

    found = [device for device in known if is_selected(device, device.inferred)]
    return [device.id for device in found if not to_change or is_selected(device, ())]
