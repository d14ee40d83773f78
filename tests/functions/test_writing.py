"""How functions are written in a sweep."""

import pytest

from benchfleet.sweeps.request import build_request
from benchfleet_contract.errors import InputError


@pytest.fixture
def cases(tmp_path):
    def read(text, **options):
        for name in ("a.py", "b.py"):
            (tmp_path / name).touch()
        (tmp_path / "s.yaml").write_text(text)
        return [placed.case for placed in build_request(str(tmp_path / "s.yaml"), options).cases]

    return read


def test_several_functions_are_told_apart_by_name_and_get_no_extra_param(cases):
    text = "callable: [a.py:f, a.py:g, b.py:f]\nparams: {n: 1}"
    assert [(c.name, c.function, c.params) for c in cases(text)] == [
        ("a.f", "f", {"n": 1}),
        ("a.g", "g", {"n": 1}),
        ("b.f", "f", {"n": 1}),
    ]
    assert [case.name for case in cases(f"name: x\n{text}")] == ["x/a.f", "x/a.g", "x/b.f"]
    [only] = cases("name: x\ncallable: a.py:f")
    assert (only.name, only.runtime, only.runs_submitted_code) == ("x", "python", True)


def test_a_device_param_is_the_backend(cases):
    text = "callable: a.py:f\nparams: {device: [cpu, 'cuda:0']}"
    assert [(case.backend, case.params) for case in cases(text)] == [("cpu", {}), ("cuda", {})]
    assert [case.backend for case in cases(text, backend=["cuda"])] == ["cuda"]


def test_a_param_may_be_named_like_a_setting(cases):
    [case] = cases("callable: a.py:f\nparams: {batch_size: 8, model: small}")
    assert (case.params, case.batch_size) == ({"batch_size": 8, "model": "small"}, None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("callable: a.py", "as a.py:NAME"),
        ("callable: a.py:f()", "expected a function's name"),
        ("callable: c.py:f", "No such file"),
        ("callable: a.py:f\nparams: {device: 'cuda:1'}", "choose among GPUs with --device"),
        ("callable: a.py:f\nbackend: cpu\nparams: {device: cuda}", "contradicts the backend cpu"),
        ("callable: a.py:f\ncores: big", "cores is not a setting of python"),
        ("callable: a.py:f\nruntime: ncnn", "ncnn runs .param files, not a.py"),
    ],
)
def test_mistakes_are_named(cases, text, expected):
    with pytest.raises(InputError, match=expected):
        cases(text)
