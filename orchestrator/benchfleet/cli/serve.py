"""`benchfleet serve`."""

import gc
import logging
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from benchfleet.cli.interrupts import raise_on_signals
from benchfleet_contract.errors import InputError

_M_ARENA_MAX = -8


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 is every one.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 picks a free one.")] = 8000,
    tls_cert: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Speak HTTPS, with this PEM certificate chain.")
    ] = None,
    tls_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its private key, if that is in a file of its own.")
    ] = None,
    without_old_files: Annotated[
        bool,
        typer.Option("--without-old-files", help="Start although this home lacks the lab's stored files."),
    ] = False,
) -> None:
    """Run a lab's coordinator.

    It has a built-in worker, unless BENCHFLEET_BROKER_URL is set. Commands on the same home find it.
    Several can share one PostgreSQL and one home.

    Example:
      benchfleet serve --host 0.0.0.0
    """
    from benchfleet.coordinator.access import new_secret
    from benchfleet.lab.announcement import Announcement, announced, running_server
    from benchfleet.lab.assembly import Assembly
    from benchfleet.lab.http_server import guessed_url, listen, local_url, tls_context
    from benchfleet.store.database import shared_database
    from benchfleet_contract.files import make_private_home
    from benchfleet_contract.settings import Settings

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    for package in ("benchfleet", "benchfleet_worker"):
        logging.getLogger(package).setLevel(logging.INFO)
    raise_on_signals()
    _share_one_heap()
    if tls_key and not tls_cert:
        raise InputError("--tls-key needs --tls-cert.")
    tls = tls_context(tls_cert, tls_key) if tls_cert else None
    settings, public = Settings(), listen(host, port)
    make_private_home(settings.home)
    shared, beside = shared_database(settings.database_url, settings.home), running_server(settings.home)
    # With one secret, the home's commands can turn from one coordinator to another.
    secret = beside.secret if beside else new_secret()
    # The built-in worker and this home's commands need not trust the certificate, nor know its name.
    listener = listen("127.0.0.1", 0) if tls else public
    with (
        suppress(KeyboardInterrupt),
        announced(settings.home, Announcement(url=local_url(listener), secret=secret, shares_with=shared)),
        Assembly(settings, listener, secret, embedded=False) as lab,
    ):
        if tls:
            lab.http.add(public, tls)
        scheme = "https" if tls else "http"
        if settings.notify_urls and not settings.public_url:
            lab.coordinator.public_url = guessed_url(host, public, scheme)
        lab.start(without_old_files=without_old_files)
        # Collecting seldom suits a short command. Here it would let garbage pile up for thousands of jobs.
        gc.freeze()
        gc.set_threshold(5000)
        # Beside a busy thread, the writer waits this long for the interpreter after every statement.
        sys.setswitchinterval(0.001)
        logging.getLogger("benchfleet").info(
            "Serving on %s, with %s and %s",
            local_url(public, scheme),
            lab.coordinator.database.address,
            "a built-in worker" if lab.has_built_in_worker else "the broker's workers",
        )
        while True:
            # Not signal.pause, which sleeps through a signal that another thread has taken.
            threading.Event().wait(0.5)


def _share_one_heap() -> None:
    """glibc gives each thread its own, so what one large request had freed would be no use to the next."""
    import ctypes
    import platform

    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
