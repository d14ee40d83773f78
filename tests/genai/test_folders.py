"""A model that is a folder, from where it is named to the case that a worker gets."""

import json

import pytest

from benchfleet.sources.reader import SourceReader
from benchfleet.sweeps.request import build_request
from benchfleet_contract.errors import InputError
from benchfleet_contract.runtimes.genai import ModelConfig
from benchfleet_worker.runtimes.genai import seeded_tokens
from benchfleet_worker.runtimes.registry import runtime_named
from tests.schedules.nights import add, measured
from tests.support.bench import device
from tests.support.dashboard import sign_in, visitor
from tests.support.genai import genai_folder

FILES = {"genai_config.json", "model.onnx", "model.onnx.data"}
HOST = device("host", "cpu") | {"offers": [{"runtime": "genai", "backend": "cpu"}]}
ON_SQLITE = pytest.mark.parametrize("database_url", [None])


@pytest.fixture
def folder(tmp_path):
    return genai_folder(tmp_path / "Phi-3.5-mini", context=1024)


def read(folder, **options):
    request = build_request(str(folder), {key: [value] for key, value in options.items()})
    return SourceReader(folder.parent / "home").read_sweep(request).cases[0].case


def change(folder, edit):
    config = json.loads((folder / "genai_config.json").read_text())
    edit(config["model"])
    (folder / "genai_config.json").write_text(json.dumps(config))


def test_only_the_models_own_files_travel_and_the_defaults_are_params(folder):
    for name in ("tokenizer.json", "model.safetensors"):
        (folder / name).write_text("{}")
    case = read(folder)
    assert (case.name, case.runtime, case.backend) == ("Phi-3.5-mini", "genai", "cpu")
    assert {file.name for file in case.model.files} == {*FILES, "tokenizer.json"}
    assert case.series_params() == {"prompt_tokens": 512, "new_tokens": 128, "context_depth": 0}
    assert read(folder / "genai_config.json") == case and not case.runs_submitted_code


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("hf://org/Phi-3.5", "org/Phi-3.5"),
        ("hf://org/repo@v1/cpu/Phi-3.5-int4", "org/repo/Phi-3.5-int4"),
        ("hf://org/repo/int4.cpu/", "org/repo/int4.cpu"),
        ("https://example.com/phi/", "phi"),
        ("/builds/latest", "latest"),
    ],
)
def test_a_folder_that_is_elsewhere(address, name):
    case = build_request(address, {}, ["/builds"]).cases[0].case
    assert (case.name, case.model.source) == (name, f"{address.rstrip('/')}/genai_config.json")


def test_a_program_without_a_suffix_is_no_folder():
    assert build_request("hf://org/repo/tool", {"runtime": ["command"]}).cases[0].case.model.entry == "tool"


def test_a_graph_in_a_subfolder_brings_its_data(folder):
    (folder / "text").mkdir()
    for name in ("model.onnx", "model.onnx.data"):
        (folder / name).rename(folder / "text" / name)
    change(folder, lambda model: model["decoder"].update(filename="text/model.onnx"))
    assert "text/model.onnx.data" in {file.name for file in read(folder).model.files}


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"context_depth": "385"}, "1025.*1024"),
        ({"prompt_tokens": "0", "new_tokens": "0"}, "new_tokens"),
        ({"prompt_tokens": "1,024"}, "1,024"),
        ({"new_tokens": "-1"}, "new_tokens"),
    ],
)
def test_tokens_that_are_refused(folder, options, named):
    with pytest.raises(InputError, match=named):
        read(folder, **options)


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        (lambda model: model.pop("context_length"), "context_length"),
        (lambda model: model["decoder"].update(filename="absent.onnx"), "absent.onnx"),
        (lambda model: model["decoder"].update(filename="../model.onnx"), "filename"),
        (lambda model: model["decoder"].update(session_options={"custom_ops_library": "a"}), "custom_ops"),
        (lambda model: model.update(vision={"session_options": {"provider_options": [{"qnn": {}}]}}), "qnn"),
        (lambda model: model.update(decoder=[]), "decoder"),
    ],
)
def test_configurations_that_are_refused(folder, edit, named):
    change(folder, edit)
    with pytest.raises(InputError, match=named):
        read(folder)


def test_a_folder_built_for_cuda_asks_for_it_in_an_environment_of_its_own(tmp_path):
    case = read(genai_folder(tmp_path / "m", context=1024, provider_options=[{"cuda": {}}]))
    assert case.backend == "cuda"
    assert "onnxruntime-genai-cuda" in runtime_named("genai").recipe(case, None).requirements


def test_prompts_follow_the_seed_and_hold_no_special_token(folder):
    config = ModelConfig.read(folder / "genai_config.json")
    first, again, other = (
        seeded_tokens(read(folder, seed=seed, context_depth="8"), config) for seed in "112"
    )
    assert first == again != other and first.shape == (520,) and max(first.data) == 1


@ON_SQLITE
def test_a_schedule_reads_the_folder_that_is_there_at_night(bench, folder, tmp_path):
    bench.beat(HOST)
    (latest := tmp_path / "latest").symlink_to(folder)
    [placed] = build_request(str(latest), {}, [str(tmp_path)]).cases
    add(bench, placed.model_dump(mode="json"))
    latest.unlink()
    latest.symlink_to(genai_folder(tmp_path / "tonight", context=700))
    assert json.loads(measured(bench, 2))["model"]["context_length"] == 700


@ON_SQLITE
def test_the_form_takes_a_folders_files(bench, folder):
    bench.beat(HOST)
    files = [
        ("file" if "config" in name else "files", (name, (folder / name).read_bytes())) for name in FILES
    ]
    sign_in(visitor(bench), bench.secret("ann", "submit")).act("/submit", files=files, name="phi")
    assert {file["name"] for file in bench.start_all()[0]["case"]["model"]["files"]} == FILES
