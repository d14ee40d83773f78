"""The user's own inputs, from an .npz file."""

import tokenize
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchfleet_worker.attempts.agent import InputSpec
from benchfleet_worker.faults import JobFault
from benchfleet_worker.inputs.shapes import input_fault

Array = NDArray[Any]

MAX_UNPACKED_BYTES = 4 * 2**30
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGED_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)  # The last is for a password.
# NumPy reads an array's header as Python source, and takes its sizes on trust.
_DAMAGED_ARRAY = (ValueError, TypeError, SyntaxError, tokenize.TokenError, OverflowError, MemoryError)
_HOW_TO_SAVE = "Save it with numpy.savez(path, NAME=array, ...), with no object arrays."


def read_arrays(path: Path) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(path) as archive:
            if any(
                member.header_offset < 0 or member.compress_type not in _METHODS
                for member in archive.infolist()
            ):
                raise zipfile.BadZipFile("its list of contents is damaged, or names another compression")
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise JobFault(f"{path.name} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB")
        with np.load(path, allow_pickle=False) as saved:
            arrays = dict(saved)
    except (*_DAMAGED_ZIP, *_DAMAGED_ARRAY) as error:
        raise JobFault(f"{path.name} can't be read as an .npz file ({error}). {_HOW_TO_SAVE}") from error
    # Items of no bytes let a tiny file claim any number of them.
    if not arrays or not all(isinstance(array, np.ndarray) and array.itemsize for array in arrays.values()):
        raise JobFault(f"{path.name} must hold arrays and nothing else. {_HOW_TO_SAVE}")
    return arrays


def match_arrays(arrays: Mapping[str, Array], specs: Sequence[InputSpec]) -> dict[str, Array]:
    """Each array under its input's name, with its type checked."""
    if len(specs) == 1 and list(arrays) == ["arr_0"]:  # As numpy.savez(path, array) names it.
        arrays = {specs[0].name: arrays["arr_0"]}
    dtypes = {spec.name: spec.dtype for spec in specs}
    for name, array in arrays.items():
        if name not in dtypes:
            raise input_fault(f"The inputs file holds {name!r}, which the model doesn't take", specs)
        saved = "string" if array.dtype.kind == "U" else array.dtype.name
        # NumPy has no bfloat16, so it is saved as float32.
        wanted = "float32" if dtypes[name] == "bfloat16" else dtypes[name]
        if saved != wanted:
            raise input_fault(f"{name} is {saved} in the inputs file; save it as {wanted}", specs)
    return dict(arrays)
