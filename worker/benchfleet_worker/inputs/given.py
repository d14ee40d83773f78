"""The user's own inputs, from an .npz file or as values."""

import math
import re
import tokenize
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.base import Scalar
from benchfleet_contract.cases import InputValue, as_values
from benchfleet_worker.attempts.agent import InputSpec
from benchfleet_worker.faults import JobFault
from benchfleet_worker.inputs.shapes import Shape, input_fault
from benchfleet_worker.native.libraries import ZIP_DAMAGE
from benchfleet_worker.transports.base import Bundle

Array = NDArray[Any]
Declared = Sequence[int | str | None] | None

MAX_UNPACKED_BYTES = 4 * 2**30
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)

# NumPy reads an array's header as Python source, and takes its sizes on trust.
_DAMAGED_ARRAY = (ValueError, TypeError, SyntaxError, tokenize.TokenError, OverflowError, MemoryError)
_HOW_TO_SAVE = "Save it with numpy.savez(path, NAME=array, ...), with no object arrays."


def example_files(inputs: Artifact, bundles: Mapping[Artifact, Bundle]) -> list[Path]:
    """A folder's are in the order of their names."""
    names = sorted(file.name for file in inputs.files) if inputs.is_folder else [inputs.entry]
    return [bundles[inputs].folder / name for name in names]


def read_arrays(path: Path) -> dict[str, Array]:
    arrays = _read_lone_array(path) if path.suffix.lower() == ".npy" else _read_archive(path)
    # Items of no bytes let a tiny file claim any number of them.
    if not arrays or not all(isinstance(array, np.ndarray) and array.itemsize for array in arrays.values()):
        raise JobFault(f"{path.name} must hold arrays and nothing else. {_HOW_TO_SAVE}")
    return arrays


def _read_lone_array(path: Path) -> dict[str, Array]:
    try:
        with path.open("rb") as file:
            return {"arr_0": np.lib.format.read_array(file, allow_pickle=False)}
    except (*_DAMAGED_ARRAY, EOFError) as error:
        raise JobFault(f"{path.name} can't be read as an .npy file ({error}).") from error


def _read_archive(path: Path) -> dict[str, Array]:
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
            return dict(saved)
    except (*ZIP_DAMAGE, *_DAMAGED_ARRAY) as error:
        raise JobFault(f"{path.name} can't be read as an .npz file ({error}). {_HOW_TO_SAVE}") from error


def is_positional(arrays: Mapping[str, Array]) -> bool:
    """Whether it was saved as numpy.savez(path, *arrays)."""
    return list(arrays) == [f"arr_{index}" for index in range(len(arrays))]


def fits(array: Array, shape: Declared) -> bool:
    sizes = zip(np.shape(array), shape or (), strict=False)
    is_alike = all(size == wanted or not isinstance(wanted, int) for size, wanted in sizes)
    return shape is None or (np.ndim(array) == len(shape) and is_alike)


def counterparts(
    arrays: Mapping[str, Array],
    shapes: Mapping[str, Declared],
    *,
    in_order: bool,
    is_alike: Callable[[Array, Declared], bool] = fits,
) -> dict[str, str]:
    """The model's name for each array of a file that was saved for another format, or else nothing.

    Each must have the shape of just one of the model's tensors. Failing that, `in_order` takes a whole set
    by position. A file that has any of the model's own names means them all as they stand.
    """
    if arrays.keys() & shapes.keys():
        return {}
    by_position = dict(zip(arrays, shapes, strict=True)) if len(arrays) == len(shapes) else {}
    found = {name: [own for own in shapes if is_alike(array, shapes[own])] for name, array in arrays.items()}
    if all(len(own) == 1 for own in found.values()) and len({own[0] for own in found.values()}) == len(found):
        return {name: own for name, (own,) in found.items()}
    return by_position if in_order or is_positional(arrays) else {}


def match_arrays(arrays: Mapping[str, Array], specs: Sequence[InputSpec]) -> dict[str, Array]:
    """Each array under its input's name, with its type checked."""
    names = counterparts(arrays, {spec.name: spec.shape for spec in specs}, in_order=False)
    arrays = {names.get(name, name): array for name, array in arrays.items()}
    dtypes = {spec.name: spec.dtype for spec in specs}
    for name, array in arrays.items():
        if name not in dtypes:
            problem = f"The inputs file holds {name!r}, which the model doesn't take"
            raise input_fault(
                f"{problem}. Name its inputs, or save all in order, as savez(path, a, b)", specs
            )
        saved = "string" if array.dtype.kind == "U" else array.dtype.name
        # NumPy has no bfloat16, so it is saved as float32.
        wanted = "float32" if dtypes[name] == "bfloat16" else dtypes[name]
        if saved != wanted:
            raise input_fault(f"{name} is {saved} in the inputs file; save it as {wanted}", specs)
    return dict(arrays)


def match_values(
    given: Mapping[str, InputValue], specs: Sequence[InputSpec], shapes: Mapping[str, Shape]
) -> dict[str, Array]:
    """Each input's values in its type. One value, or one row, is repeated to fill the input."""
    dtypes = {spec.name: spec.dtype for spec in specs}
    arrays = {}
    for name, each in given.items():
        if name not in dtypes:
            raise input_fault(f"The model has no input {name!r}", specs)
        values, shape = as_values(each), shapes[name]
        size = math.prod(shape)
        if len(values) not in (1, size, *shape[-1:]):
            axis = " For a case with each, repeat --input" if size == 1 else ""
            raise input_fault(
                f"{name} is given {len(values)} values, but holds {size}.{axis}".rstrip("."), specs
            )
        if wrong := [value for value in values if not _fits(value, dtypes[name])]:
            raise input_fault(f"{name} is of type {dtypes[name]}, so it can't be {wrong[0]!r}", specs)
        if dtypes[name] == "string":
            values = tuple(str(value).lower() if isinstance(value, bool) else str(value) for value in values)
        arrays[name] = np.array(values[:size], dtypes[name] if "int" in dtypes[name] else None)
    return arrays


def _fits(value: Scalar, dtype: str) -> bool:
    if dtype == "string" or isinstance(value, str):
        return dtype == "string"
    if dtype == "bool":
        return value in (0, 1)
    if re.fullmatch(r"u?int(8|16|32|64)", dtype):
        return value == int(value) and np.iinfo(dtype).min <= value <= np.iinfo(dtype).max
    is_float = re.fullmatch(r"b?float(16|32|64)", dtype) is not None
    return is_float and abs(value) <= float(np.finfo("float32" if dtype == "bfloat16" else dtype).max)
