"""A sweep against its budgets, and its best cases."""

from collections.abc import Iterator
from itertools import groupby

from benchfleet.analysis import budgets, picks
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.placement.selectors import selected_ids
from benchfleet.coordinator.results.large_reads import in_turn, size_of_sweep
from benchfleet.coordinator.results.reports import job_of
from benchfleet.notation.written import suggestion
from benchfleet.spool import Spool
from benchfleet.store import jobs, metrics, result_queries, sweeps
from benchfleet.store.series_queries import is_named
from benchfleet_contract.budgets import Breach, Pick, PickQuery, listed_budgets
from benchfleet_contract.errors import InputError
from benchfleet_contract.metrics import KnownMetric
from benchfleet_contract.results import ResultQuery
from benchfleet_contract.sweeps import Job


def list_breaches(coordinator: Coordinator, sweep_uid: str) -> Spool[Breach]:
    """The sure ones come first."""
    with in_turn(coordinator, size_of_sweep(sweep_uid)) as tx:
        sweep = sweeps.get(tx, sweep_uid)

        def budgeted() -> Iterator[Job]:
            return map(job_of, jobs.with_budgets(tx, sweep.id))

        results = result_queries.of_sweep(tx, ResultQuery(sweep=sweep_uid))
        found = Spool(budgets.breaches(results, budgeted) if any(budgeted()) else ())
        return Spool(each for gate in ("fail", "unsure") for each in found if each.gate == gate)


def pick(coordinator: Coordinator, sweep_uid: str, query: PickQuery) -> Spool[Pick]:
    across = [name.strip() for names in query.across for name in names.split(",")]
    with in_turn(coordinator, size_of_sweep(sweep_uid)) as tx:
        sweep = sweeps.get(tx, sweep_uid)
        asked = [metrics.known_budget(tx, text) for text in listed_budgets(query.budget)]
        metric = (
            KnownMetric(name=query.metric, **dict(metrics.get(tx, query.metric))) if query.metric else None
        )
        device_ids = selected_ids(tx, query.device, coordinator.now())
        given = {
            (row.device, row.state): None
            for row in jobs.places(tx, sweep.id)
            if (query.name is None or is_named(row.name, query.name))
            and (device_ids is None or row.device_id in device_ids)
        }
        wanted = ResultQuery(sweep=sweep_uid, name=query.name)
        matches = result_queries.of_sweep(tx, wanted, device_ids, by_device=True)
        params, entered = set[str](), set[str | None]()

        def every() -> Iterator[Pick]:
            for device, own in groupby(matches, lambda each: each.device):
                results = list(own)
                params.update(*(each.params for each in results))
                for contest in picks.contests(results, asked, metric, across):
                    entered.add(device)
                    yield contest.pick
            yield from picks.unpicked(entered, given)

        waiting = {device for device, state in given if state in ("queued", "running")}
        found = Spool(_provisional(each) if waiting & {each.device, None} else each for each in every())
    if unknown := [name for name in across if name not in params]:
        hint = suggestion(unknown[0], sorted(params))
        raise InputError(f"These results have no param {unknown[0]!r}. {hint}")
    if not given:
        raise InputError(f"No job of sweep {sweep_uid} has that name and device.")
    nothing = Pick(device=None, gate="unsure", summary="Nothing can be picked: no job has run.")
    return found or Spool([nothing])


def _provisional(found: Pick) -> Pick:
    summary = f"{found.summary} Some jobs have not ended, so this may change."
    return found.model_copy(update={"gate": "unsure", "summary": summary})
