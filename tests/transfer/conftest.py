import itertools

import pytest

from tests.support.bench_client import client_of


@pytest.fixture
def client(bench):
    return client_of(bench)


@pytest.fixture
def saved(tmp_path):
    """Writes text to a file of a new name."""
    numbers = itertools.count()

    def save(text):
        path = tmp_path / f"file-{next(numbers)}.txt"
        path.write_text(text, encoding="utf-8", newline="")
        return path

    return save
