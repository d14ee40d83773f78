"""Why results are suspect, and what to do about it."""

from collections.abc import Iterator, Sequence

from benchfleet.cli.columns import telling_params
from benchfleet.cli.output import cell_text
from benchfleet_contract.analysis.verdict import SUSPECT_CODES
from benchfleet_contract.results import Result

_MOST_EXPLAINED = 10


def explain_suspects(results: Sequence[Result]) -> Iterator[str]:
    suspects = [result for result in results if result.validity == "suspect"]
    for result in suspects[:_MOST_EXPLAINED]:
        title = " ".join(filter(None, map(cell_text, (result.name, telling_params(result), result.backend))))
        tries = f", after {result.environment['try']} tries" if "try" in result.environment else ""
        yield f"Suspect: {title} on {cell_text(result.device)}{tries}"
        for caveat in result.caveats:
            if caveat.code in SUSPECT_CODES:
                yield f"  {caveat.code}: {caveat.message}"
    if more := len(suspects[_MOST_EXPLAINED:]):
        yield f"Suspect: {more} more. Their reasons are in `caveats`, with --format json."
