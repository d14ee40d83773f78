"""`benchfleet run` on stand-in phones, through the installed command."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from benchfleet_worker.native.build import AGENT_FILE
from tests.support import models, tflite
from tests.support.parts import eventually


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Shared, so that the agent is built once."""
    return tmp_path_factory.mktemp("home")


@pytest.fixture
def run(rig, home, tmp_path):
    started = []

    def start(model, *options):
        command = [Path(sys.executable).with_name("benchfleet"), "run", model, "--device", "kind=android"]
        process = subprocess.Popen(
            [*command, "--format", "json", *options],
            env=os.environ | {"BENCHFLEET_HOME": str(home)},
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()


def finish(process, status):
    data, progress = process.communicate(timeout=120)
    assert process.returncode == status, progress
    assert "Traceback" not in progress
    return json.loads(data or "[]"), progress


def agent_on(phone):
    for process in phone.processes():
        with suppress(psutil.NoSuchProcess):
            if process.name() == AGENT_FILE:
                return process
    return None


def assert_left_clean(*phones):
    """No agent outlives the command, though a last reading of the sensors may for a moment."""
    assert not any(map(agent_on, phones))
    eventually(lambda: not any(phone.processes() for phone in phones), 10)


def await_hang(phone):
    """The agent, once it has used more processor time than loading takes."""
    agent = eventually(lambda: agent_on(phone), what="the agent")
    eventually(lambda: agent.cpu_times().user > 0.5)
    return agent


def files_of(phone):
    stats = {path: path.stat() for path in phone.cache.glob("bundles/*/files/**/*")}
    return {path: (stat.st_ino, stat.st_mtime_ns) for path, stat in stats.items()}


def test_two_phones_run_together_and_are_pushed_to_once(rig, run, tmp_path):
    phones = [rig.plug(model="Pixel 8", serial=serial) for serial in ("A1", "B2")]
    model = models.external_data(tmp_path / "it's a $(model).onnx", location="data/weights.bin")
    first = run(model, "--iterations", "5")
    eventually(lambda: first.poll() is not None or all(map(agent_on, phones)))
    assert first.poll() is None, first.stderr.read()
    results, _ = finish(first, 0)
    assert sorted(result["device"] for result in results) == ["pixel-8-A1", "pixel-8-B2"]
    for result in results:
        assert len(result["samples_ms"]) == 5
        assert result["cooldown_s"] >= 10
        assert result["environment"]["os"] == "benchfleet/stand-in:14/1"

    before = [files_of(phone) for phone in phones]
    results, _ = finish(run(model, "--iterations", "5", "--cooldown", "0"), 0)
    assert len(results) == 2
    assert all(before) and [files_of(phone) for phone in phones] == before
    assert_left_clean(*phones)


def test_a_crash_and_a_hang_leave_no_process(rig, run, tmp_path):
    phones = [rig.plug(serial=serial) for serial in ("CRASHES", "HANGS")]
    process = run(models.hanging(tmp_path / "m.onnx"), "--cooldown", "0", "--timeout", "6")
    await_hang(phones[0]).send_signal(signal.SIGSEGV)
    _, progress = finish(process, 1)
    assert "SIGSEGV" in progress
    assert "6 s" in progress
    assert_left_clean(*phones)


def test_an_unplugged_phone_runs_its_job_again_and_ctrl_c_ends_it(phone, run, tmp_path):
    process = run(models.hanging(tmp_path / "m.onnx"), "--cooldown", "0")
    first = await_hang(phone)
    phone.unplug()
    eventually(lambda: not phone.processes(), what="the agent to notice its dead link")
    phone.replug()
    assert await_hang(phone) != first
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    assert_left_clean(phone)


# It starts only where the NPU's loader would find the skel. Its stub is found by name, as the real one's is.
QNN_BACKEND = """
char *getenv(const char *); int chdir(const char *); int access(const char *, int);
static const struct { unsigned backend; const char *name; unsigned api[6]; } own = {ID, NAME}, *all = &own;
long QnnInterface_getProviders(const void **list, unsigned *count) {
    *list = &all, *count = 1;
    return chdir(getenv("ADSP_LIBRARY_PATH")) || access("libQnnHtpV75Skel.so", 0);
}
"""


def test_qnn_gets_the_users_libraries_and_gives_no_number_without_an_npu(phone, run, tmp_path):
    def zig(line):
        subprocess.run([sys.executable, "-m", "ziglang", *line.split()], cwd=tmp_path, check=True)

    (tmp_path / "qnn.c").write_text(QNN_BACKEND)
    for kind, number in (("HTP", 6), ("CPU", 3)):
        (tmp_path / kind).mkdir()
        (tmp_path / kind / "libQnnHtpV75Skel.so").write_text("for Hexagon")
        zig(f'cc -ffreestanding -nostdlib -O1 -fPIC -DID={number} -DNAME="{kind}_QTI" -c qnn.c -o qnn.o')
        link, stub = "ld.lld -shared qnn.o", f"{kind}/libQnnHtpV75Stub.so"
        zig(f"{link} --soname=libc.so.6 -o libc.so.6")
        zig(f"{link} libc.so.6 --soname=libQnnHtpV75Stub.so -o {stub}")
        zig(f"{link} libc.so.6 {stub} -o {kind}/libQnnHtp.so")
    models.tiny(tmp_path / "m.onnx")
    (tmp_path / "s.yaml").write_text(
        "model: m.onnx\nbackend: qnn\ncases: [{backend_libraries: HTP}, {backend_libraries: CPU}]"
    )
    results, progress = finish(run("s.yaml"), 1)
    assert results == []
    real, renamed = (line for line in progress.splitlines() if line.startswith("Job "))
    assert "libonnxruntime_providers_qnn.so" in real
    assert "CPU_QTI" in renamed


def test_a_float_and_an_int8_tflite_model_run_on_a_phone(phone, run, tmp_path):
    floats = tflite.save(tmp_path / "float.tflite", tflite.dense())
    integers = tflite.save(tmp_path / "int8.tflite", tflite.quantised_dense())
    results, _ = finish(run(floats, integers, "--iterations", "5", "--cooldown", "0", "--check", "cpu"), 0)
    found = {(each["name"], each["runtime"], each["environment"]["quantized"]) for each in results}
    assert found == {("float", "litert", False), ("int8", "litert", True)}
    assert_left_clean(phone)
