from contextlib import ExitStack, closing

import pytest

from benchfleet_worker.config_ssh import SshSettings
from benchfleet_worker.devices.ssh.board import Board
from tests.support.sshd import Sshd


@pytest.fixture
def sshd(tmp_path):
    with Sshd(tmp_path / "board") as server:
        yield server


@pytest.fixture
def connect(sshd):
    """A board that has been checked once."""
    with ExitStack() as boards:

        def checked(host="pi", limit_bytes=2**30, silence_s=15, **settings):
            chosen = SshSettings(config_file=sshd.config, **settings)
            board = boards.enter_context(closing(Board("rack", host, chosen, limit_bytes, silence_s)))
            board.check()
            return board

        yield checked
