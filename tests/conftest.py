import atexit
import os
import shutil
import tempfile
from types import SimpleNamespace

import pytest
from hypothesis import settings

from tests.support.parts import PARTS, free_port

os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
# No test may see, or start a server for, the phones on this desk.
os.environ["ANDROID_ADB_SERVER_PORT"] = str(free_port())
os.environ["ADBUTILS_ADB_PATH"] = "/no/adb/here"
# Each home builds the native agent, in a quarter of the time if they share the compiler's cache.
os.environ.update(dict.fromkeys(["ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"], str(PARTS / "zig-cache")))
for variable in [name for name in os.environ if name.startswith("BENCHFLEET_")]:
    del os.environ[variable]
# Or tests would take turns with each other, and with this machine's own workers.
os.environ["BENCHFLEET_LOCK_FOLDER"] = tempfile.mkdtemp(prefix="benchfleet-locks-")
atexit.register(shutil.rmtree, os.environ["BENCHFLEET_LOCK_FOLDER"], ignore_errors=True)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# The longest files start first, so that no core idles while the last of them runs.
LONG_FILES = [
    "tests/docs/test_tutorial.py",
    "tests/fuzz/test_api.py",
    "tests/cli/test_commands.py",
    "tests/leaks/test_whole_lab.py",
    "tests/lab/",
    "tests/chaos/",
    "tests/plugins/",
    "tests/web/test_in_browser.py",
    "tests/web/test_whole_lab.py",
    "tests/web/test_repeating.py",
    "tests/web/test_actions_in_browser.py",
    "tests/web/test_reading_in_browser.py",
    "tests/verdicts/test_results.py",
]


def pytest_collection_modifyitems(items):
    def rank(item):
        return next((n for n, path in enumerate(LONG_FILES) if item.nodeid.startswith(path)), len(LONG_FILES))

    items.sort(key=rank)


@pytest.fixture
def pauses(monkeypatch):
    """Those between a download's tries, which are noted in place of being slept."""
    noted = []
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=noted.append))
    return noted


@pytest.fixture(scope="session")
def postgres():
    from tests.support.servers import Postgres, running

    with running(Postgres) as server:
        yield server


@pytest.fixture
def redis_server():
    from tests.support.servers import Redis, running

    with running(Redis) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """A new database on each engine."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/lab.db"
    return request.getfixturevalue("postgres").database_for(request)


@pytest.fixture
def bench(database_url, tmp_path):
    from tests.support.bench import Bench

    with Bench(database_url, tmp_path) as opened:
        yield opened
