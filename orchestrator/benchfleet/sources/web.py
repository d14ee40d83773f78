"""Downloads over HTTPS, streamed into a cache and revalidated."""

import hashlib
import json
import tempfile
from collections.abc import Callable
from pathlib import Path

import httpx
from filelock import FileLock

from benchfleet.sources.addresses import check_web_address, is_loopback
from benchfleet_contract.errors import BenchfleetError, InputError, NotFoundError, UnavailableError

_CONDITION_BY_VALIDATOR = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


def download(url: str, cache: Path, guard: Callable[[str], None], watch: Callable[[str, int], None]) -> Path:
    """The file at `url`, as it is now. `guard` sees every address before it is asked, redirects included."""

    def check(request: httpx.Request) -> None:
        check_web_address(str(request.url))
        if is_loopback(request.url.host) and not is_loopback(httpx.URL(url).host):
            raise InputError(f"{url} redirects to this machine")
        guard(str(request.url))

    cache.mkdir(parents=True, exist_ok=True)
    content = cache / hashlib.sha256(url.encode()).hexdigest()
    conditions = content.with_suffix(".json")
    try:
        with (
            FileLock(content.with_suffix(".lock")),
            httpx.Client(
                follow_redirects=True,
                timeout=30,
                event_hooks={"request": [check]},
                transport=httpx.HTTPTransport() if is_loopback(httpx.URL(url).host) else None,
            ) as http,
            http.stream("GET", url, headers=_saved_conditions(content, conditions)) as response,
        ):
            if response.status_code != httpx.codes.NOT_MODIFIED:
                _save(url, response, content, conditions, watch)
    except httpx.InvalidURL as error:
        raise InputError(f"{url} is not a valid address: {error}") from None
    except httpx.RequestError as error:
        # The cached copy may be stale, and a stale model gives a wrong number.
        raise UnavailableError(f"Can't download {url}: {error}") from None
    return content


def _saved_conditions(content: Path, conditions: Path) -> dict[str, str]:
    return json.loads(conditions.read_text()) if content.exists() and conditions.exists() else {}


def _save(
    url: str, response: httpx.Response, content: Path, conditions: Path, watch: Callable[[str, int], None]
) -> None:
    if not response.is_success:
        kind: type[BenchfleetError] = UnavailableError
        if response.is_client_error:
            kind = NotFoundError if response.status_code == httpx.codes.NOT_FOUND else InputError
        raise kind(f"Can't download {url}: {response.status_code} {response.reason_phrase}")
    with tempfile.TemporaryDirectory(dir=content.parent) as folder:
        partial, partial_conditions = Path(folder, "content"), Path(folder, "conditions")
        with partial.open("wb") as file:
            for chunk in response.iter_bytes():
                file.write(chunk)
                watch(url, file.tell())
        headers = {
            condition: response.headers[validator]
            for validator, condition in _CONDITION_BY_VALIDATOR.items()
            if validator in response.headers
        }
        partial_conditions.write_text(json.dumps(headers))
        conditions.unlink(missing_ok=True)
        partial.replace(content)
        partial_conditions.replace(conditions)
