import subprocess
import sys

import pytest
from filelock import FileLock

from tests.support.parts import PARTS, missing
from tests.worker.coordinator import coordinator_with_worker


@pytest.fixture(scope="session")
def wheelhouse():
    """ONNX Runtime 1.30.0 and what it needs, downloaded once."""
    folder = PARTS / f"onnxruntime-1.30.0-{sys.implementation.cache_tag}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "whole").exists():
            command = [sys.executable, "-m", "pip", "download", "--only-binary=:all:", "onnxruntime==1.30.0"]
            if subprocess.run([*command, "--dest", folder], capture_output=True).returncode:
                missing("the wheel of ONNX Runtime 1.30.0 could not be downloaded")
            (folder / "whole").touch()
    return folder


@pytest.fixture(autouse=True)
def offline(wheelhouse, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(wheelhouse))
    monkeypatch.setenv("PIP_COMPILE", "0")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def lab(home):
    with coordinator_with_worker(home) as lab:
        yield lab
