"""From a program's output to results."""

import hashlib
import shutil

import pytest

from benchfleet_contract.errors import InputError
from tests.support.bench import case, device
from tests.support.engines import BOTH_ENGINES, database_url, engine  # noqa: F401
from tests.support.shell import Shell

NCNN = "loop_count = 4\nnum_threads = 2\ngpu_device = -1\n  mobilenet  min = 1.00  max = 3.00  avg = 2.00\n"
OFFERS = [{"runtime": "command", "backend": None}]


def finish(bench, stderr, kind="cpu", stdout="", **settings):
    bench.beat(device("d", kind, offers=OFFERS), runs_code_of="anyone")
    sweep = bench.submit(case(runtime="command", devices=["d"], labels={"build": "7"}, **settings))
    (started,) = bench.start_all()
    output = {
        "stdout": stdout,
        "stderr": stderr,
        "program_sha256": "ab",
        "device_kind": kind,
        "cooldown_s": 3,
    }
    for _ in range(2):  # as after a lost reply
        bench.step(started["attempt"], "finish", status="succeeded", output=output, log=stderr)
    return bench.jobs(sweep)[0], bench.get("/results", sweep=sweep)


@BOTH_ENGINES
def test_each_reading_is_a_result_of_the_job(bench):
    job, found = finish(bench, NCNN * 2, args=["{threads}"], threads=4)
    assert (job["state"], job["backend"]) == ("succeeded", None)
    params = {"command": "m", "args": "'{threads}'", "threads": 2, "asked.threads": 4}
    assert [result["params"] for result in found] == [params, params | {"occurrence": 2}]
    expected = {"name": "mobilenet", "device": "d", "backend": "cpu", "mean_ms": 2, "median_ms": None}
    expected |= {"job": job["id"], "labels": {"build": "7"}, "cooldown_s": 3, "warnings": []}
    assert found[0].items() >= expected.items()
    assert found[0]["measured_at"].startswith("2026-03-01T12")


METRICS = {"fps": {"better": "higher"}, "loss": {}}


@pytest.mark.parametrize(("stderr", "mean_ms"), [(NCNN, 2), ("", None)])
def test_the_last_line_of_json_gives_metrics(bench, stderr, mean_ms):
    stdout = '{"fps": 1, "loss": 1}\r{"fps": 58.2, "loss": -nan, "other": 3}\r\n{main} done\n'
    _, (found,) = finish(bench, stderr, stdout=stdout, metrics=METRICS)
    assert found["metrics"] == {"fps": {"value": 58.2, "unit": "", "better": "higher"}}
    assert (found["mean_ms"], found["warnings"]) == (mean_ms, ["metric_missing"])


def test_an_earlier_line_does_not_stand_in_for_a_broken_one(bench):
    job, found = finish(bench, "", stdout='{"fps": 1}\n{"fps": 5', metrics=METRICS)
    assert (job["state"], found) == ("failed", []) and "fps" in job["error"]


def test_a_cpu_run_is_not_stored_as_a_gpus(bench):
    job, found = finish(bench, NCNN, "gpu")
    assert (job["state"], found) == ("failed", []) and "kind=cpu" in job["error"]


def test_output_with_no_result_fails_the_job(bench):
    job, found = finish(bench, NCNN, tool="trtexec")
    assert (job["state"], found) == ("failed", [])
    assert "no results of trtexec" in job["error"]
    assert "mobilenet" in bench.call("GET", f"/jobs/{job['id']}/log").text


@BOTH_ENGINES
def test_a_worker_must_opt_in(bench):
    bench.beat(device("d", "cpu", offers=OFFERS))
    with pytest.raises(InputError, match="--allow-code"):
        bench.submit(case(runtime="command"))


def test_google_benchmark_on_a_host_and_a_phone(tmp_path, suite, rig, phone):
    shell = Shell(tmp_path / "user", **rig.env)
    shutil.copytree(suite, shell.folder, dirs_exist_ok=True)
    (shell.folder / "sweep.yaml").write_text(
        "command: ./bench --benchmark_min_time=0.01 --benchmark_repetitions=3 --benchmark_format={format}\n"
        "params: {format: [console, json]}\nfiles: lib\ndevices: [kind=cpu, kind=android]\ncooldown: 0.01\n"
    )
    found = shell.json("run sweep.yaml --label build=7")
    times = {(r["device"], r["params"]["format"], r["name"]): r["median_ms"] for r in found}
    assert len(times) == len({result["series"] for result in found}) == 8
    assert all(times[*run, "BM_work/8000"] > times[*run, "BM_work/8"] > 0 for *run, _ in times)
    for result in found:
        assert (result["runtime"], result["backend"], result["labels"]) == ("command", None, {"build": "7"})
        assert (len(result["samples_ms"]), {*result["warnings"]} - {"busy"}) == (3, {"partial_output"})
        assert (result["validity"] == "suspect") == ("busy" in result["warnings"])
        sha256 = hashlib.sha256((suite / "bench").read_bytes()).hexdigest()
        assert result["environment"]["program_sha256"] == sha256
