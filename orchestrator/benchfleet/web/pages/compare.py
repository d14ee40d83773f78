"""Two sweeps, labels, devices or backends side by side, or one side's variants ranked."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from math import inf, log
from operator import itemgetter
from typing import Annotated, Any, Literal, TypeVar

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict

from benchfleet.analysis.grouping import shared_params
from benchfleet.analysis.levels import STATISTICS
from benchfleet.api.dependencies import LARGE_READ, Lab
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.results import comparisons, reports
from benchfleet.coordinator.results.finding import Finder, folded
from benchfleet.spool import Spool
from benchfleet.store.paging import PageRequest
from benchfleet.web.access import Viewer
from benchfleet.web.exports import export
from benchfleet.web.listings import addresses, history_address
from benchfleet.web.pages.suggestions import Find
from benchfleet.web.rendering import page
from benchfleet_contract.comparisons import (
    Change,
    CompareQuery,
    Comparison,
    RankQuery,
    Standing,
    legend,
    shared_unit,
)
from benchfleet_contract.errors import InputError

T = TypeVar("T")

MOST_CASES = 1000
_SUGGESTED_SWEEPS = 20
_VERDICTS = ("failed", "slower", "worse", "unfinished", "incomparable", "unsure", "same", "better", "faster")

router = APIRouter()


def _loss(row: Change, base: float | None = 1) -> float | None:
    """Above zero for a change for the worse, whichever way its metric is better."""
    if row.difference is not None:
        rise = row.difference / (abs(base or 0) or 1)
    elif row.ratio is not None:
        rise = log(row.ratio) if row.ratio > 0 else -inf
    else:
        return None
    return rise if row.better == "lower" else -rise


_ORDERS: dict[str, Callable[[Comparison], Any]] = {
    "case": lambda row: (row.name or "").casefold(),
    "device": lambda row: row.device,
    "base": lambda row: row.base_value,
    "head": lambda row: row.head_value,
    "change": lambda row: _loss(row, row.base_value),
    "verdict": lambda row: -_VERDICTS.index(row.verdict) if row.verdict in _VERDICTS else None,
}


class View(BaseModel):
    """As a form sends it: a blank field is no filter."""

    model_config = ConfigDict(str_strip_whitespace=True)

    base: str = ""
    head: str = ""
    by: str = ""
    name: str = ""
    device: str = ""
    metric: str = ""
    find: str = ""
    """Words that a row must all have."""
    verdict: str = ""
    sort: str = ""
    """A key of `_ORDERS`, after a minus for the greatest first."""
    format: Literal["html", "csv"] = "html"

    def has_words(self, row: Comparison | Standing) -> bool:
        pairs = row.params | (row.variant if isinstance(row, Standing) else {})
        parts = (row.name, row.device, row.runtime, row.backend, row.metric, row.project, row.branch)
        text = " ".join([*filter(None, parts), *(f"{key}={value}" for key, value in pairs.items())])
        return all(word in folded(text) for word in folded(self.find).split())

    def arranged(self, rows: Spool[Comparison]) -> Iterator[Comparison]:
        """A row that lacks what is sorted by comes last, in either direction."""
        key: Callable[[Comparison], Any] = _ORDERS.get(self.sort.removeprefix("-"), lambda _: None)
        kept = [
            (key(row), place)
            for place, row in enumerate(rows)
            if self.verdict in ("", row.verdict) and self.has_words(row)
        ]
        known = [each for each in kept if each[0] is not None]
        known.sort(key=itemgetter(0), reverse=self.sort.startswith("-"))
        return (rows[place] for _, place in known + [each for each in kept if each[0] is None])


class _Table(list[T]):
    """As much as a page shows, and how much there is."""

    total = _rows = 0

    def offer(self, item: T, rows: int = 1) -> None:
        self.total += 1
        if self._rows < MOST_CASES:
            self._rows += rows
            self.append(item)


@router.get("/compare", dependencies=LARGE_READ)
def compare(request: Request, lab: Lab, _: Viewer, find: Find, view: Annotated[View, Query()]) -> Response:
    rows, standings = Spool[Comparison](), Spool[Standing]()
    problem = None
    try:
        rows, standings = _answer(lab, view, find)
    except InputError as error:
        if view.format == "csv":
            raise
        problem = str(error)
    if view.format == "csv" and standings:
        ranked = (standings[place] for race in _races(standings, view) for place in race)
        return export("ranking", Standing, Spool(ranked, held=0))
    if view.format == "csv":
        return export("comparison", Comparison, Spool(view.arranged(rows), held=0))
    paired, unpaired, races = _Table[Comparison](), _Table[Comparison](), _Table[list[int]]()
    for row in view.arranged(rows):
        (unpaired if row.verdict.endswith("only") else paired).offer(row)
    for race in _races(standings, view):
        races.offer(race, len(race))
    shown_races = [[standings[place] for place in race[:MOST_CASES]] for race in races]
    kinds = _one_of_each_kind(rows)

    def changed(**fields: str) -> str:
        return f"?{request.url.include_query_params(**fields).query}"

    return page(
        request,
        "compare.html",
        status_code=400 if problem else 200,
        form=view,
        problem=problem,
        is_answered=bool(rows or standings),
        paired=paired,
        unpaired=unpaired,
        races=shown_races,
        shared=shared_params([each.case for race in shown_races for each in race]),
        race_places=races,
        unit=shared_unit(kinds),
        legend=kinds and legend(kinds),
        metrics=reports.list_metrics(lab),
        most=MOST_CASES,
        verdicts=Counter(row.verdict for row in rows if view.has_words(row)),
        recent=reports.list_sweeps(lab, PageRequest(_SUGGESTED_SWEEPS)).items,
        links=addresses(request),
        changed=changed,
        history=_history,
    )


def _answer(lab: Coordinator, view: View, find: Finder) -> tuple[Spool[Comparison], Spool[Standing]]:
    common: dict[str, Any] = {"name": find.name(view.name), "device": find.devices(view.device)}
    metric = {"metric": view.metric or None}  # Not validated: a name that can't be one is just unknown.
    if view.by and view.base and view.head:
        raise InputError("Give either two sides, or one side and what to rank it by.")
    if view.by and (side := view.base or view.head):
        return Spool(), comparisons.rank(
            lab, RankQuery(of=find.side(side), by=[view.by], **common).model_copy(update=metric)
        )
    if view.base and view.head:
        query = CompareQuery(base=find.side(view.base), head=find.side(view.head), **common)
        return comparisons.compare(lab, query.model_copy(update=metric)), Spool()
    return Spool(), Spool()


def _one_of_each_kind(rows: Iterable[Comparison]) -> list[Comparison]:
    """All that a legend needs."""
    kinds = {
        (row.metric, row.unit, row.better, row.ratio is None, row.difference is None): row for row in rows
    }
    return list(kinds.values())


def _races(standings: Iterable[Standing], view: View) -> list[list[int]]:
    """The places of each case's variants, best first."""
    cases: dict[str, list[tuple[float, int]]] = defaultdict(list)
    wanted = set()
    for place, each in enumerate(standings):
        case = repr((each.metric, sorted(each.case.items())))
        cases[case].append((inf if (loss := _loss(each)) is None else loss, place))
        wanted |= {case} if view.has_words(each) else set()
    return [[place for _, place in sorted(own)] for case, own in cases.items() if case in wanted]


def _history(row: Comparison | Standing) -> str:
    """Of both sides."""
    differs = row.differs if isinstance(row, Comparison) else {}
    branch, metric = None if "branch" in differs else row.branch, row.metric
    return history_address(row, branch, None if metric in STATISTICS else metric, differs.keys() - {"name"})
