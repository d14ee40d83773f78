"""What each row of a printed table is: a case with its params, or a summary of other rows.

An import can ask what a column is. A nightly run can't, and must decide alike whatever else was printed.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from benchfleet.importers.plain_csv import columns
from benchfleet_contract.base import Scalar
from benchfleet_contract.transfer import Entry

_SETTING = re.compile(
    r"^[mnk]$|(?:^|_)(?:threads|batch|shape|precision|beams?|bits|layers|heads|channels|stride"
    r"|workers|streams|concurrency|sparsity|density|scale|alpha|threshold|dropout|top_[kp]|len|length|dims?)$"
    r"|^(?!model|file|binary|sample_|peak|mem|heap|rss|compressed)"
    r".*(?:size|resolution|payload|height|depth|(?<!band)width)"
)
_OUTCOME = re.compile(
    r"^(?:label|metric)_|(?:^|_)(?:host|hostname|pid|uuid|checksum|result|verdict|ok|passed|errors?|[wc]er|rmse"
    r"|[kmgt]?fl?ops|[kmg]bps|bandwidth|speedup|cycles|peak|mem|time)(?:_|$)"
)
_AMOUNT = re.compile(r"[-+]?(?:[.,]?\d[\d.,]*(?:e[-+]?\d+)?\s*[a-z/%°]*|inf|nan)", re.IGNORECASE)
_FRACTION = re.compile(r"[.,]\d")
_BLANK = re.compile(r"[-\u2013\u2014*]*|n/?a|nan|null", re.IGNORECASE)
_TOTAL = re.compile(r"(?:(?:grand|sub) ?)?totals?(?: time)?|summary|overall(?: \w+)?|geo(?:metric)? ?mean")
_MEAN = re.compile(r"(?:(?:weighted|harmonic|arithmetic) )?(?:mean|average|avg)|all")
_STATISTIC = re.compile(r"sum|median|min|max|std ?(?:dev)?|stdev")
_DECORATION = re.compile(r"\(.*\)|[\W_]")
_NOT_KEYS = set(Entry.model_fields) - {"name", "device", "runtime", "backend", "params"}
_ROUNDING = 0.005


@dataclass(frozen=True)
class PrintedRows:
    fields: Sequence[str]
    figures: Collection[str]
    cells: Mapping[int, Mapping[str, str]]
    """By line, and then by field."""

    def params(self, line: int) -> dict[str, Scalar]:
        """The cells that tell its case. They follow from the header and this row alone."""
        own = self.cells[line].items()
        return {field: columns.setting(cell) for field, cell in own if self._is_param(field, cell)}

    @cached_property
    def occurrences(self) -> dict[int, int]:
        """Rows that nothing tells apart go by their order, in which unreadable ones keep their place."""
        seen, found = Counter[str](), {}
        for line in self.cells:
            seen[case := repr(self.params(line))] += 1
            found[line] = seen[case]
        return found

    def summaries(self, first: str) -> set[int]:
        """Their lines. `first` names a row: it is `name` if that was printed, or else the first column."""
        words = {line: _word(row.get(first, "")) for line, row in self.cells.items()}
        totals = {
            line
            for line, word in words.items()
            if any(map(_TOTAL.fullmatch, [word, *(_word(str(each)) for each in self.params(line).values())]))
        }
        doubtful = {
            line for line, word in words.items() if _MEAN.fullmatch(word) or _STATISTIC.fullmatch(word)
        }
        if not (cases := [line for line in words if line not in totals and line not in doubtful]):
            return totals if doubtful else set()
        keys = {
            line: {k: v for k, v in self.params(line).items() if k not in ("name", first)} for line in words
        }
        shared = set.intersection(*(set(keys[line]) for line in cases))
        found, named = set(totals), Counter(words.values())
        # Mean and sum are operators too, whose rows are filled in as the others are.
        for line in sorted(doubtful):
            is_case = keys[line] and (
                named[words[line]] > 1 or any(keys[line] == keys[each] for each in cases)
            )
            is_below = line > cases[-1] and not is_case
            follows = any(cases[-1] < each < line for each in found)
            if shared - {key for key, value in keys[line].items() if value != "all"} or (
                is_below and (follows or _MEAN.fullmatch(words[line]) or self._adds_up(line, cases))
            ):
                found.add(line)
        return found

    def _adds_up(self, line: int, cases: Sequence[int]) -> bool:
        figure = next(field for field in self.fields if field in self.figures)
        try:
            total, *parts = (
                float(self.cells[each].get(figure, "").replace(",", ".")) for each in (line, *cases)
            )
        except ValueError:
            return False
        return len(parts) > 1 and abs(total - sum(parts)) <= _ROUNDING * total

    def _is_param(self, field: str, cell: str) -> bool:
        if field in _NOT_KEYS or field in self.figures or _BLANK.fullmatch(cell):
            return False
        if field in Entry.model_fields or _SETTING.search(field):
            return True
        if columns.names_a_label(field) or _OUTCOME.search(field):
            return False
        if columns.holds_hashes([cell]) or columns.holds_dates(field, [(cell, None)]):
            return False
        # People print what they set before what they measured.
        return not _AMOUNT.fullmatch(cell) or (field in self._leading and not _FRACTION.search(cell))

    @cached_property
    def _leading(self) -> Sequence[str]:
        return self.fields[: next(index for index, field in enumerate(self.fields) if field in self.figures)]


def _word(cell: str) -> str:
    return " ".join(_DECORATION.sub(" ", cell).casefold().split())
