"""The results of a large sweep that could be the best of their work, found without reading each one whole."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cache
from heapq import nsmallest
from typing import Any

from sqlalchemy import Text, cast, func, select, tuple_

from benchfleet.analysis.changes import ENVIRONMENT_KEYS
from benchfleet.analysis.levels import STATISTICS
from benchfleet.store import metrics
from benchfleet.store.columns import read_json
from benchfleet.store.database import Transaction
from benchfleet.store.tables import results, series
from benchfleet_contract.metrics import KnownMetric

_PLACES = 2
"""The winner, and the one that it leads."""
_OF_WORK = sorted({*ENVIRONMENT_KEYS, "inputs_sha256", "requests"} - {"os", "driver"})


def after(
    tx: Transaction, sweep: str, cursor: int, ranked: Sequence[KnownMetric], *, every_try: bool
) -> list[int]:
    """In job order, past the result `cursor`. Of results that differ only in their device, the best stay."""
    order = (results.c.job_number, results.c.id)
    last = tx.execute(select(*order).where(results.c.id == cursor)).first()
    if last is None:
        return []
    merits = [
        func.coalesce(*(func.nullif(results.c[name], 0) for name in STATISTICS)),
        *(metrics.value(tx, each.name) * (1 if each.better == "lower" else -1) for each in ranked),
    ]
    case = [*series.c["name", "runtime", "backend"], *results.c["source", "model_sha256", "validity"]]
    texts = (cast(each, Text) for each in (series.c.params, *results.c["environment", "caveats"]))
    query = select(results.c.id, *texts, *case, *merits).join_from(results, series)
    query = query.where(
        results.c.sweep == sweep, tuple_(*order) > tuple(last), results.c.final, ~results.c.excluded
    )
    rows = tx.execute(
        query.where(*([] if every_try else [results.c.purpose == "user"])).order_by(*order)
    ).all()

    @cache
    def work(environment: str) -> str:
        return repr([*map(read_json(environment).get, _OF_WORK)])

    @cache
    def codes(caveats: str) -> frozenset[str]:
        return frozenset(each["code"] for each in read_json(caveats))

    alike: dict[Hashable, list[tuple[int, Sequence[Any]]]] = defaultdict(list)
    for place, (_, params, environment, caveats, *rest) in enumerate(rows):
        alike[params, work(environment), codes(caveats), *rest[: len(case)]].append(
            (place, rest[len(case) :])
        )
    places = {
        place
        for own in alike.values()
        for number in range(len(merits))
        for _, place in nsmallest(_PLACES, ((it[number], at) for at, it in own if it[number] is not None))
    }
    return [rows[place][0] for place in sorted(places)]
