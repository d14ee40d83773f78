"""Templates as replies."""

from collections.abc import Callable, Iterable, Mapping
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
from benchfleet.coordinator import permissions, services
from benchfleet.web.access import CSRF_FIELD, Visit, visit_of
from benchfleet.web.listings import with_filter
from benchfleet_contract.edits import Selection

# Imported macros don't see a template's context, but they do see globals.
_request: ContextVar[Request] = ContextVar("request")
_RULES = {"sweep": permissions.own_sweep, "schedule": permissions.own_schedule}


def _visit() -> Visit:
    return visit_of(_request.get())


def _csrf_field() -> Markup:
    return Markup('<input type="hidden" name="{}" value="{}">').format(CSRF_FIELD, _visit().csrf_token)


def _is_allowed(rule: Callable[..., object], *subject: object) -> bool:
    visit, lab = _visit(), _request.get().app.state.coordinator
    return bool(
        visit.caller and visit.can("submit") and permissions.allows(lab, visit.caller, rule, *subject)
    )


def _may_change(kind: str, name: str) -> bool:
    return _is_allowed(_RULES[kind], name)


def _corrections(kind: str, subject: str, changes: Iterable[str]) -> list[str]:
    """Those of the changes that the viewer may make."""
    selection = Selection.model_validate({kind: [subject]})
    return [change for change in changes if _is_allowed(permissions.own_results, selection, change)]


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
environment.globals.update(csrf_field=_csrf_field, can=lambda role: _visit().can(role))
environment.globals.update(with_filter=with_filter, may_change=_may_change, corrections=_corrections)
environment.tests.update(changeable_series=lambda uid: _is_allowed(permissions.own_series, uid))


def page(request: Request, template: str, /, status_code: int = 200, **context: object) -> HTMLResponse:
    _request.set(request)
    visit = _visit()
    lab = request.app.state.coordinator if visit.caller and "app" in request.scope else None
    context["lab_problems"] = services.problems(lab).values() if lab else []
    html = environment.get_template(template).render({"request": request, "visit": visit, **context})
    return HTMLResponse(html, status_code)
