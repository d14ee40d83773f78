import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.dashboard import launch, sign_in, visitor


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path}/lab.db"


@pytest.fixture
def web(bench):
    """A client signed in as an admin. `web.act(path, **fields)` posts a form with its CSRF token."""
    return sign_in(visitor(bench), bench.secret("root", "admin"))


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield launch(playwright)
