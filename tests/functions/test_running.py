"""Functions in real agents, without PyTorch."""

import json
import platform
import subprocess
import sys
from contextlib import closing
from statistics import median

import psutil
import pytest

from benchfleet_contract.errors import InputError
from benchfleet_worker.config import load_config
from benchfleet_worker.devices.host import CpuDevice
from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.python_start import libraries_to_preload
from benchfleet_worker.runtimes.registry import runtime_named
from benchfleet_worker.transports.local import MAX_WARM_PARENTS, LocalTransport
from tests.functions.conftest import Calls
from tests.support.shell import Shell

NOTHING = "def f():\n    return lambda: None"


def test_the_set_up_gets_typed_params_and_its_device_and_is_not_timed(call):
    measured = call(
        """
        import json, os, time
        class Suite:
            @staticmethod
            def f(device, **params):
                print(json.dumps([device, params, os.environ["CUDA_VISIBLE_DEVICES"]]))
                time.sleep(0.2)
                return lambda: (print("called"), time.sleep(0.002))
        """,
        "Suite.f",
        params=["n=3", "rate=0.5", "fast=true", "mode=a b"],
        iterations=5,
        warmup=2,
    )
    seen, *calls = "".join(call.log).splitlines()
    assert seen == json.dumps(["cpu", {"fast": True, "mode": "a b", "n": 3, "rate": 0.5}, ""])
    assert calls == ["called"] * 7
    assert (len(measured.samples_ms), measured.environment["calls_per_sample"]) == (5, 1)
    assert 2 <= min(measured.samples_ms) < 200 <= measured.load_ms
    assert measured.runtime_version == platform.python_version()
    assert measured.peak_memory_mb > 1 and measured.peak_gpu_memory_mb is None


@pytest.mark.parametrize("warmup", [0, 1, None])
def test_a_short_function_is_batched_though_its_first_call_is_slow(call, warmup):
    code = "import time\ndef f():\n    once = [0.01]\n    return lambda: once and time.sleep(once.pop())"
    measured = call(code, iterations=21, warmup=warmup)
    assert len(measured.samples_ms) == 21 and median(measured.samples_ms) < 0.01
    assert measured.environment["calls_per_sample"] > 16 and measured.first_run_ms >= 10


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import nowhere", ["Importing bench.py raised ModuleNotFoundError", '"bench.py", line 1']),
        ("def f(:", ["raised SyntaxError", '"bench.py", line 1']),
        ("def f():\n    1 / 0", ["The set-up f raised ZeroDivisionError", "line 2, in f\n    1 / 0"]),
        ("def f():\n    return lambda: {}['k']", ["f returned raised KeyError: 'k'", "line 2, in <lambda>"]),
        ("import sys\ndef f():\n    return lambda: sys.exit(0)", ["raised SystemExit: 0", "line 3"]),
        ("import os\ndef f():\n    return lambda: os._exit(0)", ["exited with status 0"]),
        ("def f():\n    raise ValueError('x' * 99999)", ["ValueError: xxx", "line 2"]),
        ("def ff(): ...", ["bench.py has no 'f'. Did you mean 'ff'?"]),
        ("from os import getcwd\ndef pack(): ...", ["It defines pack."]),
        ("f = 3", ["not a function"]),
        ("def f(): ...", ["f returned None"]),
        ("def f(size): ...", ["don't fit f(size): missing"]),
        ("def f():\n    async def later(): ...\n    return later", ["a call would not run"]),
    ],
)
def test_a_failure_shows_the_users_frames_and_none_of_ours(call, code, expected):
    with pytest.raises(JobFault) as raised:
        call(code)
    error = str(raised.value)
    assert all(part in error for part in expected), error
    assert len(error) < 8000
    assert not any(ours in error for ours in ("benchfleet", "importlib", "contextlib", str(call.folder)))


def uses_companions(call):
    files = [call.write("lib/sizes.py", "SIZE = 7"), call.write("table.txt", "first")]
    code = """
        from pathlib import Path
        from lib.sizes import SIZE
        def f():
            print(SIZE, Path("table.txt").read_text(), Path("junk").exists())
            Path("table.txt").write_text("second"), Path("junk").touch()
            return lambda: None
        """
    for _ in range(2):
        measured = call(code, files=[str(call.folder / "lib"), files[1]])
        assert call.log[-1].endswith("7 first False\n")
    return measured


def test_companions_are_importable_and_writing_to_them_harms_no_later_case(call):
    uses_companions(call)
    assert not list((call.folder / "home/functions").iterdir())


