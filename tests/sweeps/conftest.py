import pytest

from benchfleet.sweeps.request import build_request


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, with files that stand for models: building a request never opens them."""
    for name in ("m.onnx", "n.onnx", "old/m.onnx", "new/m.onnx", "old/ort.so", "new/ort.so"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def load(folder):
    def load(text, **options):
        (folder / "s.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
        return build_request("s.yaml", options)

    return load
