"""Ctrl-C, SIGTERM and a closed terminal, which mean the same to a command that follows a sweep."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

EXIT_INTERRUPTED = 130
_UNDER_NOHUP = signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
_SIGNALS = (signal.SIGINT, signal.SIGTERM, *([] if _UNDER_NOHUP else [signal.SIGHUP]))


def raise_on_signals() -> None:
    for number in _SIGNALS:
        signal.signal(number, signal.default_int_handler)


@contextmanager
def interrupts_held() -> Iterator[None]:
    """Let the block finish before an interrupt is raised. A second one gets through at once."""
    interrupted = False

    def hold(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise_on_signals()

    for number in _SIGNALS:
        signal.signal(number, hold)
    try:
        yield
    finally:
        raise_on_signals()
    if interrupted:
        raise KeyboardInterrupt
