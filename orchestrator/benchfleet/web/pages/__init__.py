"""A module for each view."""

from benchfleet.web.pages import (
    ab,
    alerts,
    compare,
    corrections,
    devices,
    history,
    jobs,
    login,
    overview,
    result,
    schedules,
    submit,
    suggestions,
    sweeps,
    vendor,
)

ROUTERS = [
    devices.router,
    overview.router,
    submit.router,
    login.router,
    history.router,
    result.router,
    vendor.router,
    sweeps.router,
    jobs.router,
    suggestions.router,
    compare.router,
    ab.router,
    alerts.router,
    schedules.router,
    corrections.router,
]
