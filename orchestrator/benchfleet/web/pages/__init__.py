"""A module for each view."""

from benchfleet.web.pages import history, login, result, vendor

ROUTERS = [
    login.router,
    history.router,
    result.router,
    vendor.router,
]
