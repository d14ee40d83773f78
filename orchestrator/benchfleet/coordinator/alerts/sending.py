"""Sending the outbox through Apprise.

An address is marked just before the message leaves, and unmarked only once it is known not to have it.
So neither a slow receiver, a restart nor a second coordinator brings a repeat, and a sender that is killed
while a receiver is down loses nothing.
"""

import logging
import re
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import suppress
from contextvars import ContextVar
from copy import copy
from datetime import timedelta
from typing import TYPE_CHECKING, Literal
from urllib.parse import unquote

from benchfleet.coordinator.alerts.send_gate import gated
from benchfleet.coordinator.context import Coordinator
from benchfleet.store import notices
from benchfleet.store.identifiers import content_key
from benchfleet.store.tables.alerts import NoticeRow
from benchfleet_contract.alerts import Delivery
from benchfleet_contract.errors import BenchfleetError, InputError, missing_extra
from benchfleet_contract.redaction import redact

if TYPE_CHECKING:
    import apprise

log = logging.getLogger(__name__)

MOST_TRIES = 30
_FIRST_WAIT, _LONGEST_WAIT = timedelta(seconds=30), timedelta(hours=1)
# A comma may also part the recipients within one address.
_BETWEEN_URLS = re.compile(r"[\s,]+(?=[a-zA-Z][\w+.-]*(?::/|//))")
_OWN_OVERFLOW, _OWN_PATIENCE = (re.compile(f"[?&]{key}=", re.IGNORECASE) for key in ("overflow", "rto"))
_PATIENCE_S = 15
# Where a client waits once the whole message has gone: for a reply, for its body, and for SMTP's receipt.
_AFTER_SENDING = {("http.client", "getresponse"), ("urllib3.response", "read"), ("smtplib", "data")}
_RECIPIENTS = {"NotifyEmail": "targets", "NotifySlack": "channels"}
_errors: ContextVar[list[BaseException]] = ContextVar("errors")
# Chat services page whoever these name, even in plain text.
_MENTION = re.compile(r"(?<!\w)@(?=\w)|<(?=[!@#])")


class _AppriseLog(logging.Filter):
    """Apprise quotes addresses, whole or in part, and any part of one may be its secret."""

    def __init__(self) -> None:
        super().__init__()
        self._parts: set[str] = set()

    def hide(self, urls: str) -> None:
        parts = re.findall(r"[^\s,:/?#&=@]+", f"{urls} {unquote(urls)}")
        self._parts = self._parts | {
            *parts,
            *(word for part in parts for word in re.findall(r"\w{4,}", part)),
        }

    def filter(self, record: logging.LogRecord) -> bool:
        # Apprise hands no error on, but it logs while it handles each.
        if error := sys.exc_info()[1]:
            _errors.get([]).append(error)
        if record.levelno < logging.WARNING:
            return False
        record.msg, record.args, record.exc_info = redact(record.getMessage(), self._parts), None, None
        # Of an address that it can't read, it shows each part's first and last letters.
        return "://" not in record.msg and "..." not in record.msg


_APPRISE_LOG = _AppriseLog()
logging.getLogger("apprise").addFilter(_APPRISE_LOG)
logging.getLogger("apprise").setLevel(logging.DEBUG)


def _is_unanswered(error: BaseException | None) -> bool:
    """Whether it is a timeout that came after the message had been sent."""
    timed_out = after_sending = False
    while error:
        frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
        after_sending |= any(
            (f.f_globals.get("__name__"), f.f_code.co_name) in _AFTER_SENDING for f in frames
        )
        timed_out |= isinstance(error, TimeoutError)
        error = error.__context__
    return timed_out and after_sending


def _by_recipient(plugin: "apprise.NotifyBase") -> Iterator[tuple[list[str], "apprise.NotifyBase"]]:
    """Apprise fails an address for one bad mailbox or channel, and the others would get every retry."""
    field = _RECIPIENTS.get(type(plugin).__name__)
    if not field or len(recipients := getattr(plugin, field)) < 2:
        yield [], plugin
        return
    for recipient in recipients:
        setattr(alone := copy(plugin), field, [recipient])
        yield [str(recipient)], alone


