"""The longest that a small write waits behind each large request, and the memory that the request takes.

The small write is a worker's heartbeat, sent 20 times a second. Each request is the installed command's.
"""

import argparse
import json
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from sqlalchemy import create_engine, text

from benchmarks._memory import peak_mb
from benchmarks._simulated_lab import DurablePostgres
from benchmarks._simulated_worker import phone_report
from tests.support import models
from tests.support.lab import Lab
from tests.support.servers import Redis, running

TARGET_S = 1.0
RESULTS_PER_SERIES = 50
# An attempt for every job, long ago, so that `gc` has logs to remove.
OLD_LOGS = """
    INSERT INTO attempts (id, job_id, device_id, worker, abandoned, sent_at, lease_until, ended_at, log)
    SELECT 'old' || id, id, (SELECT min(id) FROM devices), 'prober', false, :at, :at, :at, 'a line' FROM jobs
"""


@contextmanager
def probing(lab):
    """Yield the list that gets each heartbeat's time. Its phone is drained, so the jobs stay queued."""
    headers = {"Authorization": f"Bearer {lab.client.create_token('prober', 'worker').secret}"}
    beat = {"version": "0", "devices": [phone_report("phone").model_dump(mode="json")], "attempts": []}
    waits, ended = [], threading.Event()

    def write():
        began = time.monotonic()
        http.post("/api/v1/workers/prober/heartbeat", json=beat).raise_for_status()
        waits.append(time.monotonic() - began)

    def keep_writing():
        while not ended.wait(0.05):
            write()

    with httpx.Client(base_url=lab.url, headers=headers, timeout=None, trust_env=False) as http:
        write()
        lab.user("devices drain phone")
        prober = threading.Thread(target=keep_writing)
        prober.start()
        try:
            yield waits
            assert prober.is_alive(), "a heartbeat failed"
        finally:
            ended.set()
            prober.join()


class Requests:
    def __init__(self, lab, waits):
        self._lab, self._waits, self.worst_s = lab, waits, 0
        print(f"{'':14} {'takes':>8} {'longest wait':>13} {'command':>9} {'coordinator':>12}")
        print(f"{'idle':49} {peak_mb(lab.coordinator.pid):9.0f} MB")

    def measure(self, name, arguments, shell=None):
        shell, coordinator = shell or self._lab.user, self._lab.coordinator.pid
        Path(f"/proc/{coordinator}/clear_refs").write_text("5")  # Resets its peak.
        first, began, command_mb = len(self._waits), time.monotonic(), 0
        output = self._lab.user.folder / "output"
        with output.open("w") as file:
            process = shell.start(arguments, output=file)
        while process.poll() is None:
            command_mb = max(command_mb, peak_mb(process.pid))
            time.sleep(0.05)
        took_s, count = time.monotonic() - began, len(self._waits)
        assert process.returncode in (0, 3, 4), output.read_text()[-2000:]
        while len(self._waits) == count:
            time.sleep(0.01)
        wait_s = max(self._waits[first:])
        self.worst_s = max(self.worst_s, wait_s)
        memory = f"{command_mb:6.0f} MB {peak_mb(coordinator):9.0f} MB"
        print(f"{name:14} {took_s:6.1f} s {wait_s:11.2f} s {memory}", flush=True)


def of_a_sweep(lab, requests, cases, database_url):
    model = models.tiny(lab.user.folder / "tiny.onnx")
    grid = {"model": str(model), "device": "phone", "threads": list(range(1, 101))}
    (lab.user.folder / "grid.json").write_text(json.dumps(grid | {"seed": list(range(cases // 100))}))
    requests.measure("submit", "submit grid.json")
    [sweep] = lab.client.sweeps()
    assert sweep.counts["queued"] == cases
    requests.measure("cancel", f"cancel {sweep.id}")
    assert lab.client.sweep(sweep.id).counts["cancelled"] == cases
    requests.measure("retry", f"retry {sweep.id}")
    assert lab.client.sweep(sweep.id).counts["queued"] == cases
    lab.client.cancel(sweep.id)
    with create_engine(database_url).begin() as connection:
        connection.execute(text(OLD_LOGS), {"at": "2020-01-01 00:00:00.000000"})
    requests.measure("gc", "gc", lab.host)
    requests.measure("delete sweep", f"delete --sweep {sweep.id} --yes")
    assert not lab.client.sweeps()


def of_a_history(lab, requests, results):
    with (lab.user.folder / "history.csv").open("w") as file:
        file.write("name,device,measured_at,median_ms,build\n")
        for number in range(results):
            series, night = divmod(number, RESULTS_PER_SERIES)
            at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1.7e9 + 86400 * night))
            file.write(
                f"net,board{series},{at},{10 + number * 7 % 13 / 100},{night * 2 // RESULTS_PER_SERIES}\n"
            )
    requests.measure("import", "import history.csv --project old --label-column build")
    requests.measure("compare", "compare build=0 build=1")
    requests.measure("series rename", "series rename net network")
    requests.measure("series move", "series move --project old --to new")
    [result] = lab.client.results(limit=1)
    assert (result.name, result.project) == ("network", "new")
    requests.measure("delete import", f"delete --import {result.import_id} --yes")
    assert not lab.client.results(limit=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000, help="a multiple of 100")
    parser.add_argument("--results", type=int, default=100_000)
    parser.add_argument("--sqlite", action="store_true")
    size = parser.parse_args()
    with ExitStack() as parts:
        folder = Path(parts.enter_context(TemporaryDirectory()))
        url = f"sqlite:///{folder}/lab.db"
        if not size.sqlite:
            url = parts.enter_context(running(DurablePostgres)).new_database()
        broker_url = parts.enter_context(running(Redis)).url
        lab = parts.enter_context(Lab(folder, BENCHFLEET_DATABASE_URL=url, BENCHFLEET_BROKER_URL=broker_url))
        requests = Requests(lab, parts.enter_context(probing(lab)))
        if size.cases:
            of_a_sweep(lab, requests, size.cases, url)
        if size.results:
            of_a_history(lab, requests, size.results)
    missed = requests.worst_s > TARGET_S
    print(f"{'MISSES' if missed else 'within'} {TARGET_S:g} s")
    return missed


if __name__ == "__main__":
    sys.exit(main())
