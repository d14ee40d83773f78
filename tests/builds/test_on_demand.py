"""A runtime that the worker lacks."""

from dataclasses import replace

import pytest

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.runtimes import RUNTIMES
from benchfleet_worker.config import WorkerConfig
from benchfleet_worker.runtimes.base import Runtime


def runtime(module, package):
    class Lacking(Runtime):
        needs, distribution = (module,), package

    return Lacking(replace(RUNTIMES.load("openvino"), backends=("cpu",)))


def case(**settings):
    return Case(name="m", runtime="openvino", model=Artifact(source="/m.xml", entry="m.xml"), **settings)


@pytest.mark.parametrize(("version", "wanted"), [(None, "openvino>="), ("2025.1", "openvino==2025.1.0")])
def test_it_is_offered_and_gets_an_environment(version, wanted):
    lacking = runtime("no_such_module", "openvino")
    assert lacking.on_host("cpu", WorkerConfig()) == {"cpu": None}
    assert lacking.recipe(case(runtime_version=version), None).requirements[0].startswith(wanted)


def test_the_workers_own_package_comes_first():
    assert runtime("numpy", "numpy").recipe(case(), None) is None


def test_it_is_not_offered_without_a_distribution():
    assert "no_such_module" in runtime("no_such_module", None).on_host("cpu", WorkerConfig())["cpu"]
