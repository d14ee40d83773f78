"""Sweep files, options, and the other short texts that users type."""

import math
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from benchfleet.coordinator.placement.selectors import matching
from benchfleet.coordinator.schedules.timetable import Timetable
from benchfleet.notation.moments import parse_since, parse_until
from benchfleet.notation.values import parse_percent
from benchfleet.operators.catalogue import ParameterError
from benchfleet.operators.parameters import Instance
from benchfleet.sweeps.request import build_uploaded_request
from benchfleet.sweeps.settings import settings
from benchfleet_contract.errors import InputError
from benchfleet_contract.sweeps import SweepRequest
from tests.fuzz.mutating import fuzzing, mutated, survived

NOW = datetime(2026, 3, 29, 0, 30, tzinfo=UTC)
FILES = [
    """\
name: nightly
x-usual: &usual {threads: [1, 4], min_time: 0.5s, cooldown: auto}
devices: [{kind: android, model: "Pixel*"}, host]
labels: {branch: main}
benchmarks:
  - <<: *usual
    model: [m.onnx, "hf://owner/repo@v1/a/m.onnx"]
    dims: {batch: [1, 8]}
    shape: {x: [[1, 3], [2, 3]]}
  - n.onnx
""",
    "op: conv\nparams: {size: 56, c: 8, filters: 8}\ncases:\n  - {kernel: 3}\n  - {k: 1x7, pad: 0}\n",
    "command: ./tool --n {n} 'a b'\nparams: [{n: 1, m: 2.5}, {n: 2}]\nfiles: ['*.onnx']\nenv: {A: b}\n",
    "callable: f.py:setup\nparams: {device: [cpu, cuda], n: 3}\ntimeout: 2m\n",
    "%YAML 1.2\n---\nmodel: [net.param, m.onnx]\nfp16: [on, off]\nruntime_version: [20250503, 1.30.0]\n",
    '{"model": "https://a.invalid/\\u00e9/m.onnx", "name": "\\U000000e9", "rtol": 1e-3, "check": "cpu"}',
]
VALUES = [
    *["1", "1,2", "0.5s", "45 C", "on", "auto", "1x3x8", "x=[1,3]", "a=1,b=2", "a=1.5", "cpu", "1.30.0"],
    *["in.npz", "m.onnx,n.onnx", "f.py:g", "device:ls", "hf://a/b@c/d.onnx", "https://[::1]:1/a%20b.onnx"],
    *["kind=gpu", "{threads}", "conv", "command", "ncnn", "python", "op:conv", "*.onnx"],
]
WORDS = [*settings(), "cases", "benchmarks", "command", "<<", "*usual", "&usual ", "- ", ": ", "? ", "\udcff"]


def check_request(target, options):
    """As an upload, so that no path outside the folder is looked at."""
    with survived(InputError):
        request = build_uploaded_request(
            target, options, Path.cwd(), [each.name for each in Path.cwd().iterdir()]
        )
        assert SweepRequest.model_validate_json(request.model_dump_json()).name == request.name


def check_file(text):
    Path("s.yaml").write_bytes(text.encode(errors="surrogateescape"))
    check_request("s.yaml", {})


@fuzzing
@given(mutated(FILES, WORDS))
def test_damaged_sweep_files(text):
    check_file(text)


_scalars = st.sampled_from([*VALUES, "", "null", "[]", "{}"]) | mutated(VALUES).map(ascii)
_keys = st.sampled_from([*settings(), "cases", "benchmarks", "command", "params", "size", "device", "''"])


def _mapping(values):
    entries = st.dictionaries(_keys, values, max_size=3)
    return entries.map(lambda each: "{" + ", ".join(f"{key}: {value}" for key, value in each.items()) + "}")


_nodes = st.recursive(
    _scalars,
    lambda inner: st.lists(inner, max_size=3).map(lambda each: f"[{', '.join(each)}]") | _mapping(inner),
    max_leaves=4,
)


@fuzzing
@given(st.sampled_from(["model: m.onnx", "op: softmax", "command: tool", "model: f.py:g"]), _keys, _nodes)
def test_any_value_under_any_key(subject, key, value):
    check_file(f"{subject}\n{key}: {value}\n")


@fuzzing
@given(st.sampled_from([key for key in settings() if key != "model"]), mutated(VALUES, WORDS))
def test_option_values(key, text):
    check_request("m.onnx", {key: [text]})


@fuzzing
@given(mutated([value for value in VALUES if "." in value or ":" in value], WORDS))
def test_models_addresses(text):
    check_request(text, {})


@fuzzing
@given(mutated(["op:conv?size=56&channels=8&filters=8&kernel=1x7&stride=2&pad=0", "op:matmul?size=2x3x4"]))
def test_operator_parameters(source):
    with survived(ParameterError):
        instance = Instance.at(source)
        assert min(instance.node.output) > 0
        assert Instance.at(instance.source) == instance


@fuzzing
@given(mutated(["7d", "1.5 hours ago", "2026-01-31", "0001-01-01T00:00:00+01:00", "9999-12-31", "5%", "2.5"]))
def test_moments_and_percentages(text):
    for parse in (parse_since, parse_until):
        with survived(InputError):
            assert parse(text, NOW).tzinfo is UTC
    with survived(InputError):
        assert 0 <= parse_percent(text) < math.inf


class Phone:
    name, kind, model, worker, facts, labels = "a" * 200, "android", "Pixel 8", "desk", {}, {}
    state, former_names = "idle", ()


@fuzzing
@given(mutated(["kind=android,model=Pixel*", "*a*a*a*[b-z]", "name=[!a-c]?*, worker = d*"]))
def test_selectors(selector):
    with survived(InputError):
        assert len(matching([selector], [Phone])) <= 1


@fuzzing
@given(
    mutated(["30 2 * * *", "*/15 1-5,22 L 2 MON#2", "0 0 LW jan-mar 5L", "0 0 29 2 1-5/2", "@daily"]),
    st.sampled_from(["UTC", "Europe/Berlin", "Australia/Lord_Howe"]) | mutated(["America/New_York"]),
)
def test_cron_and_zones(cron, zone):
    with survived(InputError):
        times = [NOW, *islice(Timetable.checked(cron, zone, NOW).times_after(NOW), 3)]
        assert times == sorted(set(times))
