"""Finding a llama-bench for a device, and reading what it says of its GPUs."""

import base64
import io
import subprocess
import tarfile
from functools import partial
from http.server import SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest

from benchfleet.sources.reader import SourceReader
from benchfleet.sweeps.request import build_request
from benchfleet_contract.gguf_files import architecture_settings
from benchfleet_contract.runtimes import checked
from benchfleet_worker.attempts.agent import Exited
from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.llamacpp import output
from benchfleet_worker.runtimes.llamacpp.builds import program_for
from benchfleet_worker.transports.base import Platform
from tests.support.servers import http_server

PHONE = SimpleNamespace(platform=Platform("android", "aarch64"))


def case_of(model, **settings):
    settings["prompt_tokens"] = 16
    request = build_request(str(model), {key: [str(value)] for key, value in settings.items()})
    return checked(SourceReader(model.parent).read_sweep(request).cases[0].case)


def release(path):
    """Laid out as upstream's are."""
    files = {"llama-bench": b"libllama.so.0\0", "libllama.so.0.0.1": b"l", "libggml-cpu-armv8.so": b"c"}
    path.parent.mkdir()
    with tarfile.open(path, "w:gz") as archive:
        link = tarfile.TarInfo("llama-b9000/libllama.so.0")
        link.type, link.linkname = tarfile.SYMTYPE, "libllama.so.0.0.1"
        archive.addfile(link)
        for name, content in (files | {"llama-server": b"s", "../../libmtmd.so": b"m"}).items():
            member = tarfile.TarInfo(f"llama-b9000/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def test_a_pinned_release_is_fetched_once_and_whole(model, tmp_path, monkeypatch):
    release(archive := tmp_path / "b9000/llama-b9000-bin-android-arm64.tar.gz")
    whole = archive.read_bytes()

    def fetch(version, backend="cpu"):
        return program_for(case_of(model, runtime_version=version, backend=backend), PHONE, {}, tmp_path)

    with http_server(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        monkeypatch.setenv("BENCHFLEET_LLAMACPP_URL", server.url)
        archive.write_bytes(whole[:-6])
        with pytest.raises(JobFault, match="damaged"):
            fetch("b9000")
        archive.write_bytes(whole)
        bundle = fetch("b9000")
        with pytest.raises(JobFault, match="llama-b9001-bin-android-arm64"):
            fetch("b9001")
        with pytest.raises(JobFault, match="--runtime-library"):
            fetch("b9000", "opencl")
    assert set(bundle.files) == {"llama-bench", "libllama.so.0", "libggml-cpu-armv8.so"}
    assert fetch("9000") == bundle


@pytest.mark.parametrize("given", ["own", "own/bin/llama-bench"])
def test_your_own_build_travels_with_its_libraries(model, tmp_path, given):
    for folder in ("bin", "far", "lib"):
        (tmp_path / "own" / folder).mkdir(parents=True)
    (tmp_path / "own/lib/libunused.so").write_bytes(b"u")
    (tmp_path / "own/lib/libopened.so.2").write_bytes(b"o")
    compile_c = partial(subprocess.run, cwd=tmp_path / "own", check=True, shell=True, text=True)
    compile_c("cc -shared -xc - -o far/libllama.so", input='const char *part = "libopened.so.2";')
    linking = "-Lfar -lllama '-Wl,-rpath,$ORIGIN/../far'"
    compile_c(
        f"cc -xc - -o bin/llama-bench {linking}", input="extern char *part; int main() { return !part; }"
    )

    build = case_of(model, runtime_library=tmp_path / given).runtime_library
    assert {file.name for file in build.files} == {"llama-bench", "libllama.so", "libopened.so.2"}


def test_gpus_are_told_from_accelerators_and_emulators():
    gpus = output.listed_gpus(
        "Available devices:\n  BLAS: MKL (0 MiB, 0 MiB free)\n"
        "  Vulkan0: llvmpipe (LLVM 15.0.6, 256 bits) (2048 MiB, 2048 MiB free)\n"
        "  CUDA0: NVIDIA H100 (81000 MiB, 80000 MiB free)\n"
        "  GPUOpenCL: QUALCOMM Adreno(TM) 750 (0 MiB, 0 MiB free)\n"
    )
    found = [(gpu.name, gpu.backend, gpu.is_software) for gpu in gpus]
    assert found == [("Vulkan0", "vulkan", True), ("CUDA0", "cuda", False), ("GPUOpenCL", "opencl", False)]


@pytest.mark.parametrize(("buffer", "taken"), [("CUDA0", 10), ("Vulkan_Host", 0), ("CPU_REPACK", 0)])
def test_layers_count_only_where_a_gpu_holds_weights(buffer, taken):
    log = "load_tensors: offloaded 10/31 layers to GPU\n"
    log += "".join(f"load_tensors: {name} model buffer size = 8 MiB\n" for name in ("CPU_Mapped", buffer))
    exited = Exited(status=0, output=[(0, base64.b64encode(log.encode()))])
    assert output.offloaded_layers(exited) == (taken, 31)


def test_a_damaged_header_has_no_settings(model, tmp_path):
    header, damaged = model.read_bytes()[:500], tmp_path / "m.gguf"
    assert architecture_settings(model)["context_length"] == 256
    for at in range(0, 300, 7):
        damaged.write_bytes(header[:at])
        assert architecture_settings(damaged) == {}
        damaged.write_bytes(header[:at] + b"\xff" * 8 + header[at + 8 :])
        assert isinstance(architecture_settings(damaged), dict)
