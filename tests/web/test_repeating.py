"""A result's repeat command lands in the result's own series."""

import html
import json
import re
import shlex
import subprocess

import httpx
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from typer.main import get_command

from benchfleet.cli.main import app
from benchfleet.sweeps.repeating import repeat_command
from benchfleet.sweeps.request import build_request
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.errors import InputError
from tests.support import models
from tests.support.lab import Lab

RUN = get_command(app).commands["run"]
TEXTS = [
    "1",
    "007",
    "true",
    "a,b",
    "1e3",
    "",
    " 1",
    "null",
    '"1"',
    "a\\,b\\",
    "it's $(id)",
    "1e999",
    " x , y ",
]
REMOTE = Artifact(source="hf://a/b/m.onnx", entry="m.onnx")


def cases_of(line):
    typed = RUN.make_context("run", shlex.split(line)[2:]).params
    options = {
        key: [str(v)] if isinstance(v, bool) else v
        for key, v in typed.items()
        if key not in ("targets", "dry_run", "output_format", "project") and v
    }
    return [placed.case for placed in build_request(list(typed["targets"] or ()), options).cases]


def assert_repeats(case):
    (again,) = cases_of(repeat_command(case, "box"))
    # As JSON, since to Python 1, 1.0 and True are equal.
    assert json.dumps(again.model_dump(), sort_keys=True) == json.dumps(case.model_dump(), sort_keys=True)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("m.onnx", "1.onnx", "m.param", "m.bin", "f.py", "a/q.npz", "b/q.npz", "v1.0,x/m.onnx"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("def setup(size): ...")
    return tmp_path


@pytest.mark.parametrize(
    "line",
    [
        r"m.onnx --threads 2 --dim n=3 --provider-option 'k=a\,b' --profile --min-time 2s --name 'a, $(b)'",
        "m.onnx --shape 1x3 --cooldown auto --param x=1.5 --param y=true --check cpu --rtol 1e-7",
        "m.param --fp16 off --shape in=3x8x8 --powersave 0",
        "m.bin --runtime onnxruntime",
        "m.onnx 1.onnx v1.0,x/m.onnx --inputs a/q.npz,b/q.npz",
        r"'https://example.com/a.b\,c.onnx'",
        "--op matmul --param m=8 --param n=8 --param k=8 --iterations 5",
        "--op matmul,softmax --param size=8 --inputs a/q.npz,b/q.npz",
        "f.py:setup --param size=4 --param device=cpu",
        "tool --runtime command --arg --fast --arg 'a,b {threads}' --threads 2 --env 'A=b\\,c'",
    ],
)
def test_each_case_of_a_sweep_is_asked_for_again(line, files):
    for case in cases_of(f"benchfleet run {line}"):
        assert_repeats(case)


def test_commands_that_differ_only_in_their_files_are_asked_for_again(files):
    (files / "s.yaml").write_text("{command: tool, cases: [{files: [m.onnx, a]}, {files: 1.onnx}]}")
    for case in cases_of("benchfleet run s.yaml"):
        assert "files" in case.params
        assert_repeats(case)


def test_a_param_may_not_name_another_model(files):
    with pytest.raises(InputError, match=r"params\.model"):
        cases_of("benchfleet run m.onnx --param model=1.onnx")


tricky = st.text(" ,\"\\'=.-+e017aé", max_size=8) | st.sampled_from(TEXTS)
numbers = st.booleans() | st.integers(-(2**63), 2**63) | st.floats(allow_nan=False, allow_infinity=False)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(tricky | numbers, max_size=4), tricky)
@example(TEXTS, " a,b ")
def test_any_param_keeps_its_type_and_text(values, option):
    params = {f"p{n}": value for n, value in enumerate(values)}
    assert_repeats(Case(name="m", model=REMOTE, params=params, options={"provider.k": option}))


def test_quoted_text_can_be_part_of_an_axis():
    cases = cases_of("""benchfleet run hf://a/b/m.onnx --param 'k="1", 1,"a,b",5" disk'""")
    assert [case.params["k"] for case in cases] == ["1", 1, "a,b", '5" disk']


def test_no_command_is_better_than_a_wrong_one():
    assert repeat_command(Case(name="m", model=REMOTE, params={"a=b": 1}), "box") is None


def test_the_printed_command_lands_in_the_same_series_from_a_shell(tmp_path):
    models.tiny(tmp_path / "tiny.onnx")
    (tmp_path / "f.py").write_text("def setup(**params):\n    return lambda: None\n")
    (tmp_path / "tool").write_text("#!/bin/sh\necho '  net  min = 1.00  max = 3.00  avg = 2.00'\n")
    (tmp_path / "tool").chmod(0o755)
    quick = {"iterations": 3, "warmup": 1, "max_repeats": 0}
    params = {f"p{n}": text for n, text in enumerate(TEXTS)}
    benchmarks = [
        {"model": "tiny.onnx", "params": params, **quick},
        {"callable": "f.py:setup", "params": params, **quick},
        {"command": "./tool", "params": params},
        {"op": ["matmul", "softmax"], "params": {"size": 8}, **quick},
    ]
    (tmp_path / "s.json").write_text(json.dumps({"benchmarks": benchmarks}))
    lab = Lab(tmp_path, BENCHFLEET_ANONYMOUS_READ="true")
    first = lab.host.json(f"run {tmp_path}/s.json --label 'branch=fix/a,b $x' --label commit=abc")
    assert len(first) == 5
    with lab:
        pages = [httpx.get(f"{lab.url}/results/{each['id']}", trust_env=False).text for each in first]
    for result, page in zip(first, pages, strict=True):
        line = html.unescape(re.search(r'class="repeat">(.*?)</pre>', page)[1])
        printed = subprocess.check_output(f"{line} --format json", shell=True, env=lab.host.environment)
        (again,) = json.loads(printed)
        assert again["series"] == result["series"], line
        assert again["labels"] == {"branch": "fix/a,b $x"}


def test_cases_of_one_series_are_labelled_with_how_they_are_measured(files):
    options = {"warmup": ["0,5"], "iterations": ["7"], "min_time": ["0.5,2"], "threads": ["1,2"]}
    labels = [placed.labels for placed in build_request(["m.onnx"], options).cases]
    assert {(each["warmup"], each["min_time"]) for each in labels} == {
        (w, t) for w in "05" for t in ("0.5", "2")
    }
    assert all(len(each) == 2 for each in labels)
    assert not any(placed.labels for placed in build_request(["m.onnx"], {"threads": ["1,2"]}).cases)
