import pytest

from benchfleet_contract.errors import InputError
from tests.support.bench import ARTIFACT, case, device


@pytest.fixture
def lab(bench):
    bench.beat(
        device("host", "cpu"),
        device("a100", "gpu", model="NVIDIA A100"),
        device("pixel", model="Pixel 8", facts={"soc": "Tensor G3"}),
        device("galaxy", model="SM-S911,B", backends=["cpu", "nnapi"]),
    )
    return bench


def placed(lab, *cases):
    return [(job["device"], job["backend"], job["state"]) for job in lab.jobs(lab.submit(*cases))]


def test_selectors_match_names_pairs_and_facts_in_any_case(lab):
    for selector, names in {
        "*a*": ["a100", "galaxy"],
        "kind=android,model=pixel*": ["pixel"],
        "Kind = GPU": ["a100"],
        "model=SM-S911,B,kind=android": ["galaxy"],
        "soc=Tensor*": ["pixel"],
    }.items():
        assert [name for name, _, _ in placed(lab, case(devices=[selector]))] == names


def test_a_device_that_two_selectors_match_runs_once_on_its_default_backend(lab):
    assert placed(lab, case(devices=["a100", "kind=gpu", "pixel"])) == [
        ("a100", "cuda", "queued"),
        ("pixel", "cpu", "queued"),
    ]


def test_a_pair_that_cannot_run_is_skipped_with_the_reason(lab):
    gpu, host = lab.jobs(lab.submit(case(devices=["a100", "host"], backend="cpu")))
    assert (gpu["state"], host["state"]) == ("skipped", "queued")
    assert "never runs on one" in gpu["error"]


def test_refusals_store_nothing(lab):
    with pytest.raises(InputError, match=r"(?s)No device matches 'iphone'.*a100.*galaxy"):
        lab.submit(case(devices=["pixel", "iphone"]))
    with pytest.raises(InputError, match="pixel can't run onnxruntime on cuda"):
        lab.submit(case(devices=["pixel"], backend="cuda"))
    with pytest.raises(InputError, match="not been uploaded"):
        lab.submit(case(model={**ARTIFACT, "files": [{"name": "m.onnx", "sha256": "0" * 64, "size": 1}]}))
    assert lab.get("/sweeps") == []


def test_with_no_selector_a_host_that_has_the_backend_runs_it(lab):
    sweep = lab.submit(case(), case(backend="tensorrt"), case(backend="nnapi"))
    lab.run_all()
    assert [(job["device"], job["state"]) for job in lab.jobs(sweep)] == [
        ("host", "succeeded"),
        ("a100", "succeeded"),
        (None, "skipped"),
    ]


def test_any_takes_a_device_that_arrives_later(bench):
    bench.beat(device("one"))
    bench.submit(*[case(devices=["kind=android"], any=True)] * 2)
    assert len(bench.start_all()) == 1
    bench.beat(device("one"), device("two"))
    assert [assignment["device_key"] for assignment in bench.start_all()] == ["android:two"]


def test_submitted_code_needs_the_workers_consent(lab):
    with_library = case(devices=["pixel"], runtime_library=ARTIFACT)
    for policy in ("nobody", "owner"):
        lab.beat(runs_code_of=policy)
        with pytest.raises(InputError, match="--allow-code") as refusal:
            lab.submit(with_library)
        assert ("worker.yaml" in str(refusal.value)) == (policy == "owner")
    lab.call("POST", "/sweeps", json={"name": "the owner's", "cases": [with_library]})
    lab.beat(runs_code_of="anyone")
    assert placed(lab, with_library) == [("pixel", "cpu", "queued")]


def test_a_repeated_request_and_a_plan_add_no_sweep(lab):
    assert lab.submit(case(), request_id="r") == lab.submit(case(), request_id="r")
    plan = lab.call("POST", "/sweeps/plan", json={"name": "s", "cases": [case(devices=["kind=android"])]})
    assert [job["device"] for job in plan.json()] == ["galaxy", "pixel"]
    assert len(lab.get("/sweeps")) == 1
