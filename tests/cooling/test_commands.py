import sys

from tests.command.conftest import on_host  # noqa: F401


def test_a_commands_own_work_is_not_a_competitors(on_host):  # noqa: F811
    spin = "import time\nwhile time.process_time() < 0.4: pass\ntime.sleep(1)"
    found = on_host.script(f"{sys.executable} -c '{spin}'").conditions
    assert found.during
    if sys.platform == "linux":
        assert found.after.cpu.agent_s - found.before.cpu.agent_s > 0.3
