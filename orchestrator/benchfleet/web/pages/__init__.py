"""A module for each view."""

from benchfleet.web.pages import login

ROUTERS = [
    login.router,
]
