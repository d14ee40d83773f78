"""The fleet and each device: state, use, health checks and recent faults."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Form, Query, Request, Response

from benchfleet.api.dependencies import Lab, Paging
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.devices import fleet, retiring, usage
from benchfleet.coordinator.health.checks import list_checks
from benchfleet.coordinator.placement.selectors import matching
from benchfleet.store.paging import PageRequest
from benchfleet.web.access import Admin, Viewer
from benchfleet.web.charts import Figure, Trace, axis, figure, text
from benchfleet.web.exports import Every, export
from benchfleet.web.listings import Format, addresses, see
from benchfleet.web.pages.suggestions import Find
from benchfleet.web.rendering import page
from benchfleet_contract.base import Name, Text
from benchfleet_contract.devices import (
    MAX_USAGE_DAYS,
    USAGE_DAYS,
    Device,
    DeviceChange,
    DeviceDay,
    HealthCheck,
    Replacement,
    Retirement,
)

router = APIRouter()
_MOST_FAULTS = 100
_MOST_CHECKS = 50
_DAY_MS = 86_400_000
_FAULT_PERIOD = timedelta(days=USAGE_DAYS)


@router.get("/devices")
def list_devices(
    request: Request,
    lab: Lab,
    _: Viewer,
    find: Find,
    paging: Paging,
    device: str = "",
    sort: Literal["name", "failed", "suspect", "busy"] = "name",
    format: str = "",
    checks_of: Name | None = None,
    rows: Literal["devices", "checks"] = "devices",
) -> Response:
    if format == "csv" and rows == "checks":
        return export("health-checks", HealthCheck, Every(partial(list_checks, lab, checks_of)))
    selectors = find.devices(device)
    if format == "csv":
        return export("devices", Device, fleet.list_devices(lab, selectors, USAGE_DAYS))
    every = fleet.whole_fleet(lab)
    found = matching(selectors, every) if selectors else every
    in_use = [each for each in found if not each.retired_at]
    first = paging.cursor or 0
    shown = slice(first, first + paging.limit)
    used = usage.totals(lab, in_use[shown] if sort == "name" else in_use, USAGE_DAYS)
    if sort != "name":
        in_use.sort(key=lambda each: -(getattr(used[each.id], f"{sort}_pct") or 0))
    return page(
        request,
        "devices.html",
        devices=[fleet.public(each, used[each.id]) for each in in_use[shown]],
        total=len(in_use),
        days=USAGE_DAYS,
        sort=sort,
        retired=[fleet.public(each) for each in found if each.retired_at],
        every=every,
        links=addresses(request, shown.stop if in_use[shown.stop :] else None),
        **_troubles(lab, checks_of),
    )


@router.get("/devices/{name}")
def show_device(
    request: Request,
    lab: Lab,
    _: Viewer,
    name: Name,
    days: Annotated[int, Query(ge=1, le=MAX_USAGE_DAYS)] = 30,
    shown_as: Format = "html",
) -> Response:
    device = fleet.one_device(lab, name)
    used, by_day = usage.of_one(lab, device, days)
    if shown_as == "csv":
        return export(f"usage-{name}", DeviceDay, by_day)
    return page(
        request,
        "device.html",
        device=fleet.public(device, used),
        days=days,
        by_day=by_day,
        charts=_charts(by_day),
        links=addresses(request),
        **_troubles(lab, name),
    )


def _troubles(lab: Coordinator, name: str | None) -> dict[str, Any]:
    """For templates/device_parts.html."""
    return {
        "checks": list_checks(lab, name, PageRequest(_MOST_CHECKS)),
        "checks_of": name,
        "checks_run": lab.check_interval is not None,
        "faults": fleet.recent_faults(lab, _FAULT_PERIOD, _MOST_FAULTS, name),
        "most_faults": _MOST_FAULTS,
    }


def _charts(by_day: Sequence[DeviceDay]) -> list[tuple[str, Figure]]:
    def bars(name: str, role: str, values: Sequence[float]) -> Trace:
        notes = [text(each.day, f"{name}: {value:,.6g}") for each, value in zip(by_day, values, strict=True)]
        days = [each.day.isoformat() for each in by_day]
        return {"type": "bar", "name": name, "meta": role, "x": days, "y": values, "hovertext": notes}

    runs = [
        bars("clean", "main", [each.runs - each.failed - each.suspect for each in by_day]),
        bars("suspect", "suspect", [each.suspect for each in by_day])
        | {"marker": {"pattern": {"shape": "/"}}},
        bars("failed", "alert", [each.failed for each in by_day]),
    ]
    busy = [bars("% busy", "main", [each.busy_pct or 0 for each in by_day])]
    few_days = {"dtick": _DAY_MS} if len(by_day) < USAGE_DAYS else {}
    x_axis = axis("day (UTC)", type="date", tickformat="%b %-d", **few_days)
    return [
        ("Use each day", figure(busy, x_axis, axis("% of the day busy", rangemode="nonnegative"))),
        (
            "Runs each day",
            figure(runs, x_axis, axis("runs", rangemode="nonnegative"), barmode="stack", showlegend=True),
        ),
    ]


@router.post("/devices")
def drain_or_resume(
    request: Request,
    lab: Lab,
    caller: Admin,
    name: Annotated[str, Form()],
    drained: Annotated[bool, Form()],
    back: Annotated[Literal["list", "device"], Form()] = "list",
) -> Response:
    """The address carries the page's own, so that it leads back to the same view."""
    changed = fleet.change_device(lab, caller, name, DeviceChange(drained=drained))
    path = f"/devices/{quote(changed.name, safe='')}" if back == "device" else "/devices"
    return see(f"{path}?{request.url.query}" if request.url.query else path)


@router.post("/devices/retire")
def retire_or_replace(
    lab: Lab,
    caller: Admin,
    name: Annotated[Name, Form()],
    new: Annotated[Name | None, Form()] = None,
    reason: Annotated[Text | None, Form()] = None,
) -> Response:
    if new:
        retiring.replace(lab, caller, name, Replacement(new=new, reason=reason))
    else:
        retiring.retire(lab, caller, name, Retirement(reason=reason))
    return see("/devices")
