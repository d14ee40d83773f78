"""Names and external data stay in their folder, whichever way a model comes in."""

import hashlib
import os

import onnx
import pytest

from benchfleet.sources.addresses import locate
from benchfleet.sources.external_data import stray_location
from benchfleet.sources.policy import SourcePolicy
from benchfleet.sources.reader import SourceReader
from benchfleet_contract.cases import Case
from benchfleet_contract.errors import InputError
from tests.schedules.nights import add, live
from tests.support import models
from tests.support.bench import ARTIFACT, case
from tests.support.dashboard import sign_in, visitor
from tests.worker.coordinator import coordinator_with_worker

[FILE] = ARTIFACT["files"]


def external(*locations):
    entries = [{"key": "location", "value": location} for location in locations]
    return onnx.TensorProto(data_location="EXTERNAL", external_data=entries)


def model_with(tensor):
    return onnx.ModelProto(graph={"initializer": [tensor]}).SerializeToString()


def hiding_places(tensor):
    def nodes(**attribute):
        return {"node": [{"attribute": [attribute]}]}

    graphs = [
        {"initializer": [tensor]},
        {"sparse_initializer": [{"indices": tensor}]},
        nodes(t=tensor),
        nodes(sparse_tensors=[{"values": tensor}]),
        nodes(g=nodes(graphs=[{"initializer": [tensor]}])),
    ]
    models = [{"graph": graph} for graph in graphs]
    models += [
        {"functions": [nodes(tensors=[tensor])]},
        {"functions": [{"attribute_proto": [{"t": tensor}]}]},
    ]
    return [onnx.ModelProto(**fields).SerializeToString() for fields in models]


def uploaded(lab, content, entry="m.onnx"):
    sha256 = hashlib.sha256(content).hexdigest()
    lab.call("PUT", f"/artifacts/{sha256}", content=content)
    files = [{"name": entry, "sha256": sha256, "size": len(content)}]
    return case(model={"source": f"/{entry}", "entry": entry, "files": files})


def test_external_data_cannot_leave_by_any_way_in(lab, tmp_path):
    folder, outside = tmp_path / "models", tmp_path / "outside"
    folder.mkdir()
    outside.write_text("not for upload")
    lab.coordinator.sources = SourcePolicy(folders=(folder,))
    browser = sign_in(visitor(lab), lab.secret("ann", "submit"))
    (folder / "m.onnx").touch()
    add(lab, live(folder / "m.onnx"), name="night")
    spellings = [model_with(external(each)) for each in (str(outside), "a/../../outside", "..\\outside")]
    for content in hiding_places(external("../outside")) + spellings:
        (folder / "m.onnx").write_bytes(content)
        with pytest.raises(InputError, match="outside its folder"):
            SourceReader(tmp_path).read(locate("m.onnx", folder))
        with pytest.raises(InputError, match="outside its folder"):
            lab.submit(uploaded(lab, content))
        with pytest.raises(InputError, match="outside its folder"):
            add(lab, uploaded(lab, content), name="copied")
        with pytest.raises(InputError, match="outside its folder"):
            lab.call("POST", "/schedules/night/run")
        assert "outside its folder" in browser.act("/submit", files={"file": ("m.onnx", content)}).text

    (folder / "m.onnx").write_bytes(model_with(external("link")))
    (folder / "link").symlink_to(outside)
    with pytest.raises(InputError, match="outside its folder"):
        lab.call("POST", "/schedules/night/run")
    assert lab.get("/sweeps") == []
    assert lab.coordinator.blobs.size(hashlib.sha256(outside.read_bytes()).hexdigest()) is None


def test_the_coordinator_goes_by_the_content_and_checks_both_sides(lab):
    stray = uploaded(lab, model_with(external("../outside")), entry="m.bin")
    model = stray["case"]["model"]
    beside = uploaded(lab, model_with(external("../outside")), entry="side.ONNX")["case"]["model"]
    others = [case(model=model, runtime="browser"), case(runtime="command", files=[beside])]
    for placed in (stray, case(against=stray["case"]), *others):
        with pytest.raises(InputError, match="outside its folder"):
            lab.submit(placed)
    lab.submit(uploaded(lab, model_with(external("./data/w"))))


