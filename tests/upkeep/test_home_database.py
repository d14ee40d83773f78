import os

import pytest
from typer.testing import CliRunner

from benchfleet.cli.main import app
from benchfleet.upkeep.home_database import note_served
from benchfleet_contract.errors import InputError
from tests.support.bench import MODEL_SHA256, Bench


@pytest.fixture
def command(monkeypatch):
    monkeypatch.setattr("benchfleet.cli.upkeep.raise_on_signals", lambda: None)

    def run(*arguments, home, database_url=None):
        settings = {"BENCHFLEET_HOME": str(home), "BENCHFLEET_DATABASE_URL": database_url}
        return CliRunner().invoke(app, list(map(str, arguments)), env=settings, catch_exceptions=False).output

    return run


@pytest.fixture
def served(tmp_path):
    """A home with one old artifact, served with a database elsewhere, and a stray database of its own."""
    home, url = tmp_path / "the home", f"sqlite:///{tmp_path}/elsewhere.db"
    with Bench(None, home), Bench(url, home) as bench:
        note_served(home, bench.coordinator.database.address, bench.coordinator.blobs)
    os.utime(home / "blobs" / MODEL_SHA256, (0, 0))
    return home, url


def test_half_the_settings_collect_nothing_and_spare_the_last_backup(served, command, tmp_path):
    (home, url), file = served, tmp_path / "lab.zip"
    assert "1 artifact" in command("backup", file, home=home, database_url=url)
    good = file.read_bytes()
    for arguments in (["gc"], ["backup", file]):
        with pytest.raises(InputError, match=r"last served with .*elsewhere.db, not with its own"):
            command(*arguments, home=home)
    with pytest.raises(InputError, match="no coordinator's home"):
        command("backup", file, home=tmp_path / "typo", database_url=url)
    assert file.read_bytes() == good
    assert "1 artifact" in command("gc", home=home, database_url=url)


def test_serving_another_database_gives_the_artifacts_a_new_lease(served, command):
    home, _ = served
    bench = Bench(None, home)
    note_served(home, bench.coordinator.database.address, bench.coordinator.blobs)
    bench.coordinator.database.close()
    assert command("gc", home=home) == "Collected nothing.\n"
