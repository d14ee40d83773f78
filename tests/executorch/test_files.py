"""What is read from a .pte file at submission and on the worker, and what is installed for it."""

import random
import shutil
import struct
from contextlib import suppress

import flatbuffers
import pytest

from benchfleet.sources.dimensions import fitted_to_models, local_files
from benchfleet.sources.reader import SourceReader
from benchfleet.sweeps.request import build_request
from benchfleet_contract.errors import InputError
from benchfleet_contract.runtimes import checked
from benchfleet_worker.attempts.agent import Loaded
from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.executorch.program import profiled_runs, read_method
from benchfleet_worker.runtimes.executorch.signature import read_signature
from benchfleet_worker.runtimes.feeding import Feeder
from benchfleet_worker.runtimes.registry import host_offers, runtime_named
from benchfleet_worker.transports.base import Bundle
from tests.support import pte_models


def relowered(model, delegate, path):
    """The same program, under the name of another delegate that is no longer than XNNPACK's."""
    old, new = (struct.pack("<I14s", len(name), name.encode()) for name in ("XnnpackBackend", delegate))
    path.write_bytes(model.read_bytes().replace(old, new))
    return path


def request(model, **options):
    return build_request([str(pte_models.folder() / model)], {key: [value] for key, value in options.items()})


def cases(model, **options):
    return [each.case for each in fitted_to_models(request(model, **options), local_files).cases]


def fed(model, **options):
    [case] = cases(model, **options)
    bundles = {part: Bundle("", pte_models.folder(), {}) for part in case.artifacts}
    return read_signature(case, bundles).feed(Feeder(case, bundles, is_onnx=False), None, Loaded())


def test_each_method_has_its_own_backend_from_submission(tmp_path):
    read = SourceReader(tmp_path).read_sweep(request("methods.pte", options="method=encode,decode"))
    assert [each.case.backend for each in read.cases] == ["xnnpack", "portable"]


@pytest.mark.parametrize(("delegate", "backend"), [("VulkanBackend", "vulkan"), ("QnnBackend", "qnn")])
def test_an_accelerators_file_is_not_placed_on_a_host(tmp_path, delegate, backend):
    [case] = cases(relowered(pte_models.folder() / "net.pte", delegate, tmp_path / "m.pte"))
    assert case.backend == backend
    assert all(o.unavailable for o in host_offers("cpu") if (o.runtime, o.backend) == ("executorch", backend))


@pytest.mark.parametrize(
    ("model", "options", "named"),
    [
        ("plain.pte", {"backend": "xnnpack"}, "portable"),
        ("net.pte", {"backend": "portable"}, "xnnpack"),
        ("methods.pte", {}, "encode"),
        ("net.pte", {"options": "method=other"}, "forward"),
        ("net.pte", {"runtime_version": "0.7"}, "0.7"),
        ("net.pte", {"check": "cpu"}, "--expect"),
        ("net.pte", {"backend_libraries": __file__}, "qnn"),
    ],
)
def test_what_the_file_cannot_do_is_refused_at_submission(model, options, named):
    with pytest.raises(InputError, match=named):
        cases(model, **options)


def test_a_qnn_file_needs_its_libraries_as_onnx_runtime_does(tmp_path):
    model = relowered(pte_models.folder() / "net.pte", "QnnBackend", tmp_path / "m.pte")
    assert checked(*cases(model, backend_libraries=__file__)).backend_libraries
    with pytest.raises(ValueError, match="--backend-library"):
        checked(*cases(model))


def test_a_foreign_delegate_is_refused(tmp_path):
    with pytest.raises(InputError, match="CoreMLBackend"):
        cases(relowered(pte_models.folder() / "net.pte", "CoreMLBackend", tmp_path / "m.pte"))


def test_the_worker_refuses_a_backend_that_came_through_the_api():
    [placed] = request("plain.pte", backend="xnnpack").cases
    with pytest.raises(JobFault, match="portable"):
        read_method(pte_models.folder() / "plain.pte", placed.case)


