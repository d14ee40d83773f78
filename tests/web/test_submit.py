import re
import socket
from concurrent.futures import ThreadPoolExecutor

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
