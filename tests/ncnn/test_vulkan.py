"""The wheel on Mesa's lavapipe, a Vulkan device that runs on the CPU."""

import contextlib
from pathlib import Path

import pytest

from benchfleet_worker.runtimes.registry import runtime_named
from benchfleet_worker.transports.local import LocalTransport
from tests.agents.driver import Agent
from tests.support.networks import CONVOLUTION, INPUT, network
from tests.support.parts import missing


def lavapipe():
    """The variables that make it the only Vulkan device."""
    found = sorted(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    if not found:
        missing("lavapipe isn't installed: apt-get install mesa-vulkan-drivers")
    return {"VK_ICD_FILENAMES": str(found[0])}


@pytest.fixture(scope="module")
def start():
    with contextlib.closing(LocalTransport()) as transport:
        yield lambda env: Agent(
            transport.fork_agent("ncnn", env, start=runtime_named("ncnn").start_variables), runtime="ncnn"
        )


def test_layers_left_to_the_cpu_are_counted_and_a_uuid_picks_the_device(start, tmp_path):
    path = network(tmp_path / "n.param", INPUT, CONVOLUTION, "ReLU relu 1 1 y z 31=16")  # 16: no Vulkan
    loaded = start(lavapipe()).load(path, "vulkan")
    assert (loaded["nodes"], loaded["cpu_fallback_nodes"]) == (2, 1)
    uuid = loaded["environment"]["gpu_uuid"]
    assert set(uuid) > {"0", "-"}
    assert start(lavapipe()).load(path, "vulkan", gpu_uuid=uuid)["environment"]["gpu"] == 0


@pytest.mark.parametrize(
    ("chosen", "mask", "message"),
    [
        ({"gpu": 1}, 0, "index 1 is not among the Vulkan devices (0: llvmpipe"),
        ({"gpu_uuid": "11111111-2222-3333-4444-555555555555"}, 0, "not among the Vulkan devices"),
        ({}, 16, "all would run on the CPU"),
    ],
)
def test_another_device_never_stands_in(start, tmp_path, chosen, mask, message):
    agent, path = start(lavapipe()), network(tmp_path / "n.param", INPUT, f"{CONVOLUTION} 31={mask}")
    assert message in agent.failure(agent.load(path, "vulkan", **chosen))


def test_no_driver_is_a_failure(start, tmp_path):
    agent = start({"VK_ICD_FILENAMES": str(tmp_path / "none.json")})
    assert "no Vulkan device" in agent.failure(agent.load(network(tmp_path / "n.param"), "vulkan"))
