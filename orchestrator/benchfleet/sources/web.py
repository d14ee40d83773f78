"""Files at web addresses, kept in a cache and revalidated."""

import hashlib
import io
import json
import posixpath
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote, urljoin, urlsplit

import httpx

from benchfleet.sources.addresses import check_web_address
from benchfleet.sources.earlier import EarlierFetches
from benchfleet_contract import integrity
from benchfleet_contract.downloading import download
from benchfleet_contract.errors import InputError, NotFoundError, RefusedError, UnavailableError
from benchfleet_contract.file_leases import file_lease
from benchfleet_contract.http import is_loopback
from benchfleet_contract.redaction import public_address


def download_guarded(
    url: str,
    file: BinaryIO | None,
    guard: Callable[[str], None],
    watch: Callable[[str, int], None] = lambda source, size: None,
    headers_for: Callable[[str], dict[str, str]] = lambda address: {},
    is_enough: Callable[[httpx.Response], bool] = lambda reply: False,
) -> list[httpx.Response]:
    """`guard` sees every address before it is asked, redirects included. Each gets only its own headers."""
    is_local = is_loopback(urlsplit(url).hostname or "")

    def prepare(request: httpx.Request) -> None:
        if request.url != url:
            check_web_address(str(request.url))
            if is_loopback(request.url.host) and not is_local:
                raise InputError(f"{public_address(url)} redirects to this machine")
        guard(str(request.url))
        request.headers.pop("If-None-Match", None)
        request.headers.update(headers_for(str(request.url)))

    sized = partial(watch, public_address(url))
    return download(url, file, prepare=prepare, watch=sized, is_enough=is_enough, direct=is_local)


def current(
    url: str,
    cache: Path,
    guard: Callable[[str], None],
    watch: Callable[[str, int], None],
    earlier: EarlierFetches | None = None,
) -> Path:
    """The file at `url`, as it is now. An unconfirmed copy may be stale, which gives a wrong number."""
    cache.mkdir(parents=True, exist_ok=True)
    content = _place_of(url, cache)
    tag_file = content.with_suffix(".json")
    with (
        file_lease(content.with_suffix(".lock")) as require_held,
        tempfile.TemporaryDirectory(dir=cache) as folder,
    ):
        if earlier and not content.exists() and (recalled := earlier.recall(url)):
            tag_file.write_text(recalled[0])
            content.symlink_to(recalled[1])
        saved = _tags_if_intact(content, tag_file)

        def condition(address: str) -> dict[str, str]:
            return {"If-None-Match": etag} if (etag := saved.get(_key(address))) else {}

        def is_unchanged(reply: httpx.Response) -> bool:
            return reply.status_code == httpx.codes.NOT_MODIFIED and _key(str(reply.url)) in saved

        new, new_tag = Path(folder, "content"), Path(folder, "tag")
        with new.open("wb") as file:
            reply = download_guarded(url, file, guard, watch, condition, is_unchanged)[-1]
        if not is_unchanged(reply):
            # Only a strong ETag vouches for the bytes, and only at the address that gave it. A date doesn't:
            # a server says "not modified since" of a build that was rolled back.
            etag = reply.headers.get("ETag", "")
            is_strong = etag and etag.isascii() and not etag.startswith("W/")
            with new.open("rb") as written:
                tags = {"sha256": hashlib.file_digest(written, "sha256").hexdigest()}
            integrity.vouch_for(new, tags["sha256"])
            saved = tags | ({_key(str(reply.url)): etag} if is_strong else {})
            new_tag.write_text(json.dumps(saved))
            require_held()
            tag_file.unlink(missing_ok=True)
            new.replace(content)
            new_tag.replace(tag_file)
            if earlier and is_strong:
                earlier.remember(url, json.dumps(saved), content)
        integrity.touch(content, saved["sha256"])  # Collection goes by its time.
    return content


def _tags_if_intact(content: Path, tag_file: Path) -> dict[str, str]:
    """A damaged copy must not pass for the server's."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        saved: dict[str, str] = json.loads(tag_file.read_text())
        if integrity.is_intact(content, saved["sha256"]):
            return saved
    return {}


def beside(url: str, name: str, fetch: Callable[[str], Path], guard: Callable[[str], None]) -> Path:
    """The file next to `url`. NotFoundError means that the server shows no sign of having it."""

    def status_of(address: str) -> int:
        try:
            # Only the status is read. A server may answer HEAD otherwise than GET.
            download_guarded(address, io.BytesIO(), guard, is_enough=lambda reply: reply.is_success)
        except RefusedError as error:
            return error.status
        return httpx.codes.OK

    try:
        return fetch(urljoin(url, quote(name)))
    except RefusedError as error:
        # Without its signature a file is refused, by some servers with 404, whether or not it exists.
        if urlsplit(url).query and status_of(public_address(url)) != httpx.codes.OK:
            reason = f"{error}. The signature of {public_address(url)} is for that file alone"
            raise RefusedError(reason, error.status, error.headers) from None
        # To those who may not list a bucket, S3 answers 403 for whatever it lacks.
        absent = urljoin(url, quote(f"benchfleet-absent{posixpath.splitext(name)[1]}"))
        if error.status in (404, 410) or (error.status == 403 and status_of(absent) == 403):
            raise NotFoundError(str(error)) from None
        raise


def cached(url: str, cache: Path) -> Path:
    """The last download of `url`, however old, for a user who has chosen to be offline."""
    content = _place_of(url, cache)
    if not content.exists():
        raise UnavailableError(f"{public_address(url)} isn't cached, and BENCHFLEET_OFFLINE is set")
    content.touch()
    return content


def _place_of(url: str, cache: Path) -> Path:
    return cache / _key(url)


def _key(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()
