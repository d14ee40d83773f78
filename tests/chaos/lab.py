"""The lab under test: two coordinators, two workers that both reach two phones and a board, and a rack."""

import shutil
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import psycopg
import yaml

from benchfleet import Client
from tests.chaos import rack
from tests.chaos.broker_proxy import BrokerProxy
from tests.chaos.http_proxy import HttpProxy, Traffic
from tests.chaos.processes import Service, SmallDisk
from tests.chaos.witness import Witness, build_library
from tests.rig.phones import PhoneRig
from tests.support.parts import PARTS, ROOT, eventually, free_port
from tests.support.servers import Postgres, Redis, running
from tests.support.shell import COMMAND, Shell
from tests.support.sshd import Sshd

LEASE_S = 4
WORKERS = ("a", "b")
PHONES = ("phone1", "phone2")
SELECTORS = {
    **{phone: f"kind=android,serial={phone}" for phone in PHONES},
    "board": "kind=ssh",
    **{f"host-{worker}": f"kind=cpu,worker={worker}" for worker in WORKERS},
    rack.NAME: f"worker={rack.NAME}",
}
"""By machine. The board is one machine, though each worker lists it as a device of its own."""
# A really full disk may take PostgreSQL down, which is another fault. This refuses new rows as one does.
_FILLABLE_DISK = """
CREATE SCHEMA chaos;
CREATE TABLE chaos.disk AS SELECT false AS is_full;
CREATE FUNCTION chaos.extend_file() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF (SELECT is_full FROM chaos.disk) THEN RAISE disk_full USING MESSAGE = 'No space left'; END IF;
    RETURN NULL;
END $$;
DO $$ DECLARE name text; BEGIN
    FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP
        EXECUTE format('CREATE TRIGGER chaos BEFORE INSERT ON %I EXECUTE FUNCTION chaos.extend_file()', name);
    END LOOP;
END $$
"""


def machine_of(device_key):
    name = timed_on(device_key)
    return rack.NAME if name.startswith(rack.NAME) else name


def timed_on(device_key):
    """Its machine, or its own name if it is in the rack."""
    kind, name, *_ = device_key.split(":")
    return {"android": name, "ssh": "board"}.get(kind, f"host-{name}")


class ChaosLab:
    """`client` reaches the coordinators directly, and `user` through proxies, as each worker does."""

    def __init__(self, folder):
        self.folder, self.home = folder, folder / "shared-home"
        self.ports = {f"coordinator-{number}": free_port() for number in (1, 2)}
        self.coordinators, self.clocks, self._urls, self._tokens = {}, {}, {}, {}
        self.traffic = Traffic()
        self.phones, self.workers, self.disks, self.witnesses = {}, {}, {}, {}

    def __enter__(self):
        with ExitStack() as self._parts:
            self.rig = self._parts.enter_context(PhoneRig(self.folder / "rig"))
            self._library = build_library(self.folder)
            self._start_coordinators()
            self._start_devices()
            for coordinator in self.coordinators.values():
                coordinator.keep_launching()
            for name in WORKERS:
                self._start_worker(name)
            self.workers[rack.NAME] = self.rack_worker(self.folder / rack.NAME)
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

    def leader_and_follower(self):
        """Between two terms, the first is the one that has said least against leading."""

        def lead(coordinator):
            said = coordinator.said()
            leads, follows = said.rfind("This coordinator leads"), said.rfind("this one follows")
            return (leads > follows) - (follows > leads)

        return sorted(self.coordinators.values(), key=lead, reverse=True)

    def set_database_full(self, is_full):
        with psycopg.connect(self._database.replace("+psycopg", ""), autocommit=True) as connection:
            connection.execute("UPDATE chaos.disk SET is_full = %s", [is_full])

    def rack_worker(self, folder):
        shell = self._worker_shell(folder, rack.NAME, PYTHONPATH=str(ROOT))
        worker = Service(shell, [sys.executable, "-m", rack.__name__], f"Worker {rack.NAME} is ready")
        self._parts.callback(worker.kill)
        return worker

    def _start_coordinators(self):
        keep = self._parts.enter_context
        self.postgres, self.redis = keep(running(Postgres)), keep(running(Redis))
        self.broker = keep(BrokerProxy(self.redis.port))
        self._database = self.postgres.new_database()
        settings = {
            "BENCHFLEET_HOME": str(self.home),
            "BENCHFLEET_DATABASE_URL": self._database,
            "BENCHFLEET_BROKER_URL": self.redis.url.replace(f":{self.redis.port}/", f":{self.broker.port}/"),
            "BENCHFLEET_LEASE_S": str(LEASE_S),
        }
        self.token = Shell(self.folder, **settings)("token create tester --role admin")[0].strip()
        with psycopg.connect(self._database.replace("+psycopg", "")) as connection:
            connection.execute(_FILLABLE_DISK)
        for name, port in self.ports.items():
            clock = Witness(self.folder / name / "witness", self._library)
            shell = Shell(self.folder / name, LD_PRELOAD=str(clock.library), **settings)
            service = self.coordinators[name] = Service(
                shell, [COMMAND, "serve", "--port", str(port)], "Serving on"
            )
            self.clocks[service] = clock
            self._parts.callback(service.kill)
            service.launch()
        direct = ",".join(f"http://127.0.0.1:{port}" for port in self.ports.values())
        self.client, self.user = (
            keep(Client(direct, self.token)),
            keep(Client(self._proxied("user"), self.token)),
        )

    def _proxied(self, party):
        """Parties begin at different coordinators."""
        ports = list(self.ports.values())[:: -1 if party in ("user", "b") else 1]
        if party not in self._urls:
            proxies = [self._parts.enter_context(HttpProxy(party, port, self.traffic)) for port in ports]
            self._urls[party] = ",".join(proxy.url for proxy in proxies)
        return self._urls[party]

    def _worker_shell(self, folder, name, **variables):
        if name not in self._tokens:
            self._tokens[name] = self.client.create_token(name, "worker").secret
        return Shell(
            folder,
            BENCHFLEET_URL=self._proxied(name),
            BENCHFLEET_TOKEN=self._tokens[name],
            BENCHFLEET_BROKER_URL=self.redis.url,
            **variables,
        )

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
        shell = self._worker_shell(
            folder,
            name,
            PATH=str(Path(shutil.which("ssh")).parent),
            LD_PRELOAD=str(witness.library),
            **self.rig.env,
        )
        on_its_disk = [shutil.which(disk.prefix[0]), *disk.prefix[1:]]
        line = [COMMAND, "worker", "--name", name, "--config", str(folder / "worker.yaml")]
        worker = self.workers[name] = Service(shell, [*on_its_disk, *line], f"Worker {name} is ready")
        self._parts.callback(worker.kill)
        worker.launch()

    def _has_every_device(self):
        ready = [device for device in self.client.devices() if device.state in ("idle", "busy")]
        return len(ready) == len(PHONES) + 2 * len(WORKERS) + rack.DEVICES
