"""What paired comparisons found."""

from sqlalchemy import JSON, Column, ForeignKey, Table

from benchfleet.store.columns import RowId
from benchfleet.store.tables.base import metadata

paired_verdicts = Table(
    "paired_verdicts",
    metadata,
    Column("job_id", RowId, ForeignKey("jobs.id"), primary_key=True, autoincrement=False),
    Column("verdict", JSON, nullable=False),
)
