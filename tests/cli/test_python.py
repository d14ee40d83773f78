"""`Client()` in a script of its own, on the embedded lab; and how a Python call is read."""

import json
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from benchfleet.client.sweeps import as_request
from benchfleet.filters import period
from benchfleet_contract.errors import InputError
from tests.support import models
from tests.support.shell import Shell

SCRIPT = """
import json, os, signal, threading, time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from benchfleet import Client
from benchfleet_contract.errors import JobsFailedError

def children():
    return "".join(each.read_text() for each in Path("/proc/self/task").glob("*/children")).split()

quick = dict(iterations=2, warmup=0, cooldown=0, max_repeats=0)
client, seen = Client(), {}
seen["idle"] = [len(client.results(since="90d")), children()]
with ThreadPoolExecutor() as pool, Client() as other:
    paired = pool.submit(other.ab, Path("tiny.onnx"), "tiny.onnx", max_pairs=2, **quick)
    try:
        client.run(["tiny.onnx", "broken.onnx"], threads=[1, 2], **quick)
    except JobsFailedError as error:
        frame = error.results.to_dataframe()
        is_timed = bool(frame["metric.median_ms"].gt(0).all())
        seen["run"] = frame[["name", "param.threads"]].values.tolist(), is_timed
        seen["failed"] = [job.name for job in error.results.failed], "broken" in str(error)
    seen["pairs"] = paired.result().pairs

def interrupt():
    while not client.jobs(state="running"):
        time.sleep(0.05)
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt).start()
try:
    client.run("tiny.onnx", cooldown=60)
except KeyboardInterrupt:
    seen["interrupted"] = [client.sweeps()[0].status, children()]
print(json.dumps(seen))
"""


def test_a_script_runs_compares_and_is_interrupted_with_no_server(tmp_path):
    environment = Shell(tmp_path).environment
    models.tiny(tmp_path / "tiny.onnx")
    (tmp_path / "broken.onnx").write_text("no model")
    (tmp_path / "script.py").write_text(SCRIPT)
    ran = subprocess.run(
        [sys.executable, "script.py"],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (ran.returncode, ran.stderr) == (0, "")
    assert json.loads(ran.stdout) == {
        "idle": [0, []],
        "run": [[["tiny", 1], ["tiny", 2]], True],
        "failed": [["broken", "broken"], True],
        "pairs": 2,
        "interrupted": ["cancelled", []],
    }


@pytest.fixture
def cases(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.onnx", "b.onnx", "bench.py"):
        Path(name).touch()
    Path("s.yaml").write_text("model: a.onnx\nthreads: 8")
    return lambda sweep=None, **keys: [each.case for each in as_request(sweep, keys).cases]


@pytest.mark.parametrize(
    ("sweep", "keys", "expected"),
    [
        (Path("a.onnx"), {"threads": np.array([1, 4])}, [("a", 1), ("a", 4)]),
        (["a.onnx", Path("b.onnx")], {"threads": 2}, [("a", 2), ("b", 2)]),
        ("s.yaml", {"threads": 2}, [("a", 2)]),
        (
            {"benchmarks": ["a.onnx", {"model": "b.onnx", "threads": 2}], "threads": 1},
            {},
            [("a", 1), ("b", 2)],
        ),
        ([{"model": "a.onnx", "threads": 1}], {"threads": 3}, [("a", 3)]),
        (None, {"model": "a.onnx", "threads": range(1, 3)}, [("a", 1), ("a", 2)]),
        ("a.onnx", {"cases": [{"threads": 1}, {"threads": 2}]}, [("a", 1), ("a", 2)]),
    ],
)
def test_each_way_to_say_a_sweep(cases, sweep, keys, expected):
    assert [(each.name, each.threads) for each in cases(sweep, **keys)] == expected


def test_a_functions_params_keep_their_types(cases):
    found = cases("bench.py:pack", params={"x": [2, 0.5, True, "2", "a,b"]})
    assert repr([each.series_params()["x"] for each in found]) == repr([2, 0.5, True, "2", "a,b"])
    assert cases(models.tiny)[0].function == "tiny"


def test_a_request_may_be_given_as_the_api_takes_it(cases):
    request = as_request("a.onnx", {"threads": 2})
    assert as_request(request.model_dump(mode="json", exclude_defaults=True), {}) == request


@pytest.mark.parametrize(
    ("sweep", "keys", "named"),
    [
        ({"modle": "a.onnx"}, {}, "model"),
        ("a.onnx", {"threads": object()}, "threads"),
        ("s.yaml", {"cases": [{"threads": 1}]}, "cases"),
        (lambda: 1, {}, "top level"),
        (None, {}, "model"),
    ],
)
def test_what_is_no_sweep_is_refused_by_name(cases, sweep, keys, named):
    with pytest.raises(InputError, match=named):
        cases(sweep, **keys)


def test_a_time_is_an_age_a_date_or_a_datetime():
    for age in ("90d", timedelta(days=90)):
        since = datetime.fromisoformat(period(age)["since"])
        assert (datetime.now(UTC) - since).days == 90
    assert period(datetime(2026, 1, 2, 3, tzinfo=UTC), date(2026, 1, 5)) == {
        "since": "2026-01-02T03:00:00+00:00",
        "until": "2026-01-06T00:00:00+00:00",
    }
    with pytest.raises(InputError, match="since"):
        period("soon")
