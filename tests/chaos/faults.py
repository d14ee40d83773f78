"""What faults do. Each is a generator: it strikes, yields to let the held job go on, and then mends."""

import hashlib
import json
import random
import shutil
import signal
import socket
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

import psutil
import redis

from tests.chaos import rack
from tests.chaos.aiming import within
from tests.chaos.lab import LEASE_S, SELECTORS, ChaosLab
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


@contextmanager
def frozen(processes):
    signal_all(processes, signal.SIGSTOP)
    try:
        yield
    finally:
        signal_all(processes, signal.SIGCONT)


def freeze(processes_of, at):
    with frozen(processes_of(at)):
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
def cut_off(at):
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
    with frozen(family(the_leader(at).process.pid)):
        yield
        sweep = at.workload.add(f"{at.sweep}-meanwhile", [SELECTORS[rack.NAME]])
        if within(20 * LEASE_S, lambda: patiently(lambda: at.lab.client.sweep(sweep.id)).done):
            at.notes.append("the follower ran a job while the leader was frozen")
        else:
            at.broken.append(f"sweep {sweep.id} didn't run while one coordinator was frozen")


def jump_clock(seconds, at):
    clock = at.lab.clocks[at.chance.choice([the_leader, the_leader, the_follower])(at)]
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


def the_leader(at):
    return at.lab.leader_and_follower()[0]


def the_follower(at):
    return at.lab.leader_and_follower()[1]


def the_worker(at):
    return at.lab.workers[at.worker]


def the_worker_process(at):
    """Without its agents, which run on."""
    return [psutil.Process(the_worker(at).process.pid)]
