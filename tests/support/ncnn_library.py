"""A trimmed libncnn.so for the native agent's tests, built once from ncnn's source distribution."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import httpx

from tests.support.parts import PARTS, missing

RELEASE = "20261020"
FOLDER = PARTS / f"ncnn-{RELEASE}"
# Those of MobileNet v1, quantised too, and v2, and then those that ncnn itself calls on.
LAYERS = {"convolution", "convolutiondepthwise", "eltwise", "innerproduct", "input", "pooling", "softmax"}
LAYERS |= {"split", "relu", "clip", "binaryop", "reshape"}
LAYERS |= {"cast", "crop", "dequantize", "flatten", "packing", "padding", "quantize", "requantize", "scale"}
LAYERS |= {"gemm"}  # whose kernels the quantised convolution uses
LEFT_OUT = ["AVX", "RUNTIME_CPU", "BF16", "PIXEL", "BUILD_BENCHMARK", "BUILD_EXAMPLES", "BUILD_TOOLS"]


def ncnn_library():
    """The library's path. Its header, c_api.h, lies beside it."""
    if not FOLDER.exists():
        missing("libncnn.so isn't built: run python -m tests.support.install_parts")
    return FOLDER / "libncnn.so"


def unpack_source(folder):
    # `pip download` refuses this archive, whose version is the day it is built. So pip only finds it.
    search = [sys.executable, "-m", "pip", "index", "versions", "ncnn", "--no-binary=ncnn", "-vv"]
    log = subprocess.run(search, check=True, capture_output=True, text=True).stdout
    name = f"ncnn-1.0.{RELEASE}"
    link = re.search(rf"Found link (http\S+/{name}\.tar\.gz)", log)
    if not link:
        sys.exit(f"pip's index has no {name}.tar.gz")
    archive = folder / "source.tar.gz"
    archive.write_bytes(httpx.get(link[1], follow_redirects=True, timeout=120).raise_for_status().content)
    with tarfile.open(archive) as packed:
        packed.extractall(folder, filter="data")
    return folder / name


def build(source, folder, *more_options):
    layers = re.findall(r"ncnn_add_layer\((\w+)", (source / "src/CMakeLists.txt").read_text())
    options = [f"-DWITH_LAYER_{layer}=OFF" for layer in map(str.lower, layers) if layer not in LAYERS]
    options += [f"-DNCNN_{feature}=OFF" for feature in LEFT_OUT]
    options += [f"-DNCNN_VERSION={RELEASE}", "-DNCNN_SHARED_LIB=ON"]
    options += ["-DCMAKE_SHARED_LINKER_FLAGS=-Wl,--no-undefined"]  # One layer may need the code of another.
    for arguments in (
        ["-S", source, "-B", folder, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release", *options, *more_options],
        ["--build", folder, "--parallel", str(os.cpu_count())],
    ):
        done = subprocess.run(["cmake", *arguments], capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"Can't build ncnn:\n{done.stdout[-4000:]}{done.stderr[-4000:]}")
    return folder / "src/libncnn.so"


def main():
    if FOLDER.exists() or sys.platform != "linux":
        return
    if not all(map(shutil.which, ["cmake", "ninja", "c++"])):
        print("Some tests need cmake, ninja and a C++ compiler to build ncnn.", file=sys.stderr)
        return
    print("Building ncnn for the tests, once. It takes a few minutes.", file=sys.stderr)
    PARTS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=PARTS) as scratch:
        source, kept = unpack_source(Path(scratch)), Path(scratch, "kept")
        kept.mkdir()
        for path in (build(source, Path(scratch, "build")), source / "src/c_api.h"):
            shutil.copy(path, kept)
        kept.rename(FOLDER)


if __name__ == "__main__":
    main()