def test_a_board_runs_it_in_its_own_bare_python(tmp_path, connect):
    call = Calls(tmp_path, connect().cpu)
    assert "numpy" not in uses_companions(call).environment
    code = """
        from os import environ
        def f():
            raise OSError(environ["OMP_NUM_THREADS"], environ["CUDA_VISIBLE_DEVICES"])
        """
    with pytest.raises(JobFault, match=r"Errno 3\] \nTraceback.*\n  File \"bench.py\", line 3") as raised:
        call(code, threads=3)
    assert "benchfleet" not in str(raised.value)


def test_cases_share_a_parent_that_has_the_libraries_but_no_state(call):
    code = """
        import os, sys
        ready = "numpy" in sys.modules
        import numpy
        def f():
            print(os.getppid(), ready, hasattr(numpy, "mark"), len(os.listdir("/proc/self/task")))
            numpy.mark = numpy.ones((300, 300)) @ numpy.ones((300, 300))
            print(len(os.listdir("/proc/self/task")))
            return lambda: None
        """
    call(code, threads=1), call(code, threads=1)
    printed = "".join(call.log).split()
    assert printed[:5] == printed[5:]
    _, ready, marked, threads_before, threads_after = printed[:5]
    assert (ready, marked, threads_after) == ("True", "False", threads_before)


def test_warm_parents_are_bounded_and_a_busy_one_stays(tmp_path):
    before = set(psutil.Process().children())
    with closing(LocalTransport()) as local:
        busy = local.fork_agent("python", {}, start=runtime_named("python").start_variables)
        for threads in range(1, MAX_WARM_PARENTS + 3):
            Calls(tmp_path, CpuDevice("w", local, []))(NOTHING, threads=threads)
        assert len(set(psutil.Process().children()) - before) == MAX_WARM_PARENTS
        assert psutil.pid_exists(busy.pid)
        busy.kill()


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"b.py": "import os, numpy as np\nfrom torch.nn import Linear"}, ["numpy", "torch"]),
        ({"b.py": "import helper", "helper.py": "def f():\n    import torch.fft"}, []),
        ({"b.py": "def f():\n    import numpy\ndef other():\n    import torch"}, ["numpy"]),
        ({"b.py": "def f(way):\n    if way:\n        return abs\n    import torch"}, []),
        ({"b.py": "import numpy", "other.py": "import torch"}, ["numpy"]),
        ({"b.py": "from p import a", "p/a.py": "from . import c", "p/c.py": "import torch, b"}, ["torch"]),
        ({"b.py": "'''\nimport torch\n'''\nif False:\n    import scipy"}, []),
        ({"b.py": "import torch\ndef f(:"}, []),
        ({"b.py": "# import torch\nimport torchless"}, []),
        ({"b.py": "import os\nos.environ['OMP_PROC_BIND'] = 'true'\nimport torch"}, []),
        ({"b.py": "import torch", "torch.py": ""}, []),
    ],
)
def test_only_libraries_that_the_code_would_import_unchanged_are_preloaded(call, files, expected):
    paths = {name: call.folder / call.write(name, code) for name, code in files.items()}
    assert libraries_to_preload(paths, "b.py", "f") == expected


def test_the_worker_names_the_interpreter(tmp_path):
    config = tmp_path / "worker.yaml"
    config.write_text("kinds: [cpu]\npython: bare/bin/python")
    with pytest.raises(InputError, match="line 2: python: there is no program bare/bin/python"):
        load_config(config)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    with closing(LocalTransport(load_config(config).python)) as local:
        call = Calls(tmp_path, CpuDevice("w", local, []))
        assert call(NOTHING).environment["interpreter"] == str(tmp_path / "bare/bin/python")
        with pytest.raises(JobFault, match="No module named 'numpy'"):
            call("import numpy")


def test_the_command_skips_cuda_without_a_gpu_and_fails_one_case_alone(tmp_path):
    shell = Shell(tmp_path)
    (tmp_path / "home").mkdir()
    (tmp_path / "home/worker.yaml").write_text("kinds: [cpu]")
    (tmp_path / "bench.py").write_text("def f(n, device):\n    return lambda: 1 / n")
    [result] = shell.json("run bench.py:f --param n=1 --param device=cpu,cuda --iterations 4")
    assert (result["name"], result["params"], result["backend"]) == ("bench.f", {"n": 1}, "cpu")
    with shell.start("run bench.py:f --param n=0,2 --iterations 4") as process:
        _, errors = process.communicate()
    assert process.returncode == 1 and "return lambda: 1 / n" in errors
    states = sorted(job["state"] for job in shell.json("jobs --all"))
    assert states == ["failed", "skipped", "succeeded", "succeeded"]
