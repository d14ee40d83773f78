"""Templates as replies."""

from collections.abc import Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse

from benchfleet.analysis.levels import heading
from benchfleet.analysis.verdicts import reasons_to_suspect
from benchfleet.cells import amount, significant
from benchfleet.web.access import CSRF_FIELD, Visit, visit_of
from benchfleet.web.listings import with_filter

# Imported macros don't see a template's context, but they do see globals.
_visit: ContextVar[Visit] = ContextVar("visit")


def _csrf_field() -> Markup:
    return Markup('<input type="hidden" name="{}" value="{}">').format(CSRF_FIELD, _visit.get().csrf_token)


def _ms(value: float | None) -> str:
    return "" if value is None else significant(value)


def _percent(share: float | None) -> str:
    """Only none at all is 0%, and only all is 100%."""
    if share is None:
        return "\N{EN DASH}"
    return "<1%" if 0 < share < 1 else ">99%" if 99 < share < 100 else f"{share:.0f}%"


def _when(moment: datetime | None) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M}" if moment else ""


def _zoned(moment: datetime, zone: str) -> str:
    """By the clock that a timetable was written for, and in UTC like every other time."""
    local = moment.astimezone(ZoneInfo(zone))
    return (
        f"{local:%Y-%m-%d %H:%M} {zone} ({_when(moment)} UTC)"
        if local.utcoffset()
        else f"{_when(moment)} UTC"
    )


def _pairs(values: Mapping[str, object] | None) -> str:
    return " ".join(f"{key}={value}" for key, value in (values or {}).items())


environment = Environment(
    loader=PackageLoader("benchfleet.web"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
environment.filters.update(ms=_ms, amount=amount, when=_when, zoned=_zoned, pairs=_pairs, heading=heading)
environment.filters.update(percent=_percent, reasons=reasons_to_suspect)
environment.globals.update(csrf_field=_csrf_field, can=lambda role: _visit.get().can(role))
environment.globals.update(with_filter=with_filter)


def page(request: Request, template: str, /, status_code: int = 200, **context: object) -> HTMLResponse:
    _visit.set(visit := visit_of(request))
    html = environment.get_template(template).render({"request": request, "visit": visit, **context})
    return HTMLResponse(html, status_code)
