"""The native agent on a real build of ncnn."""

import os
import re
import struct
import threading
from pathlib import Path
from platform import machine

import psutil
import pytest

import benchfleet_agents
from benchfleet_worker.native.build import AGENT_FILE, agent_bundle
from benchfleet_worker.native.ncnn_library import LIBRARY_FILE, library_bundle
from benchfleet_worker.transports.base import Command
from tests.agents.driver import Agent
from tests.android.links import bundle_of, transport_of
from tests.rig.phones import PhoneRig
from tests.support.ncnn_library import ncnn_library
from tests.support.parts import ROOT, eventually
from tests.support.webgpu import software_adapter

INPUT = "Input data 0 1 data"
CONVOLUTION = "Convolution conv 1 1 data out 0=4 1=3 5=1 6=108"
WEIGHT_BYTES = 4 + 108 * 4 + 4 * 4  # a flag, the kernel and the bias
# Those that the benchmark program of ncnn turns on.
SWITCHES = ["winograd_convolution", "sgemm_convolution", "int8_inference", "packing_layout", "int8_storage"]
SWITCHES += ["int8_arithmetic", "fp16_packed", "fp16_storage", "fp16_arithmetic"]


def param(*layers):
    blobs = sum(int(layer.split()[3]) for layer in layers)
    return "\n".join(["7767517", f"{len(layers)} {blobs}", *layers, ""])


def load(agent, model, backend="cpu", **settings):
    agent.send("load", runtime="ncnn", model=str(model), backend=backend, **agent.always, **settings)
    return agent.answer()


def tensor(*shape, name="data"):
    return name, "float32", shape, struct.pack("<f", 0.01)


@pytest.fixture
def library():
    return ncnn_library()


@pytest.fixture
def network(tmp_path):
    def write(*layers):
        (tmp_path / "net.param").write_text(param(*layers or (INPUT, CONVOLUTION)))
        return tmp_path / "net.param"

    return write


def test_our_declarations_match_the_header(library):
    header = library.with_name("c_api.h").read_text()
    ours = (Path(benchfleet_agents.__file__).parent / "native/ncnn/api.h").read_text()
    handles = {"option": "Option", "mat": "Mat", "extractor": "Extractor", "datareader": "Reader*"}

    def spelt_our_way(declared):
        declared = re.sub(r"(const )?ncnn_(\w+)_t\b", lambda m: handles.get(m[2], "Wrapper*"), declared)
        return declared.replace(" ", "")

    calls = re.findall(r"^    CALL\((.+)\)", ours, re.MULTILINE)
    assert len(calls) > 25
    for call in calls:
        result, name, *parameters = call.replace(" ", "").split(",")
        theirs = re.search(rf"NCNN_EXPORT (.+) ncnn_{name}\((.+)\);", header)
        types = [theirs[1], *(re.sub(r" \w+$", "", each.strip()) for each in theirs[2].split(","))]
        assert [result, *parameters] == list(map(spelt_our_way, types)), name


@pytest.mark.parametrize("name", ["mobilenet_v1", "mobilenet_v1_int8", "mobilenet_v2"])
def test_a_mobilenet_runs_on_zero_weights(start, name):
    agent = start()
    loaded = load(agent, ROOT / f"examples/ncnn/{name}.param", threads=1)
    assert loaded["inputs"] == [{"name": "image", "dtype": "float32", "shape": None}]
    assert agent.bind(tensor(3, 224, 224, name="image")) == {"event": "ready"}
    assert len(agent.samples(warmup_runs=0, min_runs=1, max_runs=1)) == 1


def test_what_is_loaded_is_described(start, network):
    loaded = load(start(), network(), threads=3)
    assert re.fullmatch(r"1\.0\.\d{8}", loaded["runtime_version"])
    assert (loaded["nodes"], loaded["cpu_fallback_nodes"], loaded["environment"]["threads"]) == (1, 0, 3)
    assert all(loaded["environment"]["options"][f"use_{switch}"] for switch in SWITCHES)


def test_an_affinity_alone_gives_one_thread_a_core(start, network):
    assert load(start(), network(), affinity=[min(os.sched_getaffinity(0))])["environment"]["threads"] == 1


def test_every_thread_stays_on_the_cores_given(start, network, program):
    core, agent = min(os.sched_getaffinity(0)), start()
    load(agent, network(), threads=3, affinity=[core])
    agent.bind(tensor(3, 64, 64))
    agent.send("run", blocks=[{"min_runs": 1, "max_runs": 10**9, "min_time_s": 600}])
    (running,) = [
        child for child in psutil.Process().children(recursive=True) if child.cmdline() == [program]
    ]
    eventually(lambda: running.num_threads() == 4, what="three threads beside the link's")
    masks = [os.sched_getaffinity(thread.id) for thread in running.threads()]
    assert masks.count({core}) >= 3


@pytest.mark.parametrize("switch", SWITCHES)
def test_a_switch_changes_only_itself(start, network, switch):
    """The report reads ncnn's memory and most switches are set by its setters, so each checks the other."""
    usual = load(start(), network())["environment"]["options"]
    changed = load(start(), network(), options={f"use_{switch}": False})["environment"]["options"]
    follows = {"use_fp16_arithmetic", "use_int8_arithmetic"} - {f"use_{switch}"}
    assert {name for name in usual if usual[name] != changed[name]} - follows == {f"use_{switch}"}


