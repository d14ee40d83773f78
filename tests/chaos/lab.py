"""The lab under test: a coordinator, and two workers that both reach two phones and a board."""

import shutil
from contextlib import ExitStack, closing
from pathlib import Path

import yaml

from benchfleet import Client
from tests.chaos.broker_proxy import BrokerProxy
from tests.chaos.http_proxy import HttpProxy, Traffic
from tests.chaos.processes import Service, SmallDisk
from tests.chaos.witness import Witness, build_library
from tests.rig.phones import PhoneRig
from tests.support.parts import PARTS, eventually, free_port
from tests.support.servers import Postgres, Redis, running
from tests.support.shell import Shell
from tests.support.sshd import Sshd

LEASE_S = 4
WORKERS = ("a", "b")
PHONES = ("phone1", "phone2")
SELECTORS = {
    **{phone: f"kind=android,serial={phone}" for phone in PHONES},
    "board": "kind=ssh",
    **{f"host-{worker}": f"kind=cpu,worker={worker}" for worker in WORKERS},
}
"""By machine. The board is one machine, though each worker lists it as a device of its own."""


def machine_of(device_key):
    kind, name, *_ = device_key.split(":")
    return {"android": name, "ssh": "board"}.get(kind, f"host-{name}")


class ChaosLab:
    """`client` reaches the coordinator directly, and `user` through a proxy, as each worker does."""

    def __init__(self, folder):
        self.folder, self._port = folder, free_port()
        self.traffic = Traffic()
        self.phones, self.workers, self.disks, self.witnesses = {}, {}, {}, {}

    def __enter__(self):
        with ExitStack() as self._parts:
            self.rig = self._parts.enter_context(PhoneRig(self.folder / "rig"))
            self._library = build_library(self.folder)
            self._start_coordinator()
            self._start_devices()
            for name in WORKERS:
                self._start_worker(name)
            for worker in self.workers.values():
                worker.keep_launching()
            eventually(self._has_every_device, 120, f"the devices; see {self.folder}")
            parts = self._parts.pop_all()
        self._parts = parts
        return self

    def __exit__(self, *_):
        self._parts.close()

    def latest_start_on(self, machine):
        starts = list(self.traffic.assignments.values())
        on_it = [start for start in starts if machine_of(start.reply["device_key"]) == machine]
        return max(on_it, key=lambda start: start.ended, default=None)

    def _start_coordinator(self):
        keep = self._parts.enter_context
        self.postgres, self.redis = keep(running(Postgres)), keep(running(Redis))
        self.broker = keep(BrokerProxy(self.redis.port))
        shell = Shell(
            self.folder / "coordinator",
            BENCHFLEET_DATABASE_URL=self.postgres.new_database(),
            BENCHFLEET_BROKER_URL=self.redis.url.replace(f":{self.redis.port}/", f":{self.broker.port}/"),
            BENCHFLEET_LEASE_S=str(LEASE_S),
        )
        token = shell("token create tester --role admin")[0].strip()
        self.coordinator = Service(shell, ["serve", "--port", str(self._port)], "Serving on")
        self._parts.callback(self.coordinator.kill)
        self.coordinator.launch()
        self.client = keep(Client(f"http://127.0.0.1:{self._port}", token))
        self.user = keep(Client(keep(HttpProxy("user", self._port, self.traffic)).url, token))

    def _start_devices(self):
        for name in PHONES:
            phone = self.phones[name] = self.rig.plug(model="Pixel", serial=name, disk_mb=128)
            self.witnesses[name] = Witness(phone.data / "witness", self._library)
            (phone.root / "etc").mkdir()
            (phone.root / "etc/ld.so.preload").write_text("/data/witness/witness.so\n")
            phone.unplug()  # So that adbd, which writes what is pushed, loads it too.
            phone.replug()
        self.board = Sshd(self.folder / "board")
        witness = self.witnesses["board"] = Witness(self.board.folder / "witness", self._library)
        self.board.install("login", f"LD_PRELOAD={witness.library} exec $SSH_ORIGINAL_COMMAND")
        self._parts.enter_context(self.board)

    def _start_worker(self, name):
        self.coordinator.keep_launching()
        folder = self.folder / f"worker-{name}"
        witness = self.witnesses[f"host-{name}"] = Witness(folder / "witness", self._library)
        disk = self.disks[name] = self._parts.enter_context(closing(SmallDisk(folder / "home", 64)))
        # The native agent is slow to build. It is kept by the hash of its sources, so runs can share it.
        (builds := PARTS / "chaos-builds").mkdir(exist_ok=True)
        (disk.path / "native").symlink_to(builds)
        config = {
            "kinds": ["cpu", "android"],
            "ssh": {"hosts": ["board"], "config_file": str(self.board.config)},
            # They stand for separate machines, so they don't take turns with each other or the board.
            "devices": {"cpu": {"claims": {"host": "none"}}, "android": {"cooldown": 0}},
        }
        (folder / "worker.yaml").write_text(yaml.safe_dump(config))
        shell = Shell(
            folder,
            BENCHFLEET_URL=self._parts.enter_context(HttpProxy(name, self._port, self.traffic)).url,
            BENCHFLEET_TOKEN=self.client.create_token(name, "worker").secret,
            BENCHFLEET_BROKER_URL=self.redis.url,
            PATH=str(Path(shutil.which("ssh")).parent),
            LD_PRELOAD=str(witness.library),
            **self.rig.env,
        )
        worker = self.workers[name] = Service(
            shell,
            ["worker", "--name", name, "--config", str(folder / "worker.yaml")],
            f"Worker {name} is ready",
            [shutil.which(disk.prefix[0]), *disk.prefix[1:]],
        )
        self._parts.callback(worker.kill)
        worker.launch()

    def _has_every_device(self):
        ready = [device for device in self.client.devices() if device.state in ("idle", "busy")]
        return len(ready) == len(PHONES) + 2 * len(WORKERS)