def test_odd_encodings_that_protobuf_reads_hide_nothing(tmp_path):
    plain = model_with(external("../outside"))
    unknown_group = b"\xf3\x07\xf4\x07"
    for content in (unknown_group + plain, model_with(external("../outside", "w"))):
        assert onnx.ModelProto.FromString(content).graph.initializer[0].external_data[0].value == "../outside"
        (tmp_path / "m.onnx").write_bytes(content)
        assert stray_location(tmp_path / "m.onnx") == "../outside"
    for location in ("./" * 3000 + "../outside", "*/_ORT_MEM_ADDR_/*"):
        (tmp_path / "m.onnx").write_bytes(model_with(external(location)))
        assert stray_location(tmp_path / "m.onnx") == location[:200]


def test_a_worker_that_is_sent_such_a_model_anyway_fails_it(tmp_path):
    path = models.external_data(tmp_path / "m.onnx")
    model, weights = onnx.load(path, load_external_data=False), tmp_path / "weights.bin"
    [location] = [each for each in model.graph.initializer[0].external_data if each.key == "location"]
    with coordinator_with_worker(tmp_path / "home") as worker:
        assert worker.run(worker.artifact(path, weights)).status == "succeeded"
        [bundle] = (tmp_path / "home").glob("**/bundles/*")
        for location.value in (str(weights), os.path.relpath(weights, bundle)):
            path.write_bytes(model.SerializeToString())
            outcome = worker.run(path)
            assert outcome.status == "job_fault" and "path validation failed" in outcome.error, outcome.error


def test_a_provider_option_that_names_a_path_or_a_pointer_counts_as_submitting_code():
    def is_code(option):
        placed = case(backend="tensorrt", options=dict([f"provider.{option}".split("=")]))
        return Case(**placed["case"]).runs_submitted_code

    named = """trt_extra_plugin_lib_paths trt_engine_cache_path trt_engine_cache_prefix trt_timing_cache_path
        trt_int8_calibration_table_name trt_onnx_model_folder_path trt_engine_decryption_lib_path
        trt_ep_context_file_path trt_onnx_bytestream trt_external_data_bytestream user_compute_stream
        gpu_external_alloc dawnProcTable webgpuDevice backend_path cache_dir load_config op_packages
        ModelCacheDirectory"""
    code = [f"{name}={value}" for name in named.split() for value in ("cache", "1")]
    code += ["new=/etc", "new=..", "new=plugin.so"]
    plain = """trt_fp16_enable=1 trt_engine_cache_enable=1 trt_int8_use_native_calibration_table=1 device_id=0
        trt_profile_min_shapes=/in/a.b:1x3 trt_tactic_sources=-CUDNN,+CUBLAS cudnn_conv_algo_search=HEURISTIC
        use_tf32=0 preferredLayout=NCHW forceCpuNodeNames=/layer1/Conv intra_op_num_threads=2 deviceId=0"""
    assert [option for option in code + plain.split() if is_code(option)] == code


def test_names_cannot_leave_or_collide(lab):
    def with_names(*names):
        return ARTIFACT | {"files": [FILE, *(FILE | {"name": name} for name in names)]}

    for name in ("../w", "a/../../w", "/w", "a\\w", "a//w", ".", "", "w\0", "w" * 256):
        with pytest.raises(InputError, match=r"files\.1\.name"):
            lab.submit(case(model=with_names(name)))
    for names in (["m.onnx"], ["M.onnx"], ["m.onnx/w"], ["a/b", "a-", "a"], ["\u00e9", "e\u0301"]):
        with pytest.raises(InputError, match=r"same name|both a file and"):
            lab.submit(case(model=with_names(*names)))
    beside = {"source": "/M.ONNX/", "entry": "M.ONNX", "files": [FILE | {"name": "M.ONNX/w"}]}
    with pytest.raises(InputError, match="both a file and"):
        lab.submit(case(runtime="command", files=[beside]))
    lab.submit(case(model=with_names("a/b", "a/c", "a.b", "w" * 255)))


def test_a_forms_file_names_cannot_leave_or_collide(lab):
    browser = sign_in(visitor(lab), lab.secret("ann", "submit"))
    for name in ("../w", "/w", "..", "a/../../w", "m.onnx/w", "~w", "w" * 256, "m.onnx"):
        reply = browser.act("/submit", files=[("file", ("m.onnx", b"")), ("files", (name, b""))])
        assert reply.status_code == 400 and ("be the name of" in reply.text or "Two of" in reply.text), name
    assert list(lab.coordinator.blobs.incoming.iterdir()) == []
