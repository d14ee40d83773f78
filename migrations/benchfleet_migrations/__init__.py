"""Alembic migrations of the benchfleet database."""
