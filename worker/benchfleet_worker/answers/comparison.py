"""Holds a model's outputs to a reference."""

from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import JsonValue

from benchfleet_worker.attempts.agent import Output, Tensor
from benchfleet_worker.faults import JobFault, WrongAnswer
from benchfleet_worker.inputs.given import Array, counterparts
from benchfleet_worker.inputs.values import decoded

DEFAULT_RTOL = {"float64": 1e-6, "float32": 1e-3, "float16": 1e-2, "bfloat16": 5e-2}
MASKED = 1e30  # Models write the lowest float for "never", which says nothing of an output's scale.
_MAX_NAMED = 5


def to_array(output: Output) -> Array:
    assert output.dtype
    return decoded(Tensor(output.name, output.dtype, output.shape, output.data))


def by_output_name(expected: Mapping[str, Array], outputs: Sequence[Output], file: str) -> dict[str, Array]:
    dtypes = {output.name: output.dtype for output in outputs}
    # A wrong guess at the order can only fail the check.
    names = counterparts(expected, {output.name: output.shape for output in outputs}, in_order=True)
    expected = {names.get(name, name): array for name, array in expected.items()}
    for name in expected:
        if name not in dtypes:
            raise JobFault(
                f"{file} holds {name!r}, which is not an output of the model. "
                f"Its outputs are {', '.join(dtypes)}; save each as numpy.savez(path, OUTPUT_NAME=array)."
            )
        if dtypes[name] is None:
            raise JobFault(f"The output {name!r} is not a tensor, so it can't be compared with {file}.")
    return dict(expected)


def compare(
    outputs: Sequence[Output],
    expected: Mapping[str, Array],
    against: str,
    rtol: float | None = None,
    atol: float | None = None,
) -> dict[str, JsonValue]:
    """What a result records of a pass."""
    if not expected:
        raise JobFault("None of the model's outputs is a tensor, so there is nothing to check.")
    passed: dict[str, JsonValue] = {}
    errors, wrong = [], []
    for output in outputs:
        if output.name in expected:
            try:
                found = _compare_one(output, expected[output.name], rtol, atol)
            except _Mismatch as mismatch:
                wrong.append(f"Output {output.name!r} {mismatch}.")
            else:
                passed[output.name] = dict(found)
                errors.append(found["max_abs_error"])
    if wrong:
        more = [f"So are {len(wrong) - _MAX_NAMED} more outputs."] * (len(wrong) > _MAX_NAMED)
        raise WrongAnswer(" ".join([f"Wrong answer, checked against {against}.", *wrong[:_MAX_NAMED], *more]))
    unchecked: list[JsonValue] = [output.name for output in outputs if output.name not in expected]
    return {"against": against, "max_abs_error": max(errors), "outputs": passed, "unchecked": unchecked}


class _Mismatch(Exception):
    """Its text follows the output's name."""


def _compare_one(output: Output, expected: Array, rtol: float | None, atol: float | None) -> dict[str, float]:
    if output.dtype is None:
        raise _Mismatch("has no value")
    actual = to_array(output)
    if actual.shape != expected.shape:
        raise _Mismatch(f"has the shape {list(actual.shape)}, not {list(expected.shape)}")
    if expected.dtype.kind not in ("U" if output.dtype == "string" else "biuf"):
        raise _Mismatch(f"is {output.dtype}, which can't be compared with {expected.dtype.name}")
    if output.dtype == "string":
        differs = actual != expected
        _refuse_any(differs, differs, actual, expected, "differ")
        return {"max_abs_error": 0.0}

    if steps := output.quantization:
        leeway = 1.0  # Kernels differ in how they round.
        if expected.dtype.kind == "f":
            actual, leeway = steps.scale * (actual.astype(np.float64) - steps.zero_point), 1.5 * steps.scale
        atol = leeway if atol is None else atol
    is_nan = np.isnan(actual)
    _refuse_any(is_nan, is_nan, actual, expected, "are NaN")
    size = np.abs(expected.astype(np.float64))
    if output.dtype in DEFAULT_RTOL:
        rtol = DEFAULT_RTOL[output.dtype] if rtol is None else rtol
        if atol is None:
            # A value near zero is a difference of larger ones, and carries their rounding.
            ordinary = size[size < MASKED]
            atol = rtol * float(ordinary.mean() if ordinary.any() else DEFAULT_RTOL[output.dtype])
    else:
        rtol, atol = 0.0, atol or 0.0  # Class 1000 is no nearer to 1001 than to 7.
    with np.errstate(invalid="ignore", over="ignore"):
        error = np.where(actual == expected, 0, np.abs(actual.astype(np.float64) - expected))
        if actual.dtype.kind != "f" and expected.dtype.kind != "f":
            error = np.maximum(error, actual != expected)  # A float can't tell large integers apart.
        excess = np.where(np.isfinite(error), error - atol - rtol * np.nan_to_num(size), np.inf)
    _refuse_any(
        excess > 0, excess, actual, expected, f"are off by more than rtol {rtol:g} and atol {atol:.3g}"
    )
    return {"max_abs_error": float(error.max(initial=0)), "rtol": rtol, "atol": atol}


def _refuse_any(off: Array, badness: Array, actual: Array, expected: Array, fault: str) -> None:
    if off.any():
        worst = np.unravel_index(np.argmax(badness), actual.shape)
        got, wanted = (str(values[worst])[:80] for values in (actual, expected))
        raise _Mismatch(
            f"is wrong: {np.count_nonzero(off):,} of {off.size:,} values {fault}. "
            f"The worst, at {list(map(int, worst))}, is {got} where {wanted} was expected"
        )
