import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchfleet_worker.answers.comparison import by_output_name, compare
from benchfleet_worker.attempts.agent import Output
from benchfleet_worker.faults import JobFault, WrongAnswer


def output(values, dtype="float32", name="y"):
    array = np.asarray(values, dtype)
    return Output.model_construct(name=name, dtype=dtype, shape=array.shape, data=array.tobytes())


def check(actual, expected, dtype="float32", **tolerance):
    return compare([output(actual, dtype)], {"y": np.asarray(expected)}, "golden.npz", **tolerance)


def test_a_wrong_value_is_named_with_the_count():
    with pytest.raises(JobFault, match=r"golden.npz.*'y'.*2 of 4 values.*\[1, 0\], is 9.0 where 3.0"):
        check([[1, 2.5], [9, 4]], [[1.0, 2.0], [3.0, 4.0]])


@pytest.mark.parametrize(
    ("actual", "expected", "dtype", "words"),
    [
        ([[1, 2]], [1, 2], "float32", r"shape \[1, 2\], not \[2\]"),
        ([1, np.nan], [1, np.nan], "float32", "1 of 2 values are NaN"),
        ([1, 2], [1, np.nan], "float32", "where nan"),
        ([1, 2], [1, np.inf], "float32", "where inf"),
        ([np.inf], [-np.inf], "float32", "is inf"),
        ([0, 0], [1e-9, 2e-9], "float32", "2 of 2"),
        ([-3e38, 5], [-3e38, 1], "float32", "1 of 2"),
        (1.5, 1.0, "float32", "1 of 1"),
        ([2**60], [2**60 + 1], "int64", "1 of 1"),
        ([0], np.uint8([255]), "uint8", "is 0 where 255"),
        ([True], [False], "bool", "1 of 1"),
        ([1], ["1"], "float32", "can't be compared"),
    ],
)
def test_wrong_answers(actual, expected, dtype, words):
    with pytest.raises(WrongAnswer, match=words):
        check(actual, expected, dtype)


@pytest.mark.parametrize("same", [[], [0.0], [-np.inf, 1.0], 2.0])
def test_equal_values_pass(same):
    assert check(same, same)["max_abs_error"] == 0


def test_the_tolerance_follows_the_type_unless_it_is_given():
    assert check([1.0], [1.005], "float16")["max_abs_error"] == pytest.approx(0.005)
    assert check([1.0], [1.005], rtol=0.01)["outputs"]["y"]["rtol"] == 0.01
    assert check([7], [8], "uint8", atol=1)["max_abs_error"] == 1
    for wrong in ({}, {"rtol": 0, "atol": 0.004}):
        with pytest.raises(JobFault):
            check([1.0], [1.005], **wrong)
    with pytest.raises(JobFault):
        check([1000], [1001], "int64", rtol=0.1)


@given(st.integers(-20, 20), st.integers(0, 63))
def test_at_any_scale_rounding_passes_and_one_bad_value_does_not(exponent, index):
    expected = np.random.default_rng(index).standard_normal(64) * 10.0**exponent
    actual = expected + 1e-5 * 10.0**exponent
    assert check(actual, expected)["max_abs_error"] > 0
    actual[index] += 0.1 * 10.0**exponent
    with pytest.raises(JobFault, match=rf"1 of 64 .* at \[{index}\]"):
        check(actual, expected)


def test_expected_arrays_are_matched_by_name_or_in_order():
    outputs = [output([1], name="a"), output([2], name="b")]
    assert by_output_name({"arr_0": 1, "arr_1": 2}, outputs, "f.npz") == {"a": 1, "b": 2}
    assert compare(outputs, {"b": np.array([2])}, "f.npz")["unchecked"] == ["a"]
    for unknown in ("logits", "arr_0"):
        with pytest.raises(JobFault, match=rf"f.npz holds '{unknown}'.*outputs are a, b"):
            by_output_name({unknown: 1}, outputs, "f.npz")


def test_a_check_of_nothing_does_not_pass():
    with pytest.raises(JobFault, match="nothing to check"):
        compare([Output(name="y")], {}, "the CPU backend")
    with pytest.raises(JobFault, match="not a tensor"):
        by_output_name({"y": 1}, [Output(name="y")], "f.npz")
