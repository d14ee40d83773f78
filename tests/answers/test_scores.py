"""The figures, and the conversions between two models' tensors."""

import numpy as np
import pytest

from benchfleet_worker.answers.reference import pair_tensors
from benchfleet_worker.answers.scores import Tally, holds_class_scores, worst
from benchfleet_worker.attempts.agent import InputSpec, Quantization
from benchfleet_worker.faults import JobFault, WrongAnswer
from benchfleet_worker.inputs.converting import in_type_of, laid_out


def figures(actual, expected, **settings):
    tally = Tally("y", **settings)
    tally.add(np.asarray(actual), np.asarray(expected))
    return tally.figures()


def test_figures_are_those_of_all_examples_end_to_end():
    random = np.random.default_rng(0)
    expected = [random.normal(size=(rows, 10)) for rows in (1, 7, 40)]
    actual = [each + random.normal(0, 0.5, each.shape) for each in expected]
    tally = Tally("y", has_classes=True)
    for pair in zip(actual, expected, strict=True):
        tally.add(*pair)
    x, r = np.concatenate(actual), np.concatenate(expected)
    assert tally.figures() == pytest.approx(
        {
            "cosine": np.vdot(x, r) / np.linalg.norm(x) / np.linalg.norm(r),
            "snr_db": 20 * np.log10(np.linalg.norm(r) / np.linalg.norm(r - x)),
            "top1_agreement": np.mean(x.argmax(1) == r.argmax(1)),
        }
    )


@pytest.mark.parametrize(
    ("actual", "expected", "cosine", "snr_db"),
    [
        ([1, 2], [1, 2], 1, 200),
        ([0, 0], [0, 0], 1, 200),
        ([0, 0], [1, 2], 0, 0),
        ([1, 2], [0, 0], 0, -200),
        (np.float16([-65504, -1]), np.float32([-3e38, 1]), -1, -6.0206),
        ([-np.inf, 2], [-np.inf, 2], 1, 200),
        (np.float16([6e4, 0]), np.float16([0, 6e4]), 0, -3.0103),
    ],
)
def test_edges(actual, expected, cosine, snr_db):
    assert figures(actual, expected) == pytest.approx({"cosine": cosine, "snr_db": snr_db}, abs=1e-4)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_what_is_no_number_is_no_score(bad):
    with pytest.raises(WrongAnswer, match="'y'"):
        figures([1, bad], [1.0, 2.0])
    with pytest.raises(JobFault, match="reference"):
        figures([1.0, 2.0], [1, bad])


def test_each_metric_is_its_worst():
    outputs = [{"cosine": 0.9, "snr_db": 3}, {"cosine": 0.8, "snr_db": 9, "top1_agreement": 1}]
    assert worst(outputs) == {"cosine": 0.8, "snr_db": 3, "top1_agreement": 1}


@pytest.mark.parametrize(
    ("name", "shape", "wanted"),
    [
        ("y", (1, 10), True),
        ("y", (4, 1000, 1, 1), True),
        ("logits", (1, 7, 256), True),
        ("y", (4, 1), False),
        ("y", (1, 384), False),
        ("y", (1, 3, 8, 8), False),
        ("sentence_embedding", (1, 100), False),
        ("last_hidden_state", (1, 7, 384), False),
    ],
)
def test_class_scores(name, shape, wanted):
    assert holds_class_scores(name, np.random.default_rng(0).normal(size=shape)) is wanted


def test_types_are_converted_only_where_the_meaning_is_known():
    def given(values, dtype, **more):
        return in_type_of(values, InputSpec(name="x", dtype=dtype, shape=None, **more)).tolist()

    steps = Quantization(scale=0.5, zero_point=3)
    assert given(np.float32([1.2, -900]), "int8", quantization=steps) == [5, -128]
    assert given(np.int64([7]), "int32") == [7]
    assert given(np.int64([0, 1]), "float32") == [0, 1]
    for values, dtype in [([0.5], "uint8"), ([200], "float32"), ([2**40], "int32"), (["a"], "float32")]:
        with pytest.raises(JobFault, match=dtype):
            given(np.array(values), dtype)


def test_channels_are_moved_only_in_one_possible_way():
    image = np.arange(24).reshape(1, 2, 3, 4)
    assert (laid_out(image, (1, 3, 4, 2), "x", "y") == image.transpose(0, 2, 3, 1)).all()
    assert laid_out(np.ones((1, 5, 1, 1)), (1, 5), "x", "y").shape == (1, 5)
    for array, shape in [(image, (1, 4, 3, 2)), (np.ones((1, 3, 3, 5)), (1, None, None, 3))]:
        with pytest.raises(JobFault, match="shape"):
            laid_out(array, shape, "x", "y")


def test_tensors_are_paired_by_name_then_shape_then_order():
    ours = {"serving_default_b:0": (1, 4), "serving_default_a:0": (1, 4), "image": (1, 8, 8, 3)}
    names, guessed = pair_tensors("input", ours, {"pixels": (1, 3, 8, 8), "a": (1, 4), "b": (1, 4)})
    assert ([names[name] for name in ours], guessed) == (["b", "a", "pixels"], {})
    assert pair_tensors("input", {"p": (2,), "q": (2,)}, {"a": (2,), "b": (2,)})[1] == {"p": "a", "q": "b"}
    with pytest.raises(JobFault, match="extra"):
        pair_tensors("output", {"y": (2,)}, {"y": (2,), "extra": (3,)}, spare=True)
