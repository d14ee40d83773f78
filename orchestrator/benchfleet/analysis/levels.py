"""The one number that stands for a result."""

from collections.abc import Sequence

from benchfleet_contract.results import Result

STATISTICS = ("median_ms", "mean_ms", "min_ms", "p90_ms", "p99_ms", "max_ms")


def shared_statistic(results: Sequence[Result]) -> str | None:
    """The best statistic that all of them have."""
    return next(
        (name for name in STATISTICS if all(getattr(each, name) is not None for each in results)), None
    )


def commonest_statistic(results: Sequence[Result]) -> str:
    return max(STATISTICS, key=lambda name: sum(getattr(each, name) is not None for each in results))
