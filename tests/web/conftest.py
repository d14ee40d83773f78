import pytest

from tests.support.dashboard import sign_in, visitor


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path}/lab.db"


@pytest.fixture
def web(bench):
    """A client signed in as an admin. `web.act(path, **fields)` posts a form with its CSRF token."""
    return sign_in(visitor(bench), bench.secret("root", "admin"))
