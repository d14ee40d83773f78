import pytest

from benchfleet.sources.companions import folder_files, locate_companions


@pytest.fixture
def project(tmp_path):
    (tmp_path / "lib/__pycache__").mkdir(parents=True)
    (tmp_path / "lib/shapes.py").write_text("SIDES = 3")
    (tmp_path / "lib/__pycache__/shapes.cpython-311.pyc").write_bytes(b"compiled")
    return tmp_path


def test_bytecode_does_not_travel_with_a_folder(project):
    [folder] = locate_companions("lib", project)
    assert list(folder_files(folder)) == ["lib/shapes.py"]


def test_a_glob_does_not_match_bytecode(project):
    assert [each.entry for each in locate_companions("lib/*", project)] == ["shapes.py"]
