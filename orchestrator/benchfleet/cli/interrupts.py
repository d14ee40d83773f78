"""Ctrl-C, SIGTERM and a closed terminal, which mean the same to a command that follows a sweep."""

import os
import signal

EXIT_INTERRUPTED = 130
_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_ON_TERMINAL = [descriptor for descriptor in (1, 2) if os.isatty(descriptor)]


def raise_on_signals() -> None:
    for number in _SIGNALS:
        signal.signal(number, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:  # nohup has it ignored
        signal.signal(signal.SIGHUP, _hang_up)


def _hang_up(*_: object) -> None:
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # The shell and the kernel each send one.
    # Writing to the closed terminal would fail before the sweep is cancelled.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for descriptor in _ON_TERMINAL:
        os.dup2(nowhere, descriptor)
    signal.raise_signal(signal.SIGTERM)
