"""The files that a job brings to a worker, and the worker's own configuration."""

import io
import struct
import zipfile
from pathlib import Path

import numpy as np
from hypothesis import given
from onnx import TensorProto, helper

from benchfleet.sources.external_data import external_locations
from benchfleet_contract.errors import InputError
from benchfleet_worker.config import load_config
from benchfleet_worker.faults import JobFault
from benchfleet_worker.inputs.given import read_arrays
from benchfleet_worker.native.elf import check_library, check_program
from benchfleet_worker.runtimes.ncnn.param import read_network
from benchfleet_worker.transports.base import Platform
from tests.fuzz.mutating import damaged, fuzzing, mutated, survived

LINUX = Platform("linux", "x86_64")
NETWORK = "7767517\n2 2\nInput data 0 1 data 0=8 1=8 2=3\nConvolution c 1 1 data out 0=4 1=3 8=2 -23330=1,3\n"
CONFIG = """\
cache: &a {host_gb: 20}
kinds: [cpu, android]
ssh: {hosts: ["pi@board:22"], python: {"*": python3}}
devices:
  "pixel*": {labels: {rack: a}, cooldown: auto, max_temperature: 45, claims: {host: shared}}
"""


def saved(content):
    Path("file").write_bytes(content)
    return Path("file")


def _library():
    """A header, a loaded and a dynamic segment, the tags, their strings, and one section."""
    header = struct.pack("<2HI3QI6H", 3, 62, 1, 0, 64, 256, 0, 64, 56, 2, 64, 1, 0)
    segments = struct.pack("<2I6Q2I6Q", 1, 4, 0, 0, 0, 256, 256, 8, 2, 4, 176, 176, 176, 64, 64, 8)
    tags = struct.pack("<8Q", 1, 1, 5, 240, 10, 16, 0, 0)
    names = b"\0libc.so.6".ljust(16, b"\0")
    return b"\x7fELF\2\1\1".ljust(16, b"\0") + header + segments + tags + names + bytes(64)


def _arrays(save):
    save(content := io.BytesIO(), x=np.ones((2, 3), "f4"), y=np.array(["a"]))
    return content.getvalue()


def _model():
    weights = TensorProto(name="w", data_location=TensorProto.EXTERNAL)
    weights.external_data.add(key="location", value="w.bin")
    node = helper.make_node("If", [], [], then_branch=helper.make_graph([], "inner", [], [], [weights]))
    return helper.make_model(helper.make_graph([node], "g", [], [], [weights])).SerializeToString()


LIBRARY, ARRAYS, MODEL = _library(), [_arrays(np.savez), _arrays(np.savez_compressed)], _model()


def test_the_samples_are_sound():
    check_library(saved(LIBRARY), "a.so", LINUX)
    assert all(list(read_arrays(saved(each))) == ["x", "y"] for each in ARRAYS)
    assert external_locations(saved(MODEL)) == ["w.bin"]
    assert read_network(saved(NETWORK.encode())).inputs == {"data": (3, 8, 8)}
    assert load_config(saved(CONFIG.encode())).kinds == ("cpu", "android")


@fuzzing
@given(damaged([LIBRARY]))
def test_libraries_and_programs(content):
    with survived(JobFault):
        check_library(saved(content), "a.so", LINUX)
    with survived(JobFault):
        check_program(saved(content), LINUX)


@fuzzing
@given(damaged(ARRAYS))
def test_input_files(content):
    with survived(JobFault):
        assert read_arrays(saved(content))


@fuzzing
@given(mutated(["{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }"], ["O", "V", "U0", "<M8"]))
def test_arrays_headers(header):
    with survived(JobFault):
        assert read_arrays(with_header(header))


def with_header(header):
    text = header.encode()
    with zipfile.ZipFile("file", "w") as archive:
        archive.writestr("x.npy", b"\x93NUMPY\2\0" + struct.pack("<I", len(text)) + text + bytes(24))
    return Path("file")


@fuzzing
@given(damaged([MODEL]))
def test_external_data(content):
    with survived(InputError):
        assert all(len(name) <= len(content) for name in external_locations(saved(content)))


@fuzzing
@given(mutated([NETWORK]))
def test_ncnn_networks(text):
    with survived(JobFault):
        shapes = read_network(saved(text.encode())).inputs.values()
        assert all(size is None or 0 < size < 2**31 for shape in shapes for size in shape)


@fuzzing
@given(mutated([CONFIG], ["*a", "&a ", "<<", "? ", "!!set ", "- "]))
def test_worker_configurations(text):
    with survived(InputError):
        assert load_config(saved(text.encode())).cache.host_gb > 0
