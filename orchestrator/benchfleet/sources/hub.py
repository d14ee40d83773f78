"""Downloads from Hugging Face, with its client's address and login."""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
import httpx2
from huggingface_hub import constants, errors, get_token, hf_hub_download, hf_hub_url

from benchfleet.sources.addresses import HubAddress
from benchfleet.sources.web import Download, download
from benchfleet_contract.errors import BenchfleetError, InputError, NotFoundError, UnavailableError


def download_from_hub(address: HubAddress) -> tuple[Path, Callable[[str], Path]]:
    """The file, and a way to get its neighbours from the same commit, through the client's own cache."""
    entry = _download(address.repository, address.revision, address.path)
    commit = entry.parents[address.path.count("/")].name  # the cache holds snapshots/COMMIT/PATH
    folder = posixpath.dirname(address.path)
    return entry, lambda name: _download(address.repository, commit, posixpath.join(folder, name))


def download_guarded(
    address: HubAddress, cache: Path, guard: Callable[[str], None], watch: Callable[[str, int], None]
) -> tuple[Path, Callable[[str], Path]]:
    """The same by plain HTTP. The client can't be held to hosts, a size or a deadline."""
    repository, folder = address.repository, posixpath.dirname(address.path)

    def guard_beyond_hub(url: str) -> None:
        # HF_ENDPOINT is the admin's own choice, so it stands for huggingface.co.
        if not url.startswith(f"{httpx.URL(constants.ENDPOINT)}/"):
            guard(url)

    def fetch(revision: str | None, path: str) -> Download:
        with _explained(repository, revision, path):
            url = hf_hub_url(repository, path, revision=revision)
        try:
            if constants.HF_HUB_OFFLINE:
                raise UnavailableError("HF_HUB_OFFLINE is set")
            token = None if constants.HF_HUB_DISABLE_IMPLICIT_TOKEN else get_token()
            return download(url, cache, guard_beyond_hub, watch, token)
        except BenchfleetError as error:
            hint = ". If it exists, the coordinator needs HF_TOKEN." if ": 401 " in str(error) else ""
            raise type(error)(f"hf://{repository}/{path}: {error}{hint}") from None

    entry = fetch(address.revision, address.path)
    commits = [reply["X-Repo-Commit"] for reply in entry.replies if "X-Repo-Commit" in reply]
    if not commits or not re.fullmatch("[0-9a-f]{40}", commits[0]):
        raise UnavailableError(f"The hub did not say which commit of hf://{repository} it sent")
    return entry.path, lambda name: fetch(commits[0], posixpath.join(folder, name)).path


def _download(repository: str, revision: str | None, path: str) -> Path:
    with _explained(repository, revision, path):
        return Path(hf_hub_download(repository, path, revision=revision))


@contextmanager
def _explained(repository: str, revision: str | None, path: str) -> Iterator[None]:
    try:
        yield
    except errors.RemoteEntryNotFoundError:
        raise NotFoundError(f"hf://{repository} has no file {path}") from None
    except errors.RevisionNotFoundError:
        raise NotFoundError(f"hf://{repository} has no revision {revision}") from None
    except errors.RepositoryNotFoundError:
        raise NotFoundError(f"hf://{repository} doesn't exist, or needs a login: set HF_TOKEN") from None
    except errors.HFValidationError as error:
        raise InputError(f"hf://{repository}: {error}") from None
    except errors.LocalEntryNotFoundError as error:
        # A mirror's 404 lacks the header that would make it one of the errors above.
        if isinstance(error.__cause__, errors.HfHubHTTPError) and error.__cause__.response.status_code == 404:
            raise NotFoundError(f"hf://{repository}/{path} was not found") from None
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise UnavailableError(
            f"hf://{repository}/{path} isn't cached and can't be fetched: {cause}"
        ) from None
    except httpx2.HTTPError as error:
        raise UnavailableError(f"Can't download hf://{repository}/{path}: {error}") from None
