"""What one token, one file or one server may take of the lab's disk, queue and time."""

import hashlib
import io
import socket
import threading
import time
from contextlib import suppress

import pytest

from benchfleet.importers import registry, report
from benchfleet.transfer.files import opened
from benchfleet_contract.downloading import download
from benchfleet_contract.errors import InputError, UnavailableError
from benchfleet_contract.transfer import ImportOptions
from tests.support.bench import case, device
from tests.support.bench_client import client_of


def test_a_tokens_files_count_until_they_are_gone(bench):
    def upload(letter, by="ann", chunked=False):
        content = letter * 6000
        sha256 = hashlib.sha256(content).hexdigest()
        body = iter([content]) if chunked else content
        bench.call("PUT", f"/artifacts/{sha256}", bench.secret(by, "submit"), content=body)
        return bench.coordinator.blobs.folder / sha256

    bench.coordinator.max_stored_bytes = 11_000
    first = upload(b"a")
    for chunked in (False, True):
        with pytest.raises(InputError, match="BENCHFLEET_MAX_STORED_GB"):
            upload(b"b", chunked=chunked)
    upload(b"c", by="bob")
    first.unlink()
    assert upload(b"b").exists()


def test_a_tokens_queue_is_bounded_for_sweeps_and_retries(bench):
    bench.beat(device("host", "cpu"))
    bench.coordinator.max_queued_jobs = 3
    first = bench.submit(case("a"), case("b"))
    with pytest.raises(InputError, match="BENCHFLEET_MAX_QUEUED_JOBS"):
        bench.submit(case("c"), case("d"))
    bench.submit(case("c"), case("d"), by="bob")
    client_of(bench).cancel(first)
    bench.submit(case("c"), case("d"))
    with pytest.raises(InputError, match="BENCHFLEET_MAX_QUEUED_JOBS"):
        bench.call("POST", f"/sweeps/{first}/retry", bench.secret("ann", "submit"))


class Endless(io.RawIOBase):
    def __init__(self, start, line):
        self._next, self._line = start, line

    def read(self, size):
        chunk, self._next = self._next or self._line * (size // len(self._line) + 1), b""
        return chunk[:size]


@pytest.mark.parametrize(
    ("start", "line", "cause"),
    [
        (b"", b"y\n", "64 MB"),
        (b"", b"\0", "text"),
        (b"name,mean_ms\n", b"a,fast\n", "mean_ms"),
        (b"", b"name,mean_ms\n", "no result"),
        (b'{"benchfleet_export": 1}\n', b"{}\n", "line 2"),
    ],
)
def test_an_endless_pipe_is_refused(start, line, cause):
    with pytest.raises(InputError, match=cause), opened(Endless(start, line), ImportOptions()):
        pass


def test_a_long_log_is_cleaned_only_if_a_tool_may_have_written_it(monkeypatch):
    monkeypatch.setattr("benchfleet.importers.registry._LONG_CHARS", 10)
    row = b"squeezenet  min = 1.0  max = 3.0  avg = 2.0\n"
    with opened(io.BytesIO(b"some log\n" * 9 + row), ImportOptions()) as items:
        assert [item["mean_ms"] for item in items] == [2]
    cleaned = []
    monkeypatch.setattr("benchfleet.importers.report.clean", lambda text: cleaned.append(text) or [])
    with pytest.raises(InputError), opened(io.BytesIO(b"some log\n" * 9), ImportOptions()) as items:
        list(items)
    assert not any(cleaned)


def test_a_huge_log_with_a_tools_header_is_judged_by_excerpts(monkeypatch):
    monkeypatch.setattr(registry, "_HUGE_CHARS", 4000)
    monkeypatch.setattr(registry, "_NEAR_CHARS", 100)
    log = "some log\n" * 1000
    rows = f"{log}loop_count = 4\n{log}squeezenet  min = 1.0  max = 3.0  avg = 2.0\n{log}"
    assert [(each.line, each.mean_ms) for each in registry.read_report(rows)] == [(2002, 2)]
    cleaned, clean = [], report.clean
    monkeypatch.setattr(report, "clean", lambda text: cleaned.append(text) or clean(text))
    for text in (f"{log}&&&& RUNNING TensorRT.trtexec\n{log}", "Benchmark  Time  CPU  Iterations\n" * 1000):
        with pytest.raises(InputError, match="no results"):
            registry.read_report(text)
    assert max(map(len, cleaned)) < 4000


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_server_that_drips_is_given_up(start, monkeypatch):
    def drip():
        with listener.accept()[0] as connection, suppress(OSError):
            connection.sendall(start)
            while connection.send(b"x"):
                time.sleep(0.02)

    monkeypatch.setattr("benchfleet_contract.pace.PACE_WINDOW_S", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, daemon=True).start()
        with pytest.raises(UnavailableError, match="slow"):
            download(f"http://127.0.0.1:{listener.getsockname()[1]}/m", io.BytesIO(), direct=True)


def test_a_huge_model_is_refused_unread(bench, tmp_path):
    with (tmp_path / "m.onnx").open("wb") as file:
        file.truncate(2**40)
    with pytest.raises(InputError, match="BENCHFLEET_MAX_UPLOAD_GB"):
        client_of(bench).submit(tmp_path / "m.onnx")
