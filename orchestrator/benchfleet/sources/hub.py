"""Downloads from Hugging Face, through its own client, cache and login."""

import posixpath
from collections.abc import Callable
from pathlib import Path

import httpx2
from huggingface_hub import errors, hf_hub_download

from benchfleet.sources.addresses import HubAddress
from benchfleet_contract.errors import InputError, NotFoundError, UnavailableError


def download_from_hub(address: HubAddress) -> tuple[Path, Callable[[str], Path]]:
    """The file, and a way to get its neighbours from the same commit."""
    entry = _download(address.repository, address.revision, address.path)
    commit = entry.parents[address.path.count("/")].name  # the cache holds snapshots/COMMIT/PATH
    folder = posixpath.dirname(address.path)
    return entry, lambda name: _download(address.repository, commit, posixpath.join(folder, name))


def _download(repository: str, revision: str | None, path: str) -> Path:
    try:
        return Path(hf_hub_download(repository, path, revision=revision))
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
