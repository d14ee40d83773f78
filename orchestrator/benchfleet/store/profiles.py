"""Results' profiles, which are kept apart so that listings don't read them."""

from collections.abc import Collection

from sqlalchemy import select

from benchfleet.store.database import Transaction
from benchfleet.store.series_queries import among
from benchfleet.store.tables import result_profiles
from benchfleet_contract.profiles import OperatorTime


def of_results(tx: Transaction, row_ids: Collection[int]) -> dict[int, list[OperatorTime]]:
    """By row id, for those that have one."""
    stored = tx.execute(select(result_profiles).where(among(tx, result_profiles.c.result_id, row_ids)))
    return {row.result_id: list(map(OperatorTime.model_validate, row.operators)) for row in stored}
