import pytest


@pytest.fixture
def lab(tmp_path):
    """A bench on SQLite alone, for what no query decides."""
    from tests.support.bench import Bench, device

    with Bench(None, tmp_path) as bench:
        bench.beat(device("host", "cpu"))
        yield bench
