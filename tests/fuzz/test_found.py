"""One example of each kind of fault that fuzzing has found."""

import json
from pathlib import Path

import pytest

from benchfleet.coordinator.placement.selectors import matching
from benchfleet.coordinator.schedules.timetable import Timetable
from benchfleet.importers import lines
from benchfleet.sweeps import points
from benchfleet.sweeps.request import build_request
from benchfleet.transfer import files
from benchfleet_contract.errors import InputError
from benchfleet_contract.imports import Unread
from benchfleet_worker.config import load_config
from benchfleet_worker.faults import JobFault, LabFault
from benchfleet_worker.inputs.given import read_arrays
from benchfleet_worker.native.elf import check_library
from benchfleet_worker.runtimes.ncnn.param import read_network
from benchfleet_worker.transports.adb.listing import parse_listings
from tests.fuzz.mutating import survived
from tests.fuzz.test_devices import MEASURED, PHONE_DUMP, board, measured, phone, sensed
from tests.fuzz.test_imports import imported
from tests.fuzz.test_sweeps import NOW
from tests.fuzz.test_worker_files import ARRAYS, LIBRARY, LINUX, NETWORK, saved, with_header

LONG = 300_000
"""Long enough for a pattern that is quadratic to take minutes."""


def cases(**named):
    return [pytest.param(*values, id=name) for name, values in named.items()]


def listed(template, count):
    return ", ".join(template.format(n=n, before=n - 1) for n in range(1, count + 1))


def from_file(text):
    Path("s.yaml").write_text(text)
    return build_request("s.yaml", {})


BAD_YAML = cases(
    nested=("a:\n" + "- " * 2000, "nested deeper"),
    nested_by_aliases=(f"x-a: [&a0 [], {listed('&a{n} [*a{before}]', 900)}]", "nested deeper"),
    many_aliases=(f"x-a: [&a0 a, {listed('&a{n} [' + '*a{before}, ' * 9 + ']', 9)}]", "500,000 values"),
    long_alias=(f"x-a: [&a {'a' * 20_000}, {'*a, ' * 1000}]", "8 MB of text"),
    aliased_commas=(f"x-a: [&a '{'1,' * 1000}', {'*a, ' * 1000}]", "500,000 values"),
    loop=("x-a: &a [*a]", "no anchor"),
    list_as_key=("[a]: b", "a key needs a single value"),
    version=("%YAML 1.3\n---\na: b", "1.1 or 1.2"),
    no_character=('a: "\\UFFFFFFFF"', "out of range"),
    half_a_character=('a: "\\ud800"', "half a character"),
    large=("#" * 2**21, "1 MB"),
)


@pytest.mark.parametrize(("text", "cause"), BAD_YAML)
@pytest.mark.parametrize(
    "read", [from_file, lambda text: load_config(saved(text.encode()))], ids=["sweep", "worker"]
)
def test_yaml_is_refused_with_its_cause(read, text, cause):
    with survived(), pytest.raises(InputError, match=cause):
        read(text)


def test_json_may_spell_a_character_as_two_halves():
    assert from_file(json.dumps({"model": "m.onnx", "name": "a\U0001f600"})).name == "a\U0001f600"


_SEEDS = f"seed: '{listed('{n}', 300)}'\nthreads: '{listed('{n}', 300)}'\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    cases(
        many_benchmarks=(f"{_SEEDS}benchmarks: [m.onnx, n.onnx, 'never read']", "at least 180,000 cases"),
        many_cases=(f"cases: [{listed('{{a: 1}}', 400)}]\nbenchmarks: [{'m.onnx, ' * 400}]", "160,000 cases"),
        wide_cases=(f"{_SEEDS}model: m.onnx\nparams: {{{listed('p{n}: 1', 100)}}}", "3,000,000 values"),
        long_arguments=(f"{_SEEDS}command: tool {'a ' * 100}", "3,000,000 values"),
        long_axis=(f"model: m.onnx\nseed: '{','.join(map(str, range(100_001)))}'", "100,000 jobs"),
    ),
)
def test_a_large_grid_is_refused_unexpanded(monkeypatch, text, cause):
    monkeypatch.delattr(points, "product")
    with pytest.raises(InputError, match=cause):
        from_file(text)


@pytest.mark.parametrize(
    ("target", "options", "cause"),
    cases(
        long_name=("a" * 300, {}, "name too long"),
        long_list=("a," * 300, {}, "name too long"),
        long_companion=("f.py:g", {"files": ["a" * 300]}, "name too long"),
        unknown_user=("~nobody-at-all/m.onnx", {}, "No such file"),
        unknown_users_sweep=("~nobody-at-all/s.yaml", {}, "No such file"),
        digits=("m.onnx", {"rtol": ["1" * LONG + "!"]}, "expected a number"),
        spaces=("f.py:" + " " * LONG + "/", {}, "not a usable path"),
    ),
)
def test_options_are_refused_with_their_cause(target, options, cause):
    with survived(), pytest.raises(InputError, match=cause):
        build_request(target, options)


