"""Every kind of fault. Each is a generator: it strikes, yields to let the held job go on, and then mends."""

import hashlib
import json
import random
import shutil
import signal
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

import psutil
import redis

from tests.chaos import rack
from tests.chaos.aiming import RACK_STAGES, STAGES, within
from tests.chaos.lab import LEASE_S, PHONES, SELECTORS, ChaosLab
from tests.chaos.processes import family, filled, signal_all
from tests.chaos.workload import Workload, patiently

_VISIBILITY_TIMEOUT_S = 3600
"""Celery's, on Redis."""


@dataclass
class Target:
    """Where the held job is."""

    lab: ChaosLab
    workload: Workload
    sweep: str
    stage: str
    machine: str
    worker: str
    attempt: str | None
    job: str | None
    hold: object
    chance: random.Random
    notes: list
    broken: list
    missed: bool = False

    def outage(self):
        """Mostly a blip, and sometimes longer than a lease."""
        time.sleep(LEASE_S * self.chance.choice([0.1, 0.25, 0.5, 1.5]))


@dataclass(frozen=True)
class Kind:
    strike: Callable
    claims: tuple[str, ...] = ()
    """No two faults that claim the same part run at once. Each also claims its machine."""
    machines: tuple[str, ...] = tuple(SELECTORS)
    stages: tuple[str, ...] = STAGES
    on_exchange: bool = False
    """It acts on the held request itself."""


@contextmanager
def _frozen(processes):
    signal_all(processes, signal.SIGSTOP)
    try:
        yield
    finally:
        signal_all(processes, signal.SIGCONT)


def freeze(processes_of, at):
    with _frozen(processes_of(at)):
        yield
        at.outage()


def end_service(service_of, number, at):
    service = service_of(at)
    assert service.process.poll() is None, f"it ended by itself; see {service.log}"
    service.process.send_signal(number)
    yield
    service.process.wait(90)
    at.outage()
    service.keep_launching()


def kill_server(server_of, at):
    server = server_of(at)
    server.process.send_signal(signal.SIGSTOP)  # So that it starts no child that would be missed.
    signal_all(family(server.process.pid), signal.SIGKILL)
    yield
    server.process.wait()
    at.outage()
    server.start()


def restart_database(at):
    at.lab.postgres.stop()
    yield
    at.lab.postgres.start()


def restart_redis(at):
    """From a snapshot, so messages that were taken since then come back."""
    with redis.Redis.from_url(at.lab.redis.url) as client:
        client.save()
    at.lab.redis.process.terminate()
    yield
    at.lab.redis.process.wait()
    at.lab.redis.start()


def flush_redis(at):
    with redis.Redis.from_url(at.lab.redis.url) as client:
        client.flushall()
    yield


def end_adb_server(number, at):
    server = at.lab.rig.server
    server.send_signal(number)
    yield
    with suppress(psutil.NoSuchProcess):
        within(30, lambda: server.status() == psutil.STATUS_ZOMBIE)
    at.outage()
    at.lab.rig.start_server()
    for phone in at.lab.phones.values():
        at.lab.rig.connect(phone.address)


def cut_phone(how, at):
    phone = at.lab.phones[at.machine]
    how(phone)
    yield
    at.outage()
    phone.replug()


def freeze_phone(at):
    phone = at.lab.phones[at.machine]
    phone.freeze()
    yield
    at.outage()
    phone.thaw()


def kill_sshd(at):
    """The board's programs run on."""
    signal_all([*at.lab.board.sessions(), at.lab.board.listener], signal.SIGKILL)
    yield
    at.outage()
    at.lab.board.power_off()
    at.lab.board.start()


def reboot_board(at):
    at.lab.board.power_off()
    yield
    at.outage()
    at.lab.board.start()


def fill_disk(folder_of, at):
    with filled(folder_of(at)):
        yield
        time.sleep(LEASE_S / 2)


def skew_clock(at):
    """It stays wrong until the next such fault."""
    seconds = at.chance.choice([-1, 1]) * at.chance.choice([90, 7200, 400 * 86400])
    at.lab.witnesses[f"host-{at.worker}"].skew_clock(seconds)
    yield


@contextmanager
def _cut_off(at):
    at.lab.traffic.cut_off.add(at.worker)
    try:
        yield
    finally:
        at.lab.traffic.cut_off.discard(at.worker)


def outstay_lease(absence, at):
    """The worker returns while the other one is measuring on its device, if that one gets so far."""
    with absence(at):
        if at.stage != "measuring":  # A benchmark that has begun runs on, and is in the other's way.
            at.hold.release()
        time.sleep(LEASE_S * 0.75)
        rival = at.lab.witnesses[at.machine].hold("measuring")
        if at.machine.startswith("host"):
            time.sleep(LEASE_S)
        elif within(
            3 * LEASE_S, lambda: rival.caught and at.lab.latest_start_on(at.machine).party != at.worker
        ):
            at.notes.append("a worker returned while the other was measuring on its device")
    time.sleep(LEASE_S / 3)
    rival.release()
    yield


