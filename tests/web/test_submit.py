import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchfleet.sweeps.uploaded import UploadedFiles
from tests.support import models
from tests.support.bench import device
from tests.support.dashboard import sign_in, visitor


def test_a_model_is_submitted_with_its_weights_and_options(bench, web, tmp_path):
    bench.beat(device("host", "cpu"))
    model = models.external_data(tmp_path / "m.onnx")
    main, weights = ("file", ("m.onnx", model.read_bytes())), ("files", ("weights.bin", b"0"))
    assert "m.onnx needs its external data weights.bin" in web.act("/submit", files=[main]).text
    reply = web.act("/submit", files=[main, weights], threads="1,2", backend="")
    assert len(bench.jobs(reply.url.path.removeprefix("/sweeps/"))) == 2
    sent = bench.start_all()[0]["case"]["model"]
    assert (sent["source"], [file["name"] for file in sent["files"]]) == ("m.onnx", ["m.onnx", "weights.bin"])


def test_a_sweep_file_may_name_an_operator(bench, web):
    bench.beat(device("host", "cpu"))
    assert (
        web.act(
            "/submit",
            files={"file": ("s.yaml", "{op: matmul, params: {m: 2, n: 2, k: 2}}")},
            follow_redirects=False,
        ).status_code
        == 303
    )


def test_a_sweep_file_never_reads_the_coordinators_disk(bench, web, tmp_path):
    bench.beat(device("host", "cpu"))
    private = models.tiny(tmp_path / "private.onnx")
    for text in [
        f"model: {private}",
        f"model: {tmp_path}/absent.onnx",
        "model: ../../../../private.onnx",
        f"command: {private}",
        f"{{command: tool, files: '{tmp_path}/*'}}",
        "{command: tool, files: ..}",
        f"callable: {tmp_path}/code.py:run",
    ]:
        reply = web.act("/submit", files={"file": ("s.yaml", text)})
        assert reply.status_code == 400
        assert "not one of the uploaded files" in reply.text, text
    assert "be the name of an uploaded file" in web.act("/submit", files={"file": ("../m.onnx", b"")}).text
    assert bench.get("/sweeps") == []


def test_addresses_are_held_to_the_allow_list(bench):
    client = sign_in(visitor(bench), bench.secret("ann", "submit"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        reply = client.act("/submit", address=f"http://127.0.0.1:{listener.getsockname()[1]}/m.onnx")
    assert "may not fetch from 127.0.0.1" in reply.text
    assert "starts with https://" in client.act("/submit", address="m.onnx").text
    assert "Give one of these" in client.act("/submit").text


def test_a_form_that_is_sent_twice_makes_one_sweep(bench, web, tmp_path):
    bench.beat(device("host", "cpu"))
    files = {"file": ("m.onnx", models.tiny(tmp_path / "m.onnx").read_bytes())}
    first, second = (re.search(r'name="form_id" value="(\w+)"', web.get("/submit").text)[1] for _ in "ab")

    def send(form_id, **fields):
        return web.act("/submit", files=files, form_id=form_id, **fields).url.path

    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(send, [first] * 3))) == 1
    assert len(bench.get("/sweeps")) == 1
    # A fresh form, or the same one changed after going back, is a new wish.
    assert len({send(first), send(second), send(first, threads="2")}) == len(bench.get("/sweeps")) == 3


def test_a_reference_is_one_of_the_uploaded_files(bench, web, tmp_path):
    bench.beat(device("host", "cpu"))
    model = models.tiny(tmp_path / "m.onnx").read_bytes()
    files = [("file", ("m.onnx", model)), ("files", ("fp32.onnx", model))]
    assert web.act("/submit", files=files, reference=str(tmp_path / "m.onnx")).status_code == 400
    web.act("/submit", files=files, reference="fp32.onnx")
    assert bench.start_all()[0]["case"]["reference"]["source"] == "fp32.onnx"


def test_budgets_are_typed_one_a_line(bench, web, tmp_path):
    bench.beat(device("host", "cpu"))
    files = [("file", ("m.onnx", models.tiny(tmp_path / "m.onnx").read_bytes()))]
    refused = web.act("/submit", files=files, budgets="p95_ms<=20")
    assert refused.status_code == 400 and "p95_ms" in refused.text
    web.act("/submit", files=files, budgets="p90_ms <= 2s\r\n\r\nmodel_size_mb<1\r\n")
    assert {*bench.start_all()[0]["case"]["budgets"]} == {"p90_ms<=2000", "model_size_mb<1"}


def field_at_fault(reply):
    assert reply.status_code == 400
    return re.search(r'name="(\w+)" aria-invalid', reply.text)[1]


@pytest.mark.parametrize(
    "written", ["models/small.onnx", "../models/small.onnx", "/home/ann/small.onnx", "./small.onnx"]
)
def test_a_path_means_the_upload_that_ends_alike(written):
    assert UploadedFiles(["s.yaml", "small.onnx"]).find(written) == "small.onnx"


def test_one_upload_never_stands_for_two_files(bench, web, tmp_path):
    bench.beat(device("host", "cpu"))
    model = models.tiny(tmp_path / "m.onnx").read_bytes()
    sweep = ("file", ("s.yaml", "benchmarks: [fp32/m.onnx, int8/m.onnx]"))
    for name in ("m.onnx", "fp32/m.onnx"):
        reply = web.act("/submit", files=[sweep, ("files", (name, model))])
        assert field_at_fault(reply) == "file" and "int8/m.onnx" in reply.text
    web.act(
        "/submit", files=[sweep, *(("folder", (f"zoo/{kind}/m.onnx", model)) for kind in ("fp32", "int8"))]
    )
    assert len({job["name"] for job in bench.get("/jobs")}) == 2


def test_an_error_stands_at_its_field_without_command_line_words(bench, web, tmp_path):
    bench.beat(device("host", "cpu"))
    files = {"file": ("m.onnx", models.tiny(tmp_path / "m.onnx").read_bytes())}
    wrong = {"project": "a\tb", "runtime": "nope", "backend": "nope", "iterations": "0", "options": "nope=1"}
    wrong |= {"reference": "absent.onnx", "shape": "big", "labels": "x", "new_tokens": "8", "devices": "nope"}
    for field, text in wrong.items():
        reply = web.act("/submit", files=files, **{field: text})
        assert field_at_fault(reply) == field
        assert "--" not in re.search(r'id="problem".*?</p>', reply.text, re.DOTALL)[0]


def test_a_language_model_is_submitted_as_a_folder_with_its_token_counts(bench, web, tmp_path):
    bench.beat(device("host", "cpu") | {"offers": [{"runtime": "genai", "backend": "cpu"}]})
    config = {
        "model": {
            "type": "gpt2",
            "context_length": 64,
            "vocab_size": 9,
            "decoder": {"filename": "model.onnx"},
        }
    }
    parts = {
        "genai_config.json": json.dumps(config),
        "model.onnx": models.tiny(tmp_path / "m.onnx").read_bytes(),
    }
    files = [("folder", (f"phi/{name}", content)) for name, content in parts.items()]
    web.act("/submit", files=files, prompt_tokens="8,16", new_tokens="4", project="chat")
    assert sorted((job["name"], job["params"]["prompt_tokens"]) for job in bench.get("/jobs")) == [
        ("phi", 8),
        ("phi", 16),
    ]