def test_selectors_and_cron_expressions_have_a_length():
    with pytest.raises(InputError, match="limit"):
        matching(["[" * 5000], [])
    with pytest.raises(InputError, match="limit"):
        Timetable.checked("9" * 5000 + " * * * *", "UTC", NOW)


_ARRAY = (
    '[{"id": "r", "source": "s", "name": "n", "measured_at": null, "mean_ms": 1, "environment": {"a": %s}}]'
)


@pytest.mark.parametrize(
    ("text", "reason"),
    cases(
        negative=("name,mean_ms,items_per_s\nn,1,-5", "can't have been measured"),
        vast=("name,samples_ms\nn,1e308 1e308", "can't have been measured"),
        vast_in_a_report=(
            "loop_count = 1\nn min = 1e300 max = 1e300 avg = 1e300",
            "can't have been measured",
        ),
        inverted=("name,min_ms,max_ms\nn,3,2", "minimum is above"),
        nested_cell=("name,mean_ms,params\nn,1," + "[" * 2000, "recursion limit"),
        long_date=("name,mean_ms,date\nn,1," + "1 " * LONG, "too long for a date"),
        long_number=(_ARRAY % ("9" * 5000), "out of range"),
        nested_item=(_ARRAY % ("[" * 5000), "nested too deeply"),
        half_a_character=(_ARRAY % '"\\ud800"', "JSON is broken"),
    ),
)
def test_an_impossible_result_is_left_unread(text, reason):
    (item,) = imported(text)
    assert isinstance(item, Unread)
    assert reason in item.reason


def test_a_long_cell_is_read_in_linear_time():
    with survived():
        assert imported(f"name,mean_ms,model_source\nn,1,a{' ' * LONG}b")[0]["mean_ms"] == 1


def test_an_import_holds_only_so_much_in_memory(monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_CHARS", 100)
    for start in ("name,mean_ms\n", '{"benchfleet_export": 1}\n'):
        with pytest.raises(InputError, match="line 2 is over the limit"):
            imported(start + "a" * 101)
    with pytest.raises(InputError, match="2,000,000 lines"):
        imported("a\n" * (files.MAX_REPORT_LINES + 1))


@pytest.mark.parametrize("noise", ["9" * 400, "9" * 5000, "\N{CIRCLED DIGIT ONE}", "-10"], ids=len)
def test_a_garbled_counter_reads_as_unknown(noise):
    assert sensed(PHONE_DUMP.replace("1800000", noise)).clocks_mhz == {}
    assert sensed(PHONE_DUMP.replace("0 10 20", f"0 {noise} 20")).cpu.agent_s is None
    assert sensed(PHONE_DUMP.replace("cpu  10", f"cpu  {noise}")).cpu is None
    assert parse_listings(f"a device transport_id:{noise}")[0].transport_id is None
    assert phone.parse_frequencies(f"cpu0 {noise}") == {}
    assert board.parse_description(f"home /h\ncpus {noise}\nkhz {noise} 1").cpus is None


def test_a_devices_long_answer_is_read_in_linear_time():
    with survived():
        assert sensed(PHONE_DUMP.replace("mValue=41.5", "m" * LONG)).temperature_c == 45
        assert parse_listings("a" + " " * LONG + "b") == []
        assert phone.parse_description("[a]: [b\n" * (LONG // 8)).serial == ""


def test_an_answer_that_is_cut_short_or_negative_is_the_labs_fault():
    with pytest.raises(LabFault, match="cut short"):
        board.parse_description("")
    with pytest.raises(LabFault, match="makes no sense"):
        measured(MEASURED.replace("3", "-3"))


@pytest.mark.parametrize(
    ("at", "damage"), cases(offset=(32, b"\xff" * 8), name=(241, b"\xf6"), tag=(192, b"\x0b"))
)
def test_a_damaged_library_is_the_jobs_fault(at, damage):
    with pytest.raises(JobFault, match="not a shared library"):
        check_library(saved(LIBRARY[:at] + damage + LIBRARY[at + len(damage) :]), "a.so", LINUX)


@pytest.mark.parametrize(("after", "damage"), cases(version=(6, 255), password=(8, 1), method=(10, 12)))
def test_a_damaged_archive_is_the_jobs_fault(after, damage):
    content = bytearray(ARRAYS[0])
    content[content.index(b"PK\1\2") + after] = damage
    with pytest.raises(JobFault, match="can't be read"):
        read_arrays(saved(content))


@pytest.mark.parametrize(
    ("kind", "shape"), [("<f4", "(("), ("<f4", f"({'9' * 30},)"), ("V0", f"({10**15},)")]
)
def test_a_damaged_array_is_the_jobs_fault(kind, shape):
    with pytest.raises(JobFault, match=r"numpy\.savez"):
        read_arrays(with_header(f"{{'descr': '{kind}', 'fortran_order': False, 'shape': {shape}}}"))


@pytest.mark.parametrize("size", ["4294967304", "1_0"])
def test_a_size_that_ncnn_would_read_differently_is_refused(size):
    with pytest.raises(JobFault, match="line 3"):
        read_network(saved(NETWORK.replace("0=8", f"0={size}").encode()))