def outlast_visibility_timeout(at):
    """The job runs for two leases. By its worker's clock that is hours, and Celery delivers it again."""
    witness, tag = at.lab.witnesses[f"host-{at.worker}"], f"lost-ack-{at.attempt}"
    witness.skew_clock(0)
    with redis.Redis.from_url(at.lab.redis.url) as client:
        if at.attempt in at.lab.broker.messages:
            queue, message = at.lab.broker.messages[at.attempt]
            client.hset("unacked", tag, json.dumps([message, "", queue]))
            client.zadd("unacked_index", {tag: time.time()})
        witness.skew_clock(2 * _VISIBILITY_TIMEOUT_S)
        time.sleep(2 * LEASE_S)
        at.missed = at.attempt not in at.lab.broker.messages or client.hexists("unacked", tag)
    yield


def copy_message(copies, at):
    """The next job that is sent is the one hit."""
    at.lab.broker.copies.put(copies)
    yield
    at.missed = not within(5 * LEASE_S, at.lab.broker.copies.empty)
    at.stage = "sent"


def tamper(fate, at):
    at.hold.fate = fate
    yield


def cancel(at):
    """The first reply is lost, so the user cancels again."""
    sweep = at.job and at.job.rpartition(".")[0]
    acknowledged = [each.reply.get("id") for each in at.lab.traffic.exchanges if each.action == "sweeps"]
    at.missed = not sweep or sweep not in acknowledged  # It may be a health check's.
    if not at.missed:
        at.lab.traffic.lose_reply(lambda each: each.action == "cancel" and each.subject == sweep)
        patiently(lambda: at.lab.user.cancel(sweep))
    yield


def kill_coordinators(at):
    for coordinator in at.lab.coordinators.values():
        coordinator.kill()
    yield
    at.outage()
    for coordinator in at.lab.coordinators.values():
        coordinator.launch()
    for coordinator in at.lab.coordinators.values():
        coordinator.keep_launching()


def go_on_without_leader(at):
    """It stays frozen until the other has run a new job."""
    with _frozen(family(_leader(at).process.pid)):
        yield
        sweep = at.workload.add(f"{at.sweep}-meanwhile", [SELECTORS[rack.NAME]])
        if within(20 * LEASE_S, lambda: patiently(lambda: at.lab.client.sweep(sweep.id)).done):
            at.notes.append("the follower ran a job while the leader was frozen")
        else:
            at.broken.append(f"sweep {sweep.id} didn't run while one coordinator was frozen")


def jump_clock(seconds, at):
    clock = at.lab.clocks[at.chance.choice([_leader, _leader, _follower])(at)]
    clock.skew_clock(seconds)
    yield
    at.outage()
    clock.skew_clock(0)


def fill_database(at):
    at.lab.set_database_full(True)
    yield
    at.outage()
    at.lab.set_database_full(False)


def start_namesake(at):
    """A cloned image: its home is a copy too."""
    original, folder = at.lab.folder / rack.NAME, at.lab.folder / f"clone-{at.sweep}"
    shutil.copytree(original / "home", folder / "home", ignore=shutil.ignore_patterns("spool"))
    clone = at.lab.rack_worker(folder)
    clone.launch()
    yield
    if not within(20 * LEASE_S, lambda: clone.process.poll() is not None) or rack.timings(folder):
        at.broken.append(f"a second worker of one name was accepted; see {clone.log}")
    clone.kill()


def damage_stored_file(at):
    """Its size stays, and the user sends the good one again."""
    content = at.workload.model_of(at.sweep).read_bytes()
    stored = at.lab.home / "blobs" / hashlib.sha256(content).hexdigest()
    stored.chmod(0o600)
    stored.write_bytes(bytes(len(content)))
    at.workload.upload_again(at.sweep)
    if stored.read_bytes() != content:
        at.broken.append(f"{stored} is still damaged")
    yield


def upload_without_end(length, at):
    """To each coordinator, a byte at a time."""
    head = f"PUT /api/v1/artifacts/{'0' * 64} HTTP/1.1\r\nHost: lab\r\nContent-Length: {length}\r\n"
    with ExitStack() as held:
        links = [
            held.enter_context(socket.create_connection(("127.0.0.1", port)))
            for port in at.lab.ports.values()
        ]
        for link in links:
            link.sendall(f"{head}Authorization: Bearer {at.lab.token}\r\n\r\n".encode())
        yield
        for link in links * 5:
            with suppress(ConnectionError):  # It was refused.
                link.send(b"x")
            time.sleep(0.05)


def _leader(at):
    return at.lab.leader_and_follower()[0]


def _follower(at):
    return at.lab.leader_and_follower()[1]


def _worker(at):
    return at.lab.workers[at.worker]


def _worker_process(at):
    """Without its agents, which run on."""
    return [psutil.Process(_worker(at).process.pid)]


def _of(part, *strike, **limits):
    return Kind(partial(*strike), (part,), **limits)


