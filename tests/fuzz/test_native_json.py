"""The native agent's JSON reader and writer, under the address and undefined-behaviour sanitizers."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fuzz.mutating import damaged, fuzzing, mutated
from tests.support.parts import ROOT, missing

NATIVE = ROOT / "agents/benchfleet_agents/native"
COMMAND = json.dumps({"command": "load", "a": [1, -2.5e3, True, None, {}], "é\n": 'x\U0001f600"\\'})


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    if not shutil.which("gcc"):
        missing("gcc, for its sanitizers")
    program = tmp_path_factory.mktemp("native") / "echo"
    sources = [NATIVE / name for name in ("json_read.c", "json_write.c", "text.c")]
    flags = ["-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", f"-I{NATIVE}", "-o", program]
    subprocess.run(["gcc", *flags, Path(__file__).with_name("echo_json.c"), *sources], check=True)
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={}) as process:

        def ask(source):
            process.stdin.write(source.hex().encode() + b"\n")
            process.stdin.flush()
            answer = process.stdout.readline()
            assert answer, "a sanitizer stopped the reader"
            return "refused" if answer == b"refused\n" else [json.loads(answer.decode())]

        yield ask


def as_echoed(value):
    """Python and C spell a float's hex digits with different zeros, so numbers are compared as numbers."""
    if isinstance(value, list):
        return [as_echoed(each) for each in value]
    if isinstance(value, dict):
        return {key: as_echoed(each) for key, each in value.items()}
    return float.fromhex(value) if isinstance(value, str) and value.startswith(("0x", "-0x")) else value


_texts = st.text(st.characters(codec="utf-8", exclude_characters="\0x"), max_size=8)
_values = st.recursive(
    st.none() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False) | _texts,
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(_texts, inner, max_size=3),
    max_leaves=8,
)


@fuzzing
@given(value=_values, escaped=st.booleans())
def test_it_reads_what_python_writes(echo, value, escaped):
    assert as_echoed(echo(json.dumps(value, ensure_ascii=escaped).encode())) == [value]


@fuzzing
@given(source=mutated([COMMAND], ["\\u", "\\ud83d", "\\udc00"]).map(str.encode) | damaged([COMMAND.encode()]))
def test_damage_is_refused_or_gives_json(echo, source):
    echo(source)


def test_a_command_cut_anywhere_or_nested_without_end_is_refused(echo):
    assert {echo(COMMAND[:end].encode()) for end in range(len(COMMAND))} == {"refused"}
    assert echo(b"[" * 100_000) == "refused"
