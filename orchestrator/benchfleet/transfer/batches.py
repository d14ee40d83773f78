"""A file's results in batches. Another process reads a long file, while the last batch is stored."""

import gc
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Generator, Iterator
from typing import NamedTuple, TypeAlias

from pydantic_core import to_json

from benchfleet.transfer.files import ResultFile
from benchfleet_contract.entries import Entries
from benchfleet_contract.errors import BenchfleetError, InputError
from benchfleet_contract.imports import Unread
from benchfleet_contract.transfer import LabMetadata

# Starting one takes as long as reading 15,000 results, and our own files spend more bytes on each.
_WORTH_A_PROCESS_BYTES, _WORDINESS_OF_OURS = 4 * 2**20, 8
_MOST_BYTES, _MOST_LABELS = 3 * 2**20, 8000


class Results(NamedTuple):
    as_json: bytes
    rows: int


Part: TypeAlias = Results | Unread | LabMetadata


def batches(file: ResultFile) -> Generator[Part, None, None]:
    least = _WORTH_A_PROCESS_BYTES * (_WORDINESS_OF_OURS if file.restoring else 1)
    if file.is_report or file.path.stat().st_size < least or not sys.executable:
        yield from _batched(file)
        return
    # In a session of its own, so that Ctrl-C reaches only us.
    with subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        start_new_session=True,
    ) as reader:
        assert reader.stdin and reader.stdout
        try:
            # Its own /dev/stdin is not ours.
            pickle.dump((file.path.resolve(), file.shown_as, file.options), reader.stdin)
            reader.stdin.close()
            while (message := pickle.load(reader.stdout)) is not None:
                file.tool, part = message
                if isinstance(part, Exception):
                    raise part
                yield part
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            raise BenchfleetError(
                f"The process that read {file.shown_as} ended early. Importing it again adds the rest."
            ) from None
        finally:
            reader.kill()


def serve() -> None:
    """The reading process. It is one batch ahead, since the pipe holds no more."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    gc.set_threshold(100_000)  # A batch holds no cycles, and collecting would walk it again and again.

    def send(message: object) -> None:
        pickle.dump(message, sys.stdout.buffer)
        sys.stdout.flush()

    try:
        file = ResultFile(*pickle.load(sys.stdin.buffer), piped=False)
        for part in _batched(file):
            send((file.tool, part))
    except InputError as error:
        send((None, InputError(str(error))))
    except (OSError, UnicodeDecodeError) as error:
        send((None, error))
    send(None)


def _batched(file: ResultFile) -> Iterator[Part]:
    for part in file.parts():
        yield from _in_json(part) if isinstance(part, Entries) else [part]


def _in_json(results: Entries) -> Iterator[Results]:
    """In halves if they are wordy, since other writes wait while a batch is stored."""
    text, count = to_json(results.columns), len(results)
    if count == 1 or (len(text) <= _MOST_BYTES and sum(map(len, results["labels"])) <= _MOST_LABELS):
        yield Results(text, count)
        return
    del text
    for is_late in (False, True):
        yield from _in_json(results.where((place >= count // 2) == is_late for place in range(count)))
