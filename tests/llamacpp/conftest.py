import pytest

from tests.support import gguf_models


@pytest.fixture(scope="package")
def model(tmp_path_factory):
    return gguf_models.tiny(tmp_path_factory.mktemp("gguf") / "tiny.gguf")
