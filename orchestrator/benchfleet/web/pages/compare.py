"""Two sweeps, labels, devices or backends side by side, or one side's variants ranked."""

from collections import Counter
from collections.abc import Callable, Sequence
from math import inf, log
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict

from benchfleet.analysis.grouping import grouped
from benchfleet.analysis.levels import STATISTICS
from benchfleet.api.dependencies import Lab
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.results import comparisons, reports
from benchfleet.coordinator.results.finding import Finder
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
        return all(word in text.casefold() for word in self.find.casefold().split())

    def arranged(self, rows: Sequence[Comparison]) -> list[Comparison]:
        """A row that lacks what is sorted by comes last, in either direction."""
        kept = [row for row in rows if self.verdict in ("", row.verdict)]
        if not (key := _ORDERS.get(self.sort.removeprefix("-"))):
            return kept
        known = sorted((r for r in kept if key(r) is not None), key=key, reverse=self.sort.startswith("-"))
        return known + [row for row in kept if key(row) is None]


@router.get("/compare")
def compare(request: Request, lab: Lab, _: Viewer, find: Find, view: Annotated[View, Query()]) -> Response:
    rows: list[Comparison] = []
    standings: list[Standing] = []
    problem = None
    try:
        rows, standings = _answer(lab, view, find)
    except InputError as error:
        if view.format == "csv":
            raise
        problem = str(error)
    found = [*filter(view.has_words, rows)]
    shown = view.arranged(found)
    races = [race for race in _races(standings) if any(map(view.has_words, race))]
    if view.format == "csv" and standings:
        return export("ranking", Standing, [each for race in races for each in race])
    if view.format == "csv":
        return export("comparison", Comparison, shown)

    def changed(**fields: str) -> str:
        return f"?{request.url.include_query_params(**fields).query}"

    return page(
        request,
        "compare.html",
        status_code=400 if problem else 200,
        form=view,
        problem=problem,
        is_answered=bool(rows or standings),
        paired=[row for row in shown if not row.verdict.endswith("only")],
        unpaired=[row for row in shown if row.verdict.endswith("only")],
        races=races,
        unit=shared_unit(rows),
        legend=rows and legend(rows),
        metrics=reports.list_metrics(lab),
        most=MOST_CASES,
        verdicts=Counter(row.verdict for row in found),
        recent=reports.list_sweeps(lab, PageRequest(_SUGGESTED_SWEEPS)).items,
        links=addresses(request),
        changed=changed,
        history=_history,
    )


def _answer(lab: Coordinator, view: View, find: Finder) -> tuple[list[Comparison], list[Standing]]:
    common: dict[str, Any] = {"name": find.name(view.name), "device": find.devices(view.device)}
    metric = {"metric": view.metric or None}  # Not validated: a name that can't be one is just unknown.
    if view.by and view.base and view.head:
        raise InputError("Give either two sides, or one side and what to rank it by.")
    if view.by and (side := view.base or view.head):
        return [], comparisons.rank(lab, RankQuery(of=side, by=[view.by], **common).model_copy(update=metric))
    if view.base and view.head:
        query = CompareQuery(base=view.base, head=view.head, **common)
        return comparisons.compare(lab, query.model_copy(update=metric)), []
    return [], []


def _races(standings: Sequence[Standing]) -> list[list[Standing]]:
    """The variants of each case, best first."""
    cases = grouped(standings, lambda each: (each.metric, repr(sorted(each.case.items()))))
    return [
        sorted(own, key=lambda each: inf if (loss := _loss(each)) is None else loss) for own in cases.values()
    ]


def _history(row: Comparison | Standing) -> str:
    """Of both sides."""
    differs = row.differs if isinstance(row, Comparison) else {}
    branch, metric = None if "branch" in differs else row.branch, row.metric
    return history_address(row, branch, None if metric in STATISTICS else metric, differs.keys() - {"name"})
