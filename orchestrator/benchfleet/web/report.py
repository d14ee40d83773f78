"""A sweep as one HTML file, with its styles and scripts inside."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import chain, islice

from markupsafe import Markup

from benchfleet.analysis.levels import charted, rates_of
from benchfleet.analysis.networks import entrant
from benchfleet.analysis.picks import scores_of
from benchfleet.analysis.work import is_model, work_key
from benchfleet.client import Client
from benchfleet.spool import Spool
from benchfleet.web.charts import case_title, plotly_script, scaling_curves
from benchfleet.web.choices import MOST_CHOICES, Choice, choices
from benchfleet.web.rendering import environment
from benchfleet.web.result_charts import charts_of
from benchfleet.web.speed_table import SpeedTable, speed_tables
from benchfleet_contract.metrics import leading
from benchfleet_contract.results import SAMPLE_FIELDS, Result
from benchfleet_contract.sweeps import Sweep

MOST_CHARTED = 24
MOST_AT_ONCE = 2000
_MOST_JOBS = 200


def report_parts(client: Client, sweep: Sweep, metric: str | None = None) -> Iterator[str]:
    """The file's text, piece by piece. However large the sweep, few of its results are in memory."""
    results = _Results(client.results.stream(sweep=sweep.id, excluded=True))
    if metric:
        charted(list(results.by_metrics.values()), metric)  # refuses a wrong name
    curved = results.for_curves()
    curves = scaling_curves(curved, _if_there(metric, curved))
    sampled = [
        (result.model_copy(update=dict.fromkeys(SAMPLE_FIELDS)), charts_of(result))
        for result in client.results.stream(sweep=sweep.id, samples=True, limit=MOST_CHARTED)
        if result.samples_ms
    ]
    picked = results.choices(metric)
    is_charted = curves or sampled or picked[0]
    scripts = [plotly_script().read_text(encoding="utf-8"), _static("charts.js")] if is_charted else []
    scripts.append(_static("tables.js"))
    return environment.get_template("report.html").generate(
        sweep=sweep,
        total=results.kept,
        with_caveats=map(results.spool.__getitem__, results.with_caveats),
        tables=results.tables(metric),
        is_split=len(results.spool) > MOST_AT_ONCE,
        most=MOST_AT_ONCE,
        curved=len(curved),
        choices=picked,
        curves=curves,
        sampled=sampled,
        rates_of=rates_of,
        title_of=case_title,
        jobs={
            state: client.jobs(sweep=sweep.id, state=state, limit=_MOST_JOBS)
            for state in ("failed", "skipped", "cancelled")
            if sweep.counts[state]
        },
        styles=Markup(_static("style.css") + _static("charts.css")),
        # These can stand only in a script's strings and patterns, and HTML would read them as markup.
        scripts=[Markup(re.sub(r"(?i)<(?=/script|!--)", r"\\x3c", script)) for script in scripts],
    )


class _Results:
    """A sweep's results on disk, and which of them must be read together."""

    def __init__(self, results: Iterable[Result]) -> None:
        self.spool = Spool[Result]()
        self.kept = 0
        self.with_caveats: list[int] = []
        self.by_metrics: dict[Hashable, Result] = {}
        self._has_choices = False
        self._works: dict[int, list[int]] = defaultdict(list)
        self._cases: dict[Hashable, list[int]] = defaultdict(list)
        self._devices: dict[str | None, list[int]] = defaultdict(list)
        entrants: dict[str, set[Hashable]] = defaultdict(set)
        names: dict[int, set[str]] = defaultdict(set)
        for index, each in enumerate(results):
            self.spool.append(each)
            # Language models race under any name. Two works that share a hash only share a table.
            work = 0 if leading(each.metrics) else hash(work_key(each))
            self._works[work].append(index)
            if is_model(each) and work:
                entrants[each.name].add(entrant(each))
                names[work].add(each.name)
            if not each.excluded:
                self._note(index, each)
        # The formats of a network do one piece of work.
        for work, own in names.items():
            if raced := [name for name in own if len(entrants[name]) > 1]:
                self._works[hash(min(raced))] += self._works.pop(work)

    def _note(self, index: int, result: Result) -> None:
        self.kept += 1
        self.with_caveats += [index] * bool(result.caveats)
        self.by_metrics.setdefault(tuple(result.metrics), result)
        self._has_choices |= bool(result.gate or scores_of(result))
        self._cases[result.name, result.runtime, result.backend, result.device].append(index)
        self._devices[result.device].append(index)

    def tables(self, metric: str | None) -> Iterator[tuple[SpeedTable, int]]:
        """Each with how many results it leaves out, since a piece of work is never split."""
        for batch in _batches(sorted(self._works.values(), key=min)):
            shown, rest = self._read(batch[:MOST_AT_ONCE]), map(self.spool.__getitem__, batch[MOST_AT_ONCE:])
            for table in speed_tables(shown, rest, _if_there(metric, shown)):
                yield table, len(batch) - len(shown)

    def for_curves(self) -> list[Result]:
        return self._read(sorted(islice(chain.from_iterable(self._cases.values()), MOST_AT_ONCE)))

    def choices(self, metric: str | None) -> tuple[list[Choice], int]:
        """A pick is among one device's results."""
        first: list[Choice] = []
        total = 0
        for batch in _batches(self._devices.values() if self._has_choices else ()):
            found, more = choices(self._read(batch), metric)
            first = sorted(first + found, key=lambda each: each.pick.result is not None)[:MOST_CHOICES]
            total += len(found) + more
        return first, total - len(first)

    def _read(self, places: Iterable[int]) -> list[Result]:
        return [self.spool[each] for each in places]


def _batches(groups: Iterable[list[int]]) -> Iterator[list[int]]:
    """Of whole groups, each in the sweep's order."""
    batch: list[int] = []
    for group in groups:
        if batch and len(batch) + len(group) > MOST_AT_ONCE:
            yield sorted(batch)
            batch = []
        batch += group
    if batch:
        yield sorted(batch)


def _if_there(metric: str | None, results: Sequence[Result]) -> str | None:
    return (
        metric
        if metric and any(each.value(metric) is not None for each in results if not each.excluded)
        else None
    )


def _static(name: str) -> str:
    return (files("benchfleet.web") / "static" / name).read_text(encoding="utf-8")
