"""For a module of rules that no engine bears on: import both fixtures, and mark the tests of SQL."""

import pytest

BOTH_ENGINES = pytest.mark.parametrize("engine", ["sqlite", "postgresql"])


@pytest.fixture
def engine():
    return "sqlite"


@pytest.fixture
def database_url(engine, request, tmp_path):
    if engine == "sqlite":
        return f"sqlite:///{tmp_path}/lab.db"
    return request.getfixturevalue("postgres").database_for(request)
