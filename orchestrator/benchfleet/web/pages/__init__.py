"""A module for each view."""

from benchfleet.web.pages import alerts, api_docs, compare, history, login, result, schedules, sweeps, vendor

ROUTERS = [
    api_docs.router,
    login.router,
    history.router,
    result.router,
    vendor.router,
    sweeps.router,
    compare.router,
    alerts.router,
    schedules.router,
]