def test_damage_raises_nothing_unforeseen(tmp_path):
    [case], dice = cases("partly.pte"), random.Random(0)
    path = shutil.copy(pte_models.folder() / "partly.pte", tmp_path / "m.pte")
    whole, unread = path.read_bytes(), 0
    for _ in range(300):
        damaged = bytearray(whole)
        for _ in range(8):
            damaged[dice.randrange(len(whole))] = dice.randrange(256)
        path.write_bytes(damaged)
        with suppress(JobFault):
            unread += read_method(path, case) is None
    assert unread


def test_inputs_that_are_no_tensors_keep_their_exported_values():
    [case] = cases("scalars.pte")
    assert repr(read_method(pte_models.folder() / "scalars.pte", case).arguments[1:]) == "[3, 0.5, True]"


@pytest.mark.parametrize(
    ("options", "shapes", "notes"),
    [
        ({}, {"input_0": [16, 8]}, ["defaulted_dims"]),
        ({"dims": "batch=3"}, {"input_0": [3, 8]}, []),
        ({"shape": "x=4x8"}, {"x": [4, 8]}, []),
    ],
)
def test_a_dynamic_input_runs_at_its_bound_unless_it_is_sized(options, shapes, notes):
    ready = fed("dynamic.pte", **options)
    assert (ready.environment["shapes"], [each.code for each in ready.caveats]) == (shapes, notes)


@pytest.mark.parametrize(
    ("model", "options", "named"),
    [
        ("dynamic.pte", {"batch_size": "17"}, "16"),
        ("dynamic.pte", {"shape": "3x4"}, "fixed at 8"),
        ("images.pte", {"shape": "1x2x12x12"}, "fixed at 3"),
        ("classifier.pte", {"shape": "2x2x16x16"}, "fixed at 3"),
        ("classifier.pte", {"shape": "2x3x10x16"}, "fixed at 16"),
        ("net.pte", {"batch_size": "2"}, "batch"),
        ("outside.pte", {}, "--weights"),
    ],
)
def test_sizes_and_files_that_do_not_fit_fail_the_job(model, options, named):
    with pytest.raises(JobFault, match=named):
        fed(model, **options)


@pytest.mark.parametrize(("model", "shape"), [("classifier.pte", "3x3x16x16"), ("images.pte", "1x3x12x16")])
def test_the_axes_that_were_exported_dynamic_can_shrink(model, shape):
    assert fed(model, shape=shape).environment["shapes"] == {"input_0": [*map(int, shape.split("x"))]}


@pytest.mark.parametrize(("release", "torch"), [("1.3.1", "2.12.0"), ("1.5.1", "2.13.0")])
def test_a_pinned_release_gets_its_own_pytorch_and_not_the_exporter(release, torch):
    recipe = runtime_named("executorch").recipe(*cases("net.pte", runtime_version=release), None)
    assert (recipe.base, recipe.with_dependencies) == ((f"torch=={torch}",), False)


def test_a_profile_counts_a_delegate_or_its_operators_but_not_both():
    builder = flatbuffers.Builder()

    def table(offsets, numbers=()):
        builder.StartObject(8)
        for slot, offset in offsets.items():
            builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
        for prepend, slot, number in numbers:
            prepend(slot, number, 0)
        return builder.EndObject()

    def vector(items):
        builder.StartVector(4, len(items), 4)
        for item in reversed(items):
            builder.PrependUOffsetTRelative(item)
        return builder.EndVector()

    def event(step, slot, name, ms):
        numbers = [(builder.PrependInt32Slot, 2, step), (builder.PrependUint64Slot, 7, ms * 10**6)]
        return table({0: table({slot: builder.CreateString(name)}, numbers)})

    events = [
        event(0, 4, "Add (ND) #1", 2),
        event(0, 0, "DELEGATE_CALL", 3),
        event(1, 0, "native_call_cumsum.out", 4),
        event(1, 0, "OPERATOR_CALL", 5),
        event(2, 0, "DELEGATE_CALL", 6),
    ]
    run = table({0: builder.CreateString("Execute"), 3: vector(events)})
    builder.FinishSizePrefixed(table({1: vector([run])}))
    [operators] = profiled_runs(bytes(builder.Output()), "xnnpack")
    assert [row[1:] for row in operators] == [
        ("Add", "xnnpack", 2),
        ("cumsum", "portable", 4),
        ("delegate", "xnnpack", 6),
    ]