@pytest.mark.parametrize("option", ["use_magic", "num_threads", "use_vulkan_compute"])
def test_a_switch_that_cannot_be_set_is_refused(start, network, option):
    agent = start()
    assert option in agent.failure(load(agent, network(), options={option: True}))


@pytest.mark.parametrize(
    ("size", "said"),
    [(WEIGHT_BYTES, None), (WEIGHT_BYTES - 1, "too short"), (0, "too short"), (WEIGHT_BYTES + 1, "too long")],
)
def test_the_weights_must_fit_exactly(start, network, tmp_path, size, said):
    (tmp_path / "net.bin").write_bytes(bytes(size))
    agent = start()
    answer = load(agent, network(), weights=str(tmp_path / "net.bin"))
    assert said in agent.failure(answer) if said else answer["event"] == "loaded"


@pytest.mark.parametrize(
    ("text", "said"), [(param(INPUT, "Teleport t 1 1 data out"), "Teleport not exists"), ("hello", "magic")]
)
def test_a_network_that_does_not_load_fails_in_ncnns_words(start, tmp_path, text, said):
    (tmp_path / "bad.param").write_text(text)
    agent = start()
    assert said in agent.failure(load(agent, tmp_path / "bad.param"))
    assert said in agent.process.stderr()


def test_every_output_is_computed_so_a_fault_in_the_last_one_shows(start, network):
    layers = ["Split s 1 2 data a b", "ReLU r 1 1 a good", "Reshape x 1 1 b bad 0=1000000000 1=1000000"]
    agent = start()
    load(agent, network(INPUT, *layers))
    agent.bind(tensor(3, 8, 8))
    assert "failed to compute bad" in agent.failure(agent.run())


@pytest.mark.parametrize("shape", [[5], [3, 5], [3, 5, 7], [2, 3, 5, 7]])
def test_inputs_of_every_rank(start, network, shape):
    agent = start()
    load(agent, network(INPUT, "Input more 0 1 more", "BinaryOp add 2 1 data more out"))
    assert agent.bind(tensor(*shape, name="more"), tensor(*shape)) == {"event": "ready"}
    assert len(agent.samples()) == 5


@pytest.mark.parametrize(
    ("tensors", "said"),
    [([], "no data"), ([tensor(3, name="x")], "no tensor x"), ([tensor(1, 1, 3, 8, 8)], "1 to 4")],
)
def test_inputs_that_do_not_fit(start, network, tensors, said):
    agent = start()
    load(agent, network())
    assert said in agent.failure(agent.bind(*tensors))


def test_vulkan_fails_on_a_library_without_it(start, network):
    agent = start()
    assert "without Vulkan" in agent.failure(load(agent, network(), "vulkan"))


def test_a_library_that_is_not_ncnn(start, network, shared_library):
    agent = start(library=shared_library(machine(), "libc.so.6"))
    assert "is not ncnn" in agent.failure(load(agent, network()))


@pytest.fixture
def vulkan_library():
    if "TEST_NCNN_VULKAN" not in os.environ:
        pytest.skip("set TEST_NCNN_VULKAN to a libncnn.so built with Vulkan, which takes too long for CI")
    return os.environ["TEST_NCNN_VULKAN"]


def test_vulkan_runs_and_owns_up_to_a_software_gpu(start, network, vulkan_library):
    agent = start(software_adapter(), vulkan_library)
    loaded = load(agent, network(INPUT, CONVOLUTION, "ReLU on_cpu 1 1 out last 31=16"), "vulkan", gpu=0)
    assert (loaded["nodes"], loaded["cpu_fallback_nodes"]) == (2, 1)
    assert loaded["environment"]["software_gpu"] is True
    assert "SwiftShader" in loaded["environment"]["adapter"]
    agent.bind(tensor(3, 8, 8))
    assert len(agent.samples()) == 5


def test_vulkan_that_would_not_really_run_fails(start, network, vulkan_library):
    for env, layer, settings, said in [
        ({"VK_ICD_FILENAMES": "/nowhere"}, CONVOLUTION, {}, "Vulkan isn't running"),
        (software_adapter(), CONVOLUTION, {"gpu": 7}, "no Vulkan GPU 7"),
        (software_adapter(), f"{CONVOLUTION} 31=16", {}, "takes no layer"),
    ]:
        agent = start(env, vulkan_library)
        assert said in agent.failure(load(agent, network(INPUT, layer), "vulkan", **settings))


def test_it_runs_on_a_phone_over_adb(library, home, tmp_path, monkeypatch):
    with PhoneRig(tmp_path / "rig") as rig:
        for name, value in rig.env.items():
            monkeypatch.setenv(name, value)
        phone = transport_of(rig.plug(model="Pixel 8", serial="A1"))
        bundles = [
            agent_bundle(phone.platform, home),
            library_bundle(phone.platform, home, library),
            bundle_of(
                tmp_path, {"a.param": param(INPUT, CONVOLUTION).encode(), "a.bin": bytes(WEIGHT_BYTES)}
            ),
        ]
        programs, libraries, models = phone.stage(bundles, threading.Event(), lambda _: None)
        process = phone.launch(Command([f"{programs}/{AGENT_FILE}"]))
        agent = Agent(process, library=f"{libraries}/{LIBRARY_FILE}")
        loaded = load(agent, f"{models}/a.param", weights=f"{models}/a.bin", threads=2)
        assert loaded["event"] == "loaded", loaded
        assert agent.bind(tensor(3, 32, 32)) == {"event": "ready"}
        assert min(agent.samples()) > 0
