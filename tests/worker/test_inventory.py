import threading
from types import SimpleNamespace

from benchfleet_contract.errors import InputError
from benchfleet_worker.config import WorkerConfig
from benchfleet_worker.devices.inventory import Inventory


def test_sources_load_on_one_thread_before_any_scans_and_a_broken_one_is_named_once(tmp_path, caplog):
    happened = []

    def scan():
        happened.append("scan")
        return []

    def sound():
        happened.append(threading.current_thread())
        return SimpleNamespace(scan=scan)

    def broken():
        raise InputError("no driver")

    inventory = Inventory({"a": sound, "npu": broken, "b": sound}, WorkerConfig(), lambda: None, tmp_path)
    inventory.start()
    inventory.wait_for_first_scan()
    inventory.stop()
    assert happened[:4] == [threading.current_thread()] * 2 + ["scan"] * 2
    [complaint] = caplog.messages
    assert "npu" in complaint and "no driver" in complaint