class Notifier:
    def __init__(self, urls: str | None) -> None:
        self._services: dict[str, apprise.Apprise] = {}
        self._addresses: list[list[str]] = []
        """The keys of each one's recipients."""
        self._refused: list[tuple[int, str]] = []
        """Marks still to be taken back, which wait here while the database is away."""
        self._unmarking = threading.Lock()
        if not urls or not urls.strip():
            return
        try:
            from apprise import Apprise, OverflowMode
        except ImportError:
            raise BenchfleetError(missing_extra("BENCHFLEET_NOTIFY_URLS", "notify")) from None
        _APPRISE_LOG.hide(urls)
        for number, url in enumerate(_BETWEEN_URLS.split(urls.strip(" ,\t\r\n")), 1):
            service = Apprise()
            with suppress(ValueError):
                service.add(url)
            if not service:
                # Not the address itself, which holds a secret.
                raise InputError(
                    f"Apprise can't use address {number} in BENCHFLEET_NOTIFY_URLS. "
                    "It takes addresses such as slack://TOKEN/#channel and jsons://HOST/PATH."
                )
            for plugin in service:
                if not _OWN_OVERFLOW.search(url):
                    # By default Apprise sends a long text as it is, and the service refuses all of it.
                    plugin.overflow_mode = OverflowMode.SPLIT
                if not _OWN_PATIENCE.search(url):
                    plugin.socket_read_timeout = _PATIENCE_S
            own = {content_key(url, *who): Apprise(plugin) for who, plugin in _by_recipient(service[0])}
            self._services |= own
            self._addresses.append(list(own))

    def send_notices(self, coordinator: Coordinator) -> None:
        self.unmark_refused(coordinator)
        with coordinator.database.read() as tx:
            due = notices.due(tx, coordinator.now())
        for notice in due:
            for key in self._services:
                if key not in notice.delivered_to:
                    self._offer(coordinator, notice, key)
            with coordinator.database.write() as tx:
                again_at = None
                if self._services.keys() - notices.delivered_to(tx, notice.id):
                    if notice.tries + 1 < MOST_TRIES:
                        again_at = coordinator.now() + min(_FIRST_WAIT * 2**notice.tries, _LONGEST_WAIT)
                    log.warning(
                        "Could not send %r; %s.", notice.title, "will try again" if again_at else "giving up"
                    )
                notices.record_try(tx, notice.id, again_at)

    def _offer(self, coordinator: Coordinator, notice: NoticeRow, key: str) -> None:
        def mark() -> bool:
            with coordinator.database.write() as tx:
                return notices.mark(tx, notice.id, key)

        link = f"\n\n{coordinator.public_url}{notice.page}" if coordinator.public_url and notice.page else ""
        with gated(self._services[key][0], mark) as gate:
            outcome = None if gate.is_shut else self._send(key, notice.title, notice.body + link)
        if outcome == "taken":
            gate.ask()  # If the message was not seen leaving.
        elif not gate.is_open:
            return
        elif outcome == "unanswered":
            log.warning("%r was sent but not answered in time, so it is not sent again.", notice.title)
        elif outcome == "refused":
            self._refused.append((notice.id, key))
            self.unmark_refused(coordinator)

    def unmark_refused(self, coordinator: Coordinator) -> None:
        """Even if this coordinator no longer leads, or the notice would be lost."""
        with self._unmarking:
            while self._refused:
                with coordinator.database.fenced(None).write() as tx:
                    notices.unmark(tx, *self._refused[0], coordinator.now())
                self._refused.pop(0)

    def test(self) -> list[Delivery]:
        if not self._services:
            raise InputError("BENCHFLEET_NOTIFY_URLS is not set where the coordinator runs.")
        text = "benchfleet: a test", "Alerts and nightly summaries will arrive here."
        return [
            Delivery(
                service=str(self._services[keys[0]][0].service_name),
                delivered={self._send(key, *text) for key in keys} == {"taken"},
            )
            for keys in self._addresses
        ]

    def _send(self, key: str, title: str, body: str) -> Literal["taken", "unanswered", "refused"]:
        title, body = (_MENTION.sub("\\g<0>\u200b", text) for text in (title, body))
        _errors.set([])
        if self._services[key].notify(body, title, body_format="text", interpret_escapes=False):
            return "taken"
        return "unanswered" if any(map(_is_unanswered, _errors.get())) else "refused"
