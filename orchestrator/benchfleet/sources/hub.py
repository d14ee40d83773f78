"""Downloads from Hugging Face, through its own client, cache and login."""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2
from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

from benchfleet.sources.addresses import HubAddress
from benchfleet_contract.errors import InputError, NotFoundError, UnavailableError


def download_from_hub(
    address: HubAddress, watch: Callable[[str, int], None], *, fresh: bool
) -> tuple[Path, Callable[[str], Path]]:
    """The file, and a way to get its neighbours from the same commit."""
    revision = _commit_now(address, watch) if fresh else address.revision
    entry = _download(address.repository, revision, address.path)
    commit = entry.parents[address.path.count("/")].name  # the cache holds snapshots/COMMIT/PATH
    folder = posixpath.dirname(address.path)
    return entry, lambda name: _download(address.repository, commit, posixpath.join(folder, name))


def _commit_now(address: HubAddress, watch: Callable[[str, int], None]) -> str:
    """Given a branch, `hf_hub_download` hands out its cached copy whenever the hub fails."""
    repository, revision, path = address.repository, address.revision, address.path
    if revision and re.fullmatch("[0-9a-f]{40}", revision):
        return revision
    with _explained(repository, revision, path):
        found = get_hf_file_metadata(hf_hub_url(repository, path, revision=revision))
    if not found.commit_hash:
        raise UnavailableError(f"The hub did not say which commit of hf://{repository} is the latest")
    watch(f"hf://{repository}/{path}", found.size or 0)
    return found.commit_hash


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
