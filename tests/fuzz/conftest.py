import pytest


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, with empty files that stand for models."""
    for name in ("m.onnx", "n.onnx", "net.param", "f.py", "tool", "in.npz"):
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    return tmp_path
