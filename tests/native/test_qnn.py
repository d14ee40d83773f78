"""Which of Qualcomm's libraries a device gets, and what a qnn case may ask for."""

import zipfile

import pytest

from benchfleet.sweeps.request import build_request
from benchfleet_contract.errors import InputError
from benchfleet_worker.faults import JobFault
from benchfleet_worker.native.qnn_libraries import PLUGIN_FILE, qnn_bundle
from benchfleet_worker.transports.base import Bundle, Platform
from tests.support import models

PHONE = Platform("android", "aarch64")
HTP, STUB, SKEL = "libQnnHtp.so", "libQnnHtpV75Stub.so", "libQnnHtpV75Skel.so"


@pytest.fixture
def sdk(shared_library):
    """Laid out as Qualcomm's is."""
    android, linux = (shared_library("aarch64", libc).read_bytes() for libc in ("libc.so", "libc.so.6"))
    names = (HTP, STUB, "libQnnSystem.so", "libQnnCpu.so", "libQnnSaver.so")
    return {
        **{f"aarch64-android/{name}": android for name in names},
        **{f"aarch64-ubuntu/{name}": linux for name in names},
        **{f"hexagon-v75/unsigned/{name}": b"for Hexagon" for name in (SKEL, "libQnnSystem.so")},
    }


@pytest.fixture
def staged(tmp_path):
    def staged(files, backend_type="htp"):
        with zipfile.ZipFile(tmp_path / "sdk.zip", "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        given = Bundle("key", tmp_path, {"sdk.zip": ""})
        return qnn_bundle(PHONE, tmp_path / "home", [given], backend_type)

    return staged


def test_a_phone_gets_its_own_build_and_the_skel_but_never_the_cpu_backend(sdk, staged):
    bundle = staged(sdk)
    assert set(bundle.files) == {HTP, STUB, SKEL, "libQnnSystem.so"}
    assert (bundle.folder / "libQnnSystem.so").read_bytes() == sdk["aarch64-android/libQnnSystem.so"]


@pytest.mark.parametrize(
    ("without", "named"), [("Skel", "skel"), ("Stub", "stub"), ("Htp.so", HTP), ("android", "linux")]
)
def test_libraries_that_cannot_reach_the_npu_are_refused(sdk, staged, without, named):
    with pytest.raises(JobFault, match=named):
        staged({name: content for name, content in sdk.items() if without not in name})


def test_two_builds_a_broken_plugin_and_a_missing_backend_are_refused(sdk, staged):
    with pytest.raises(JobFault, match=HTP):
        staged(sdk | {f"newer/{HTP}": sdk[f"aarch64-android/{HTP}"] + b"\0"})
    with pytest.raises(JobFault, match=PLUGIN_FILE):
        staged(sdk | {PLUGIN_FILE: b"cut short"})
    with pytest.raises(JobFault, match="libQnnGpu"):
        staged(sdk, "gpu")


@pytest.fixture
def cases(tmp_path):
    (tmp_path / HTP).touch()

    def cases(**options):
        options = {"backend": "qnn", "backend_libraries": str(tmp_path / HTP)} | options
        typed = {key: [text] for key, text in options.items() if text}
        return [each.case for each in build_request(str(models.tiny(tmp_path / "m.onnx")), typed).cases]

    return cases


def test_only_the_qnn_case_brings_the_libraries_which_are_code(cases):
    found = [(c.backend, len(c.backend_libraries), c.runs_submitted_code) for c in cases(backend="cpu,qnn")]
    assert found == [("cpu", 0, False), ("qnn", 1, True)]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"provider_options": "backend_type=cpu"}, "backend_type"),
        ({"provider_options": "backend_path=libQnnCpu.so"}, "backend_path"),
        ({"provider_options": "qnn_saver_path=libQnnSaver.so"}, "qnn_saver_path"),
        ({"provider_options": "htp_performance_mode=brust"}, "brust"),
        ({"backend_libraries": None}, "--backend-library"),
        ({"backend": "cpu"}, "qnn"),
        ({"agent": "python"}, "native"),
    ],
)
def test_what_would_not_time_the_npu_is_refused(cases, options, named):
    with pytest.raises(InputError, match=named):
        cases(**options)
