"""The revision of the schema that a database is at."""

from sqlalchemy import Column, Connection, MetaData, String, Table, inspect

import benchfleet_migrations
from benchfleet.store.tables import metadata

VERSION = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def revision_of(tx: Connection) -> str | None:
    return tx.scalar(VERSION.select()) if inspect(tx).has_table(VERSION.name) else None


def create_newest(tx: Connection) -> None:
    """Half a second quicker than Alembic, and a test proves that the schema is the same."""
    metadata.create_all(tx)
    VERSION.create(tx)
    tx.execute(VERSION.insert(), {"version_num": benchfleet_migrations.revisions()[-1]})
