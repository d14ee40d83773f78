import pytest

from benchfleet_worker.transports.adb import link, shell
from tests.rig.phones import PhoneRig


@pytest.fixture
def rig(tmp_path, monkeypatch):
    with PhoneRig(tmp_path / "rig") as rig:
        for name, value in rig.env.items():
            monkeypatch.setenv(name, value)
        yield rig


@pytest.fixture
def phone(rig):
    return rig.plug(model="Pixel 8", serial="A1")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(shell, "PING_AFTER_S", 0.1)
    monkeypatch.setattr(link, "ANSWER_TIMEOUT_S", 2)
