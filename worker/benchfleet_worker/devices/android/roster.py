"""Keeps up with the adb server's connections. Phones are only ever asked from background threads."""

import threading
import time
from contextlib import suppress
from pathlib import Path

from benchfleet_worker.devices.android.identity import IdentityBook
from benchfleet_worker.devices.android.phone import NOT_ANSWERING, QUERY_TIMEOUT_S, Phone, Route
from benchfleet_worker.devices.android.probe import DESCRIBE_SCRIPT, Description, parse_description
from benchfleet_worker.faults import LabFault
from benchfleet_worker.runtimes.registry import remote_offers
from benchfleet_worker.transports.adb.link import AdbLink, list_connections
from benchfleet_worker.transports.adb.listing import Listing
from benchfleet_worker.transports.adb.server import AdbServer
from benchfleet_worker.transports.adb.transport import AdbShell, AdbTransport

FIRST_ANSWER_S = 3.0
# A busy phone is heard from far more often than this, so only idle ones are checked.
IDLE_CHECK_S = 30.0
_BOOTING = "It is still starting up. Wait for its home screen."
_TOO_OLD = "Its adb daemon is too old. benchfleet needs Android 8 or newer."


class Roster:
    def __init__(self, server: AdbServer, worker: str, home: Path, cache_limit_bytes: int) -> None:
        self._server = server
        self._cache_limit_bytes = cache_limit_bytes
        self._book = IdentityBook(home / "adb-devices.json", worker)
        self._naming = threading.Lock()
        self._routes: dict[Listing, Route] = {}
        self._phones: dict[str, Phone] = {}
        self._first_scan = True

    def scan(self) -> list[Phone]:
        try:
            listings = list_connections(self._server)
        except LabFault as fault:
            for route in self._routes.values():
                route.trouble = f"Restart adb: {fault}."
            return list(self._phones.values())
        self._routes = {listing: self._routes.get(listing) or self._route(listing) for listing in listings}
        for route in self._routes.values():
            self._check_if_due(route)
        if self._first_scan:  # A one-off command scans once, and must see the phones that are there.
            self._first_scan = False
            for route in self._routes.values():
                if route.prober:
                    route.prober.join(route.listed_at + FIRST_ANSWER_S - time.monotonic())
        return self._group()

    def _route(self, listing: Listing) -> Route:
        return Route(listing, AdbShell(AdbLink(self._server, listing)), self._book.recall(listing))

    def _check_if_due(self, route: Route) -> None:
        if route.listing.state != "device" or (route.prober and route.prober.is_alive()):
            return
        if route.remedy or time.monotonic() - route.shell.link.heard_at > IDLE_CHECK_S:
            route.prober = threading.Thread(target=self._check, args=[route], name="adb probe", daemon=True)
            route.prober.start()

    def _check(self, route: Route) -> None:
        try:
            if route.transport:
                route.shell.link.ping()
                route.trouble = None
            elif route.shell.link.has_shell_v2():
                answer = route.shell.run(DESCRIBE_SCRIPT, timeout_s=QUERY_TIMEOUT_S)
                self._admit(route, parse_description(answer))
            else:
                route.trouble = _TOO_OLD
        except LabFault as fault:
            route.trouble = f"{NOT_ANSWERING} ({fault})"

    def _admit(self, route: Route, found: Description) -> None:
        # A Wi-Fi link can outlive a reboot, and would pass for a second phone with the same serial.
        for other in self._routes.values():
            known = other.description
            if known and known.serial == found.serial and known.instance != found.instance:
                with suppress(LabFault):
                    other.shell.link.ping()
        with self._naming:
            online = [
                (other.description, other.identity)
                for other in self._routes.values()
                if other is not route and other.description and not other.shell.link.failing
            ]
            route.identity = self._book.identify(route.listing, found, online)
            route.description = found
        route.offers = tuple(remote_offers("android", found.platform))
        if found.booted:
            route.transport = AdbTransport(route.shell, found.platform, self._cache_limit_bytes)
        route.trouble = None if found.booted else _BOOTING

    def _group(self) -> list[Phone]:
        """One phone a key, on its best route: one that works, and USB before the network."""
        phones: dict[str, Phone] = {}
        ranked = sorted(self._routes.values(), key=lambda r: (r.remedy is not None, not r.listing.usb_port))
        for route in ranked:
            awaited = route.prober and route.trouble == NOT_ANSWERING
            if awaited and time.monotonic() - route.listed_at < FIRST_ANSWER_S:
                continue  # Its key may be about to change.
            key = route.identity.key
            if key not in phones:
                phones[key] = self._phones.get(key) or Phone(route)
                phones[key].route = route
        self._phones = phones
        return list(phones.values())
