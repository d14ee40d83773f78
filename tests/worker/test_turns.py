"""Two workers, which share nothing but a phone or a board."""

import random
import threading
from contextlib import closing

import psutil
import pytest

from benchfleet_contract.uptime import uptime_s
from benchfleet_worker.attempts.agent import Agent
from benchfleet_worker.config_ssh import SshSettings
from benchfleet_worker.devices.ssh.board import Board
from benchfleet_worker.faults import JobFault, LabFault, Stopped
from benchfleet_worker.link.leases import Leases
from benchfleet_worker.runtimes.browser.phone import PhoneBrowser
from benchfleet_worker.transports.base import Command
from benchfleet_worker.transports.turns import Turn, during
from tests.android.conftest import phone, rig  # noqa: F401
from tests.android.links import bundle_of, pushed, shell_of, transport_of
from tests.ssh.conftest import sshd  # noqa: F401
from tests.support.parts import eventually

WHOLE = {"host": "exclusive"}


@pytest.fixture
def on_phone(phone):  # noqa: F811
    return transport_of(phone), transport_of(phone)


@pytest.fixture
def on_board(sshd):  # noqa: F811
    settings = SshSettings(config_file=sshd.config)
    with closing(Board("a", "pi", settings, 2**30)) as a, closing(Board("b", "pie", settings, 2**30)) as b:
        a.check()
        b.check()
        yield a.cpu.transport, b.cpu.transport


class Stubborn:
    """A program that ignores a hang-up, with a child that leaves its process group."""

    def __init__(self, transport, turn):
        self.seconds = str(random.SystemRandom().randrange(10**6, 10**7))
        script = f"trap '' HUP TERM; setsid sleep {self.seconds} >/dev/null 2>&1 & env sleep {self.seconds}"
        with during(turn):
            self.process = transport.launch(Command(["sh", "-c", script]))
        eventually(lambda: self.alive() == 2)

    def alive(self):
        lines = [each.info["cmdline"] or [] for each in psutil.process_iter(["cmdline"])]
        return sum(line[-2:] == ["sleep", self.seconds] for line in lines)


def load(process):
    Agent(lambda: process, 60, threading.Event(), []).load({})


@pytest.mark.parametrize("device", ["on_phone", "on_board"])
def test_a_new_turn_ends_the_old_one_for_good(device, request, tmp_path):
    first, second = request.getfixturevalue(device)
    stale, fresh, model = Turn(WHOLE), Turn(WHOLE), bundle_of(tmp_path, {"m": b"m"})
    old = Stubborn(first, stale)
    with during(fresh):
        pushed(second, model)
        assert not old.alive()
        new = second.launch(Command(["sh", "-c", "read -r word; echo $word; kill -9 $$"]))

    with during(stale):
        with pytest.raises(LabFault, match="taken the device over"):
            load(old.process)
        with pytest.raises(LabFault, match="taken the device over"):
            first.launch(Command(["true"]))
        with pytest.raises(LabFault, match="taken the device over"):
            pushed(first, model)
        old.process.kill()

    new.write(b"undisturbed\n")
    assert new.read_line(30) == b"undisturbed\n"
    with pytest.raises(JobFault, match="SIGKILL"):
        load(new)
    new.kill()


def test_a_boards_gpus_share_it_until_its_cpu_is_wanted(on_board):
    first, second = on_board
    gpus = [Stubborn(first, Turn({f"gpu{n}": "exclusive", "host": "shared"})) for n in range(2)]
    assert [each.alive() for each in gpus] == [2, 2]
    with during(Turn(WHOLE)):
        pushed(second)
    assert [each.alive() for each in gpus] == [0, 0]
    for each in gpus:
        each.process.kill()


def test_chrome_and_agents_take_turns_too(phone, on_phone):  # noqa: F811
    agent, browsing = Stubborn(on_phone[0], Turn({})), Turn({})
    with during(browsing):
        browser = PhoneBrowser(shell_of(phone).link, 1, "/")
    assert not agent.alive()
    eventually((phone.answers / "intent").exists)

    with during(Turn({})):
        pushed(on_phone[1])
    calls = (phone.answers / "calls").read_text().splitlines()
    assert calls[-2:] == [
        "settings delete global stay_on_while_plugged_in",
        "am force-stop com.android.chrome",
    ]
    with pytest.raises(LabFault, match="taken the device over"):
        eventually(lambda: browser.check(tab_gone=False))
    with during(browsing), pytest.raises(LabFault, match="taken the device over"):
        PhoneBrowser(shell_of(phone).link, 1, "/")


def test_a_lease_in_doubt_takes_no_turn(on_phone):
    running, leases, stop = Stubborn(on_phone[0], Turn({})), Leases(), threading.Event()
    leases.length_s = 30
    leases.begin("a", uptime_s() - 31)
    late = Turn({}, lambda: leases.wait_until_sure("a", stop))
    stop.set()
    with during(late):
        with pytest.raises(Stopped):
            on_phone[1].launch(Command(["true"]))
        assert running.alive() == 2
        leases.renew(["a"], uptime_s())
        on_phone[1].launch(Command(["true"])).kill()
    assert not running.alive()
