"""A module for each view."""

from benchfleet.web.pages import api_docs, history, login, result, vendor

ROUTERS = [
    api_docs.router,
    login.router,
    history.router,
    result.router,
    vendor.router,
]
