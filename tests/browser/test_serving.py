"""The page's server, and the library that it serves."""

import base64
import hashlib
import io
import json
import tarfile
import threading
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.browser.library import library_bundle
from benchfleet_worker.runtimes.browser.server import PageServer


def test_only_the_first_tab_with_the_secret_is_served(tmp_path):
    for name in ("m.onnx", "private"):
        (tmp_path / name).write_text(name)
    with (
        closing(PageServer({"model/m.onnx": tmp_path / "m.onnx"})) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{server.port}") as client,
    ):
        assert server.server_address[0] == "127.0.0.1"
        for path in ("/", "/model/m.onnx", f"/{'0' * 32}/", f"{server.entry}model/m.onnx"):
            assert client.get(path).status_code == 404
        assert client.post(f"{server.entry}event", content="{}").status_code == 404
        assert client.get(server.entry).headers["Cross-Origin-Embedder-Policy"] == "require-corp"
        root = client.post(f"{server.entry}claim").text
        assert client.get(f"{root}model/m.onnx").text == "m.onnx"
        assert client.get(f"{root}model/private").status_code == 404
        assert client.get(server.entry).status_code == 404
        assert client.post(f"{server.entry}claim").status_code == 404


def pack(path, *names):
    with tarfile.open(path, "w:gz") as archive:
        for name in names:
            member = tarfile.TarInfo(name)
            member.size = 2
            archive.addfile(member, io.BytesIO(b"js"))
    return path


def test_only_the_runtimes_own_files_are_unpacked(tmp_path):
    tarball = pack(tmp_path / "a.tgz", "package/dist/ort.min.js", "../stray", "package/README.md")
    assert list(library_bundle(tmp_path / "home", tarball, None).files) == ["ort.min.js"]
    assert not list(tmp_path.rglob("stray"))


def test_a_wrong_library_is_explained(tmp_path):
    with pytest.raises(JobFault, match="not onnxruntime-web's npm tarball"):
        library_bundle(tmp_path, pack(tmp_path / "other.tgz", "package/index.js"), None)
    (tmp_path / "cut.tgz").write_bytes(pack(tmp_path / "a.tgz", "package/dist/ort.min.js").read_bytes()[:40])
    with pytest.raises(JobFault, match="damaged"):
        library_bundle(tmp_path, tmp_path / "cut.tgz", None)


def test_a_release_is_checked_and_fetched_once(tmp_path, monkeypatch):
    digest = hashlib.sha512(pack(tmp_path / "a.tgz", "package/dist/ort.min.js").read_bytes()).digest()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{web.server_port}"
        monkeypatch.setenv("NPM_CONFIG_REGISTRY", address)
        hashes = {"1.2.0": base64.b64encode(digest).decode(), "1.3.0": "AAAA"}
        versions = {
            version: {"dist": {"tarball": f"{address}/a.tgz", "integrity": f"sha512-{published}"}}
            for version, published in hashes.items()
        }
        (tmp_path / "onnxruntime-web").write_text(json.dumps({"versions": versions}))
        fetched = library_bundle(tmp_path, None, "1.2")
        with pytest.raises(JobFault, match="integrity hash"):
            library_bundle(tmp_path, None, "1.3.0")
        with pytest.raises(JobFault, match=r"no such release. It has 1.2.0, 1.3.0"):
            library_bundle(tmp_path, None, "1.4.0")
        web.shutdown()
    assert library_bundle(tmp_path, None, "1.2.0") == fetched