def _on_phone(*strike, **limits):
    return Kind(partial(*strike), machines=PHONES, **limits)


def _on_board(*strike):
    return Kind(partial(*strike), machines=("board",))


def _on_exchange(fate, stages):
    return Kind(partial(tamper, fate), stages=stages, on_exchange=True)


def _on_batch(fate):
    return replace(_on_exchange(fate, RACK_STAGES[1:]), machines=(rack.NAME,))


_SHARED = (*PHONES, "board")
_REAL = tuple(machine for machine in SELECTORS if machine != rack.NAME)
_SAID = ("sent", "pushing", "cooling", "measuring", "posting")
KINDS = {
    "leader killed": _of("coordinator", end_service, _leader, signal.SIGKILL),
    "leader frozen": _of("coordinator", freeze, lambda at: family(_leader(at).process.pid)),
    "leader restarted": _of("coordinator", end_service, _leader, signal.SIGTERM),
    "leader frozen for good": Kind(go_on_without_leader, ("coordinator", rack.NAME)),
    "follower killed": _of("coordinator", end_service, _follower, signal.SIGKILL),
    "follower frozen": _of("coordinator", freeze, lambda at: family(_follower(at).process.pid)),
    "both coordinators killed": _of("coordinator", kill_coordinators),
    "coordinator's clock 400 days on": _of("clocks", jump_clock, 400 * 86400),
    "coordinator's clock an hour back": _of("clocks", jump_clock, -3600),
    "stored file damaged": Kind(damage_stored_file, stages=("queued",), on_exchange=True),
    "upload too large": _of("coordinator", upload_without_end, 2**40),
    "upload drips": _of("coordinator", upload_without_end, 2**20),
    "worker cloned": Kind(start_namesake, machines=(rack.NAME,), stages=RACK_STAGES),
    "worker killed": _of("workers", end_service, _worker, signal.SIGKILL),
    "worker frozen": _of("workers", freeze, _worker_process),
    "worker restarted": _of("workers", end_service, _worker, signal.SIGTERM),
    "worker frozen past its lease": _of(
        "workers", outstay_lease, lambda at: _frozen(_worker_process(at)), machines=_SHARED, stages=STAGES[1:]
    ),
    "worker cut off past its lease": _of(
        "workers", outstay_lease, _cut_off, machines=_SHARED, stages=STAGES[1:]
    ),
    "worker's disk full": _of(
        "workers' disks", fill_disk, lambda at: at.lab.disks[at.worker].path, machines=_REAL
    ),
    "worker's clock skewed": _of("clocks", skew_clock, machines=_REAL),
    "Redis killed": _of("redis", kill_server, lambda at: at.lab.redis),
    "Redis frozen": _of("redis", freeze, lambda at: family(at.lab.redis.process.pid)),
    "Redis restarted": _of("redis", restart_redis),
    "Redis flushed": _of("redis", flush_redis),
    "database killed": _of("database", kill_server, lambda at: at.lab.postgres),
    "database frozen": _of("database", freeze, lambda at: family(at.lab.postgres.process.pid)),
    "database restarted": _of("database", restart_database),
    "database's disk full": _of("database", fill_database),
    "adb server killed": Kind(partial(end_adb_server, signal.SIGKILL), PHONES, PHONES),
    "adb server frozen": Kind(partial(freeze, lambda at: [at.lab.rig.server]), PHONES, PHONES),
    "adb server restarted": Kind(partial(end_adb_server, signal.SIGTERM), PHONES, PHONES),
    "phone unplugged": _on_phone(cut_phone, lambda phone: phone.unplug()),
    "phone frozen": _on_phone(freeze_phone),
    "phone rebooted": _on_phone(cut_phone, lambda phone: phone.power_off()),
    "phone's disk full": _on_phone(fill_disk, lambda at: at.lab.phones[at.machine].root / "data/local/tmp"),
    "sshd killed": _on_board(kill_sshd),
    "sshd frozen": _on_board(freeze, lambda at: [at.lab.board.listener, *at.lab.board.sessions()]),
    "board rebooted": _on_board(reboot_board),
    "message dropped": _of("messages", copy_message, 0, stages=("queued",), on_exchange=True),
    "message repeated": _of("messages", copy_message, 3, stages=("queued",), on_exchange=True),
    "request dropped": _on_exchange("drop request", ("queued", *_SAID)),
    "reply dropped": _on_exchange("drop reply", _SAID),
    "request repeated": _on_exchange("repeat", ("queued", *_SAID)),
    "batch dropped": _on_batch("drop request"),
    "batch's reply dropped": _on_batch("drop reply"),
    "batch repeated": _on_batch("repeat"),
    "submit's reply lost": _on_exchange("drop reply", ("queued",)),
    "cancel's reply lost": Kind(cancel, stages=STAGES[1:]),
    "job outlasts the visibility timeout": Kind(
        outlast_visibility_timeout, ("redis", "clocks"), stages=("measuring",)
    ),
}
