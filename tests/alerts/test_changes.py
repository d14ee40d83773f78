import pytest

from benchfleet.analysis.changes import changes_along, sole_cause, what_changed
from benchfleet_contract.results import Result


def result(model="m", **environment):
    return Result.model_construct(model_sha256=model, runtime_version="1", environment=environment)


@pytest.mark.parametrize(
    ("before", "after", "changes", "cause"),
    [
        (result(inputs_sha256="a"), result(inputs_sha256="b"), ["inputs a -> b"], "inputs"),
        (result(), result(inputs_sha256="b"), [], None),
        (result(shapes={"x": [1, 16]}), result(shapes={"x": [1, 256]}), ["shapes 1x16 -> 1x256"], "shapes"),
        (result(shapes={"x": [4]}), result("n", shapes={"y": [4]}), ["model m -> n"], "model"),
        (
            result(shapes={"x": [4]}),
            result("n", shapes={"x": [8]}),
            ["model m -> n", "shapes 4 -> 8"],
            "model",
        ),
        (
            result(shapes={"x": [4], "y": []}),
            result(shapes={"y": [], "x": [8]}),
            ["shapes x=4 -> x=8"],
            "shapes",
        ),
        (result(shapes="odd"), result(shapes={"x": None}), [], None),
        (result(weights_sha256="a"), result(weights_sha256="b"), ["weights a -> b"], "model"),
        (result(program_sha256="p"), result("n", program_sha256="p"), ["files m -> n"], "files"),
        (result(program_sha256="p"), result("n", program_sha256="q"), ["model m -> n"], "model"),
        (result(), result(program_sha256="p"), [], None),
    ],
)
def test_each_change_goes_by_its_own_name(before, after, changes, cause):
    found = what_changed(before, after)
    assert (list(map(str, found)), sole_cause(found)) == (changes, cause)


def test_another_reference_is_marked_in_a_scores_history_alone():
    results = [result(accuracy_basis=basis) for basis in "aab"]
    assert list(map(str, changes_along(results, "cosine")[2])) == ["reference a -> b"]
    assert changes_along(results, "median_ms") == {}


def test_only_a_few_of_many_shapes_are_named():
    before, after = (result(shapes={f"past{n}": [1, size] for n in range(64)}) for size in (16, 256))
    (change,) = what_changed(before, after)
    assert change.after.count("1x256") == 3 and "61" in change.after
