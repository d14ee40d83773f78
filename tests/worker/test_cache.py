import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchfleet_contract.errors import UnavailableError
from benchfleet_worker.storage.cache import ArtifactCache
from tests.worker.coordinator import artifact_of

CONTENTS = {hashlib.sha256(data).hexdigest(): data for data in (b"a" * 100, b"b" * 100, b"c" * 100)}
A, B, C = (artifact_of({"model": data}) for data in CONTENTS.values())


@pytest.fixture
def fetched():
    return []


@pytest.fixture
def hold(tmp_path, fetched):
    def download(sha256):
        fetched.append(CONTENTS[sha256][:1].decode())
        yield CONTENTS[sha256]

    def hold(artifact, limit_bytes=250, local_blobs=None):
        cache = ArtifactCache(tmp_path / "cache", limit_bytes, download, local_blobs)
        return cache.holding([artifact], threading.Event(), lambda _: None)

    return hold


def read(holding):
    with holding as bundles:
        [(artifact, bundle)] = bundles.items()
        return (bundle.folder / artifact.entry).read_bytes()


def test_the_least_recently_used_goes_first(hold, fetched):
    for artifact in (A, B, A, C, A, B):
        read(hold(artifact))
    assert fetched == ["a", "b", "c", "b"]


def test_what_is_in_use_outlasts_the_limit(hold):
    with hold(A, 50) as bundles:
        assert read(hold(B, 50)) == b"b" * 100
        assert (bundles[A].folder / "model").read_bytes() == b"a" * 100


def test_a_file_is_fetched_once_under_any_name_and_by_any_number_at_once(hold, fetched):
    artifacts = [artifact_of({f"folder/{index % 3}": b"a" * 100}) for index in range(9)]
    with ThreadPoolExecutor(9) as pool:
        assert set(pool.map(read, map(hold, artifacts))) == {b"a" * 100}
    assert fetched == ["a"]


def test_the_coordinators_own_copy_is_linked(hold, fetched, tmp_path):
    (tmp_path / A.digest).write_bytes(b"a" * 100)
    assert read(hold(A, local_blobs=tmp_path)) == b"a" * 100
    assert (fetched, (tmp_path / A.digest).stat().st_nlink) == ([], 2)


def test_a_download_outlasts_a_short_outage_only(tmp_path, monkeypatch):
    outages = [UnavailableError("away")] * 3

    def download(sha256):
        yield CONTENTS[sha256][:50]
        if outages:
            raise outages.pop()
        yield CONTENTS[sha256][50:]

    cache = ArtifactCache(tmp_path, 250, download)
    monkeypatch.setattr("benchfleet_worker.storage.cache._RETRY_S", 0)
    with monkeypatch.context() as impatient, pytest.raises(UnavailableError):
        impatient.setattr("benchfleet_worker.storage.cache._OUTAGE_S", 0)
        read(cache.holding([A], threading.Event(), print))
    assert read(cache.holding([A], threading.Event(), print)) == b"a" * 100
