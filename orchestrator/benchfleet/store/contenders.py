"""The results of a large sweep that could be the best of their work, found without reading each one whole."""

from bisect import insort
from collections.abc import Hashable, Sequence
from functools import lru_cache

from sqlalchemy import Text, cast, func, select, tuple_

from benchfleet.analysis.changes import ENVIRONMENT_KEYS
from benchfleet.analysis.grouping import grouped
from benchfleet.analysis.levels import STATISTICS
from benchfleet.analysis.networks import entrant
from benchfleet.analysis.work import tunes, work_params
from benchfleet.store import metrics
from benchfleet.store.columns import read_json
from benchfleet.store.database import Transaction
from benchfleet.store.series_queries import among
from benchfleet.store.tables import results, series
from benchfleet_contract.base import Scalar
from benchfleet_contract.cases import METHOD
from benchfleet_contract.metrics import KnownMetric
from benchfleet_contract.results import Result, ResultQuery

_PLACES = 2
"""The winner, and the one that it leads."""
_REMEMBERED = 1000
_OF_WORK = sorted({*ENVIRONMENT_KEYS, "inputs_sha256", "requests"} - {"os", "driver"})


def after(
    tx: Transaction, query: ResultQuery, cursor: int, shown: Sequence[Result], ranked: Sequence[KnownMetric]
) -> list[int]:
    """In job order, past the result `cursor`: the best of those that may do the same work as one `shown`."""
    order = (results.c.job_number, results.c.id)
    last = tx.execute(select(*order).where(results.c.id == cursor)).first()
    if last is None:
        return []
    merits = [
        func.coalesce(*(func.nullif(results.c[name], 0) for name in STATISTICS)),
        *(metrics.value(tx, each.name) * (1 if each.better == "lower" else -1) for each in ranked),
    ]
    names, ignored = {each.name for each in shown}, {*METHOD, *_spelt_apart(shown)}
    # A model is the same work under any name.
    related = among(tx, series.c.name, names) | among(
        tx, results.c.model_sha256, {each.model_sha256 for each in shown}
    )
    texts = (cast(each, Text) for each in (series.c.params, *results.c["environment", "caveats"]))
    case = [*series.c["name", "runtime"], *results.c["source", "model_sha256", "validity"]]
    later = select(results.c.id, *texts, *case, *merits).join_from(results, series)
    later = later.where(
        results.c.sweep == query.sweep, tuple_(*order) > tuple(last), results.c.final, ~results.c.excluded
    ).where(related, *([] if query.every_try else [results.c.purpose == "user"]))

    def in_short(params: dict[str, Scalar]) -> str:
        return repr(sorted(item for item in params.items() if item[0] not in ignored))

    wanted = {in_short(work_params(each)) for each in shown}

    @lru_cache(_REMEMBERED)
    def asked(runtime: str | None, source: str, params: str) -> str | None:
        own = {key: value for key, value in read_json(params).items() if not tunes(runtime, source, key)}
        return repr(own) if in_short(own) in wanted else None

    ran, codes = lru_cache(_REMEMBERED)(_ran), lru_cache(_REMEMBERED)(_codes)
    best: dict[Hashable, list[list[tuple[float, int, int]]]] = {}
    rows = tx.execute(later.order_by(*order).execution_options(yield_per=_REMEMBERED))
    for place, row in enumerate(rows):
        row_id, params, environment, caveats, name, runtime, source, model, validity, *own_merits = row
        if work := asked(runtime, source, params):
            known_as = name if name in names else None
            key = (known_as, runtime, source, model, validity, work, ran(environment), codes(caveats))
            for leaders, merit in zip(best.setdefault(key, [[] for _ in merits]), own_merits, strict=True):
                if merit is not None:
                    insort(leaders, (merit, place, row_id))
                    del leaders[_PLACES:]
    found = {each[1:] for own in best.values() for leaders in own for each in leaders}
    return [row_id for _, row_id in sorted(found)]


def _spelt_apart(shown: Sequence[Result]) -> set[str]:
    """The params that only some formats of a network have."""
    found: set[str] = set()
    for own in grouped(shown, lambda each: each.name).values():
        if len(set(map(entrant, own))) > 1:
            keys = [set(work_params(each)) for each in own]
            found |= set.union(*keys) - set.intersection(*keys)
    return found


def _ran(environment: str) -> str:
    return repr([*map(read_json(environment).get, _OF_WORK)])


def _codes(caveats: str) -> frozenset[str]:
    return frozenset(each["code"] for each in read_json(caveats))
