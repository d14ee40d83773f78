"""The filters that the client's queries on results share."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, TypedDict

from benchfleet.notation.moments import When, parse_since, parse_until
from benchfleet_contract.base import Scalar


class ResultFilters(TypedDict, total=False):
    name: str | None
    """A glob."""
    project: str | None
    device: str | Sequence[str]
    """Selectors; one must match."""
    runtime: str | None
    runtime_version: str | None
    backend: str | None
    params: Mapping[str, Scalar] | None
    labels: Mapping[str, str] | None
    since: When | None
    until: When | None
    metric: str | None
    sweep: str | None
    import_id: str | None
    latest: bool
    excluded: bool
    every_try: bool
    samples: bool
    profile: bool


def as_query(filters: ResultFilters) -> dict[str, Any]:
    # The coordinator would ignore a misspelt filter, and answer with everything.
    if unknown := filters.keys() - ResultFilters.__optional_keys__:
        raise TypeError(f"{min(unknown)!r} is not a filter on results")
    query: dict[str, Any] = {key: value for key, value in filters.items() if value is not None}
    for plural in ("params", "labels"):
        query[plural[:-1]] = [f"{key}={value}" for key, value in query.pop(plural, {}).items()]
    return query | period(query.get("since"), query.get("until"))


def period(since: When | None, until: When | None = None) -> dict[str, str]:
    now, bounds = datetime.now(UTC), (("since", parse_since, since), ("until", parse_until, until))
    return {key: parse(given, now).isoformat() for key, parse, given in bounds if given is not None}
