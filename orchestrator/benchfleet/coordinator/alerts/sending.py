"""Sending the outbox through Apprise. A crash between sending and recording may repeat a notification."""

import logging
import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple
from urllib.parse import unquote

from benchfleet.coordinator.context import Coordinator
from benchfleet.store import notices
from benchfleet.store.identifiers import content_key
from benchfleet_contract.alerts import Delivery
from benchfleet_contract.errors import BenchfleetError, InputError, missing_extra
from benchfleet_contract.redaction import redact

log = logging.getLogger(__name__)

MOST_TRIES = 30
CLAIM = timedelta(minutes=2)
"""A notice whose sender has died or frozen in the act is sent again after this."""
_FIRST_WAIT, _LONGEST_WAIT = timedelta(seconds=30), timedelta(hours=1)
# A comma may also part the recipients within one address.
_BETWEEN_URLS = re.compile(r"[\s,]+(?=[a-zA-Z][\w+.-]*(?::/|//))")
_OWN_OVERFLOW = re.compile(r"[?&]overflow=", re.IGNORECASE)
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
        record.msg, record.args, record.exc_info = redact(record.getMessage(), self._parts), None, None
        # Of an address that it can't read, it shows each part's first and last letters.
        return "://" not in record.msg and "..." not in record.msg


_APPRISE_LOG = _AppriseLog()
logging.getLogger("apprise").addFilter(_APPRISE_LOG)


class _Try(NamedTuple):
    notice_id: int
    claimed_until: datetime
    delivered_to: list[str]
    again_at: datetime | None


class Notifier:
    def __init__(self, urls: str | None) -> None:
        self._services = {}
        self._unrecorded: _Try | None = None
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
            if not _OWN_OVERFLOW.search(url):
                # By default Apprise sends a long text as it is, and the service refuses all of it.
                for plugin in service:
                    plugin.overflow_mode = OverflowMode.SPLIT
            self._services[content_key(url)] = service

    def send_notices(self, coordinator: Coordinator) -> None:
        self.record_sent(coordinator)
        with coordinator.database.read() as tx:
            due = notices.due(tx, coordinator.now())
        for notice in due:
            with coordinator.database.write(durable=False) as tx:
                claimed_until = coordinator.now() + CLAIM
                if not notices.claim(tx, notice, claimed_until):
                    continue
            owed = [key for key in self._services if key not in notice.delivered_to]
            reached = [
                key
                for key in owed
                # After a long freeze, the new leader has sent it.
                if coordinator.now() < claimed_until and self._send(key, notice.title, notice.body)
            ]
            again_at = None
            if reached != owed:
                if notice.tries + 1 < MOST_TRIES:
                    again_at = coordinator.now() + min(_FIRST_WAIT * 2**notice.tries, _LONGEST_WAIT)
                log.warning(
                    "Could not send %r; %s.", notice.title, "will try again" if again_at else "giving up"
                )
            self._unrecorded = _Try(notice.id, claimed_until, [*notice.delivered_to, *reached], again_at)
            self.record_sent(coordinator)

    def record_sent(self, coordinator: Coordinator) -> None:
        """What was sent is remembered until the database has it, even if this one no longer leads."""
        if done := self._unrecorded:
            with coordinator.database.fenced(None).write() as tx:
                notices.record_try(tx, *done)
            self._unrecorded = None

    def test(self) -> list[Delivery]:
        if not self._services:
            raise InputError("BENCHFLEET_NOTIFY_URLS is not set where the coordinator runs.")
        return [
            Delivery(
                service=str(next(iter(service)).service_name),
                delivered=self._send(
                    key, "benchfleet: a test", "Alerts and nightly summaries will arrive here."
                ),
            )
            for key, service in self._services.items()
        ]

    def _send(self, key: str, title: str, body: str) -> bool:
        title, body = (_MENTION.sub("\\g<0>\u200b", text) for text in (title, body))
        return bool(self._services[key].notify(body, title, body_format="text", interpret_escapes=False))
