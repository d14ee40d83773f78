"""Alembic migrations of the benchfleet database. A released one is never edited."""

from pathlib import Path

from sqlalchemy import Connection

_FOLDER = Path(__file__).parent


def revisions() -> list[str]:
    """Oldest first. Read from file names, because importing Alembic would slow every command."""
    return sorted(path.name.partition("_")[0] for path in (_FOLDER / "versions").glob("r[0-9]*.py"))


def upgrade(connection: Connection, revision: str = "head") -> None:
    """Migrate within the caller's transaction, so a failure changes nothing."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    command.upgrade(config, revision)
