"""Where LiteRT's library comes from."""

import functools
import sys
from http.server import SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest

from benchfleet_contract.cases import Case
from benchfleet_contract.runtimes import checked
from benchfleet_worker.config import WorkerConfig
from benchfleet_worker.faults import JobFault
from benchfleet_worker.native import litert_library
from benchfleet_worker.native.litert_library import LIBRARY_FILE, from_file, from_release
from benchfleet_worker.runtimes.registry import runtime_named
from benchfleet_worker.transports.base import Platform
from tests.native.conftest import shared_library  # noqa: F401
from tests.native.test_library import PHONE, archive
from tests.support.servers import http_server
from tests.worker.coordinator import artifact_of

GPU_FILE = "libLiteRtClGlAccelerator.so"


def case(**settings):
    return Case(name="m", model=artifact_of({"m.tflite": b""}), runtime="litert", **settings)


@pytest.fixture
def for_phone(shared_library):  # noqa: F811
    return shared_library("aarch64", "libc.so").read_bytes()


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    root, served = tmp_path / "bucket", []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            served.append(self.path)

    def publish(release, name, data):
        (root / release / "android_arm64").mkdir(parents=True, exist_ok=True)
        (root / release / "android_arm64" / name).write_bytes(data)

    monkeypatch.setattr(litert_library, "installed_wheel", lambda: SimpleNamespace(version="2.4.1"))
    with http_server(functools.partial(Handler, directory=root)) as server:
        monkeypatch.setenv("BENCHFLEET_LITERT_URL", server.url)
        yield SimpleNamespace(publish=publish, served=served)


def test_android_gets_the_nearest_release_once_and_a_pinned_one_exactly(bucket, for_phone, tmp_path):
    for name in (LIBRARY_FILE, GPU_FILE):
        bucket.publish("2.4.0", name, for_phone)
    found, again = (from_release(None, PHONE, "cpu", tmp_path) for _ in range(2))
    assert found == again and found.version == "2.4.0" and GPU_FILE not in found.bundle.files
    assert bucket.served == [f"/{release}/android_arm64/{LIBRARY_FILE}" for release in ("2.4.1", "2.4.0")]
    assert GPU_FILE in from_release("2.4.0", PHONE, "gpu", tmp_path).bundle.files
    with pytest.raises(JobFault, match=r"2\.4\.1.*--runtime-library"):
        from_release("2.4.1", PHONE, "cpu", tmp_path)


def test_a_damaged_download_is_not_kept(bucket, for_phone, tmp_path):
    bucket.publish("2.4.1", LIBRARY_FILE, for_phone[:300])
    with pytest.raises(JobFault, match=LIBRARY_FILE):
        from_release(None, PHONE, "cpu", tmp_path)
    bucket.publish("2.4.1", LIBRARY_FILE, for_phone)
    assert from_release(None, PHONE, "cpu", tmp_path).version == "2.4.1"


@pytest.mark.parametrize(
    ("ours", "other"), [("android_arm64/", "linux_arm64/"), ("jni/arm64-v8a/", "jni/x86_64/"), ("", None)]
)
def test_an_archive_gives_the_devices_library_and_its_backends_plugins(ours, other, for_phone, tmp_path):
    members = {ours + name: for_phone for name in (LIBRARY_FILE, GPU_FILE, "libQnnHtp.so", "README")}
    source = archive(tmp_path / "a.zip", ({other + LIBRARY_FILE: b"not ours"} if other else {}) | members)
    staged = {backend: from_file(source, PHONE, backend, tmp_path) for backend in ("cpu", "gpu", "npu")}
    assert {*staged["cpu"].bundle.files} == {LIBRARY_FILE} and staged["cpu"].version is None
    assert {*staged["gpu"].bundle.files} == {LIBRARY_FILE, GPU_FILE}
    assert "libQnnHtp.so" in staged["npu"].bundle.files


def test_a_wheel_names_its_release_and_must_suit_the_device(for_phone, tmp_path):
    members = {f"ai_edge_litert/{LIBRARY_FILE}": for_phone, "ai_edge_litert-2.3.0.dist-info/METADATA": b""}
    wheel = archive(tmp_path / "a.whl", members)
    assert from_file(wheel, PHONE, "cpu", tmp_path).version == "2.3.0"
    with pytest.raises(JobFault, match="android on aarch64"):
        from_file(wheel, Platform("linux", "x86_64"), "cpu", tmp_path)


def test_a_plain_install_gets_the_library_and_the_compiler_on_demand(monkeypatch):
    litert = runtime_named("litert")
    assert litert.recipe(case(), None) is None
    assert litert.recipe(case(runtime_version="2.3"), None).requirements == ("ai-edge-litert==2.3.0",)
    for module in litert.needs:
        monkeypatch.setitem(sys.modules, module, None)
    wheel, compiler = litert.recipe(case(), None).requirements
    assert wheel.startswith("ai-edge-litert>=") and compiler.startswith("ziglang")
    assert litert.on_host("cpu", WorkerConfig())["cpu"] is None
    assert 'pip install "benchfleet[litert]"' in litert.on_remote("android", PHONE, None)["cpu"]


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"agent": "python"}, "native"),
        ({"runtime_version": "2.1.5"}, r"2\.1\.6"),
        ({"backend": "cpu", "options": {"precision": "fp16"}}, "gpu"),
    ],
)
def test_what_no_device_could_run_is_refused(settings, named):
    with pytest.raises(ValueError, match=named):
        checked(case(**settings))
