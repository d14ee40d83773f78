"""`benchfleet serve`."""

import logging
import signal
from contextlib import suppress
from typing import Annotated

import typer

from benchfleet.cli.interrupts import raise_on_signals


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 is every one.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 picks a free one.")] = 8000,
) -> None:
    """Run a lab's coordinator.

    It has a built-in worker, unless BENCHFLEET_BROKER_URL is set. Commands on the same home find it.

    Example:
      benchfleet serve --host 0.0.0.0
    """
    from benchfleet.coordinator.access import adopt_worker_secret, new_secret
    from benchfleet.lab.announcement import Announcement, announced
    from benchfleet.lab.assembly import Assembly
    from benchfleet.lab.http_server import listen, local_url
    from benchfleet_contract.settings import Settings

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    for package in ("benchfleet", "benchfleet_worker"):
        logging.getLogger(package).setLevel(logging.INFO)
    raise_on_signals()
    settings, listener, secret = Settings(), listen(host, port), new_secret()
    with (
        suppress(KeyboardInterrupt),
        announced(settings.home, Announcement(url=local_url(listener), secret=secret)),
        Assembly(settings, listener, secret, embedded=False) as lab,
    ):
        if settings.worker_token:
            adopt_worker_secret(lab.coordinator, settings.worker_token)
        lab.start()
        logging.getLogger("benchfleet").info(
            "Serving on %s, with %s and %s",
            lab.url,
            lab.coordinator.database.address,
            "a built-in worker" if lab.has_built_in_worker else "the broker's workers",
        )
        while True:
            signal.pause()
