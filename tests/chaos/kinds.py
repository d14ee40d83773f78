"""Every kind of fault: its name, what strikes, and where it may."""

import signal
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from tests.chaos import rack
from tests.chaos.aiming import RACK_STAGES, STAGES
from tests.chaos.faults import (
    cancel,
    copy_message,
    cut_off,
    cut_phone,
    damage_stored_file,
    end_adb_server,
    end_service,
    fill_database,
    fill_disk,
    flush_redis,
    freeze,
    freeze_phone,
    frozen,
    go_on_without_leader,
    jump_clock,
    kill_coordinators,
    kill_server,
    kill_sshd,
    outlast_visibility_timeout,
    outstay_lease,
    reboot_board,
    restart_database,
    restart_redis,
    skew_clock,
    start_namesake,
    tamper,
    the_follower,
    the_leader,
    the_worker,
    the_worker_process,
    upload_without_end,
)
from tests.chaos.lab import PHONES, SELECTORS
from tests.chaos.processes import family


@dataclass(frozen=True)
class Kind:
    strike: Callable
    claims: tuple[str, ...] = ()
    """No two faults that claim the same part run at once. Each also claims its machine."""
    machines: tuple[str, ...] = tuple(SELECTORS)
    stages: tuple[str, ...] = STAGES
    on_exchange: bool = False
    """It acts on the held request itself."""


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
    "leader killed": _of("coordinator", end_service, the_leader, signal.SIGKILL),
    "leader frozen": _of("coordinator", freeze, lambda at: family(the_leader(at).process.pid)),
    "leader restarted": _of("coordinator", end_service, the_leader, signal.SIGTERM),
    "leader frozen for good": Kind(go_on_without_leader, ("coordinator", rack.NAME)),
    "follower killed": _of("coordinator", end_service, the_follower, signal.SIGKILL),
    "follower frozen": _of("coordinator", freeze, lambda at: family(the_follower(at).process.pid)),
    "both coordinators killed": _of("coordinator", kill_coordinators),
    "coordinator's clock 400 days on": _of("clocks", jump_clock, 400 * 86400),
    "coordinator's clock an hour back": _of("clocks", jump_clock, -3600),
    "stored file damaged": Kind(damage_stored_file, stages=("queued",), on_exchange=True),
    "upload too large": _of("coordinator", upload_without_end, 2**40),
    "upload drips": _of("coordinator", upload_without_end, 2**20),
    "worker cloned": Kind(start_namesake, machines=(rack.NAME,), stages=RACK_STAGES),
    "worker killed": _of("workers", end_service, the_worker, signal.SIGKILL),
    "worker frozen": _of("workers", freeze, the_worker_process),
    "worker restarted": _of("workers", end_service, the_worker, signal.SIGTERM),
    "worker frozen past its lease": _of(
        "workers",
        outstay_lease,
        lambda at: frozen(the_worker_process(at)),
        machines=_SHARED,
        stages=STAGES[1:],
    ),
    "worker cut off past its lease": _of(
        "workers", outstay_lease, cut_off, machines=_SHARED, stages=STAGES[1:]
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
