import re
import tempfile
from contextlib import ExitStack
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
import redis

from benchfleet import Client
from tests.deploy.conftest import MANUAL
from tests.deploy.containers import containers
from tests.support import models
from tests.support.parts import eventually


@pytest.fixture
def lab(project):
    """Every service, each started once those that it depends on are healthy."""
    config = project.render()
    order = TopologicalSorter({name: one.get("depends_on", ()) for name, one in config["services"].items()})
    order.prepare()
    # Not under pytest's own folder, which PostgreSQL's user can't enter.
    with tempfile.TemporaryDirectory(prefix="benchfleet-test-") as folder, ExitStack() as started:
        Path(folder).chmod(0o711)
        services = containers(config, Path(folder))
        while ready := order.get_ready():
            for name in ready:
                assert not services[name].is_healthy(), f"{name}'s health check passes before it has started"
                services[name].start()
                started.callback(services[name].stop)
            for name in ready:
                eventually(services[name].is_up, what=name)
                order.done(name)
        yield services


def test_a_model_runs_through_the_services_commands(lab, tmp_path):
    coordinator = lab["coordinator"]
    url = f"http://127.0.0.1:{coordinator.ports['8000']}"
    create_token = re.search(r"exec -T coordinator (benchfleet token create .*)\)", MANUAL)[1]
    token = coordinator.execute(*create_token.split(), check=True).stdout.strip()

    user = ["env", "-i", f"PATH={coordinator.env['PATH']}", f"BENCHFLEET_HOME={tmp_path / 'user'}"]
    user += [f"BENCHFLEET_URL={url}", f"BENCHFLEET_TOKEN={token}"]
    model = models.tiny(tmp_path / "tiny.onnx")
    ran = coordinator.execute(*user, "benchfleet", "run", model, "--device", "kind=cpu", "--iterations", "20")
    assert ran.returncode == 0, ran.stderr
    with Client(url, token) as client:
        assert [device.name for device in client.devices() if device.kind == "cpu"] == ["docker-cpu"]
        (result,) = client.results()
    assert (result.device, result.backend, result.iterations) == ("docker-cpu", "cpu", 20)
    assert result.median_ms > 0

    without_password = redis.Redis("127.0.0.1", int(coordinator.ports["6379"]))
    with without_password, pytest.raises(redis.AuthenticationError):
        without_password.ping()

    assert [lab[name].stop() for name in ("worker", "gpu-worker", "phone-worker")] == [0, 0, 0]
    assert lab["postgres"].stop() == 0
    eventually(lambda: not coordinator.is_healthy(), what="the coordinator to miss its database")
    assert [coordinator.stop(), lab["redis"].stop()] == [0, 0]
