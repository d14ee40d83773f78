"""Files on Hugging Face, by its client's address and login, in a cache that is laid out as its own."""

import posixpath
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import httpx
from huggingface_hub import constants, errors, get_token, hf_hub_url

from benchfleet.sources.addresses import HubAddress
from benchfleet.sources.earlier import EarlierFetches
from benchfleet.sources.web import download_guarded
from benchfleet_contract.errors import (
    BenchfleetError,
    BusyError,
    InputError,
    NotFoundError,
    RefusedError,
    UnavailableError,
)

_COMMIT = re.compile("[0-9a-f]{40}")
_CONTENT_HASH = re.compile('(?:W/)?"?([0-9a-f]{40}|[0-9a-f]{64})"?')
_COMMIT_HEADER = "X-Repo-Commit"


def own_token() -> str | None:
    return None if constants.HF_HUB_DISABLE_IMPLICIT_TOKEN else get_token()


@dataclass(frozen=True)
class HubReader:
    address: HubAddress
    guard: Callable[[str], None]
    watch: Callable[[str, int], None]
    token: str | None
    how_to_log_in: str
    offline: bool
    cache: Path | None
    """By default the one that Hugging Face's client keeps."""
    earlier: EarlierFetches | None = None

    def read(self) -> tuple[Path, Callable[[str], Path]]:
        """The file, and a way to get its neighbours from the same commit."""
        revision, path = self.address.revision or "main", self.address.path
        entry, commit = self._file(revision, path)
        if commit != revision and commit != self._last_commit(revision):  # For use offline.
            reference = self._folder / "refs" / revision
            reference.parent.mkdir(parents=True, exist_ok=True)
            reference.write_text(commit)
        return entry, lambda name: self._file(commit, posixpath.join(posixpath.dirname(path), name))[0]

    @property
    def _folder(self) -> Path:
        name = f"{self.address.kind}s/{self.address.name}".replace("/", "--")
        return Path(self.cache or constants.HF_HUB_CACHE, name)

    def _last_commit(self, revision: str) -> str | None:
        reference = self._folder / "refs" / revision
        return reference.read_text().strip() if reference.is_file() else None

    def _file(self, revision: str, path: str) -> tuple[Path, str]:
        offline, snapshots = self.offline or constants.HF_HUB_OFFLINE, self._folder / "snapshots"
        commit = revision if _COMMIT.fullmatch(revision) else None
        version = None
        if offline:
            commit = commit or self._last_commit(revision)
        elif self.earlier or not commit:  # A stored file is reused only if this login may still read it.
            commit, version = self._ask(revision, path, None)
        if commit and (snapshots / commit / path).is_file():
            return snapshots / commit / path, commit
        if offline:
            raise UnavailableError(
                f"hf://{self.address.repository}/{path} isn't cached, "
                f"and {'BENCHFLEET_OFFLINE' if self.offline else 'HF_HUB_OFFLINE'} is set"
            )
        if not commit:
            raise UnavailableError(
                f"The hub did not say which commit of hf://{self.address.repository} it has"
            )
        address = f"{constants.ENDPOINT}/{self.address.repository}/{path}"
        if self.earlier and (recalled := self.earlier.recall(f"{address}@{version}")):
            return recalled[1], commit
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._folder.parent) as scratch:
            with Path(scratch, "content").open("wb") as file:
                sent, _ = self._ask(revision, path, file)
            # A mirror may name the commit only in answer to HEAD.
            if not sent and self._ask(revision, path, None)[0] != commit:
                raise BusyError(f"hf://{self.address.repository}/{path} changed while it was downloaded", 0)
            if self.earlier and version and sent in (None, commit):
                self.earlier.remember(f"{address}@{version}", version, snapshots / commit / path)
            commit = sent or commit
            (snapshots / commit / path).parent.mkdir(parents=True, exist_ok=True)
            return Path(file.name).replace(snapshots / commit / path), commit

    def _ask(self, revision: str, path: str, file: BinaryIO | None) -> tuple[str | None, str | None]:
        """The file's commit and version, if the hub names them. With no `file`, that is all that is asked."""
        source = f"hf://{self.address.repository}/{path}"

        def is_hub(url: str) -> bool:
            # HF_ENDPOINT is the admin's own choice, so it stands for huggingface.co.
            return url.startswith(f"{httpx.URL(constants.ENDPOINT)}/")

        try:
            replies = download_guarded(
                hf_hub_url(self.address.name, path, repo_type=self.address.kind, revision=revision),
                file,
                lambda url: None if is_hub(url) else self.guard(url),
                self.watch,
                lambda url: {"Authorization": f"Bearer {self.token}"} if self.token and is_hub(url) else {},
                lambda reply: not file and _COMMIT_HEADER in reply.headers,
            )
        except errors.HFValidationError as error:
            raise InputError(f"{source}: {error}") from None
        except RefusedError as error:
            raise self._explained(error, revision, path) from None
        except BenchfleetError as error:
            error.args = (f"{source}: {error}",)
            raise
        headers = next(
            (reply.headers for reply in replies if _COMMIT_HEADER in reply.headers), httpx.Headers()
        )
        commit = revision if _COMMIT.fullmatch(revision) else headers.get(_COMMIT_HEADER, "")
        if not _COMMIT.fullmatch(commit):
            return None, None
        if (size := headers.get("X-Linked-Size", "")).isdecimal():
            self.watch(source, int(size))
        # The hash of its content outlasts commits to other files.
        content = _CONTENT_HASH.fullmatch(headers.get("X-Linked-Etag") or headers.get("ETag", ""))
        return commit, content[1] if content else commit

    def _explained(self, error: RefusedError, revision: str, path: str) -> InputError:
        """Only an absent file is NotFoundError, since a model may then run without it."""
        repository, code = f"hf://{self.address.repository}", error.headers.get("X-Error-Code")
        if code == "RevisionNotFound":
            return InputError(f"{repository} has no revision {revision}")
        if error.status == 404 and code in (None, "EntryNotFound"):  # A mirror sends no code.
            return NotFoundError(f"{repository}/{path} was not found (404)")
        if self.token and error.status == 401 and code != "RepoNotFound":
            reason = "the hub does not accept the token, which may have expired"
        elif code == "GatedRepo":
            page = f"{constants.ENDPOINT}/{self.address.repository}"
            reason = f"it is gated, so accept its terms or ask for access at {page}"
            reason += ", as the token's owner" if self.token else f". Then {self.how_to_log_in}"
        elif code == "RepoNotFound" or error.status == 401:
            reason = "it doesn't exist, or is private"
            reason += " and closed to the token" if self.token else f". If so, {self.how_to_log_in}"
        else:
            reason = str(error)
        said = error.headers.get("X-Error-Message", "")[:300]
        quoted = f". The hub says: {said}" if said and said.isprintable() else ""
        return InputError(f"Can't read {repository}/{path} ({error.status} from the hub): {reason}{quoted}")
