import re
import shutil
import subprocess
import sys
import tomllib
import zipfile

from tests.support.parts import ROOT

DOCKERFILE = (ROOT / "Dockerfile").read_text()
COPIES = [line.split()[1:] for line in DOCKERFILE.splitlines() if line.startswith("COPY ")]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def test_the_build_context_is_exactly_what_is_copied():
    rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    assert rules[0] == "*"
    admitted = {rule[1:] for rule in rules if rule.startswith("!")}
    assert admitted == {source for *sources, _ in COPIES for source in sources}


def test_the_extras_exist():
    extras = set(",".join(re.findall(r"\.whl\)\[(.*?)\]", DOCKERFILE)).split(","))
    assert {"postgres", "cuda", "android"} <= extras <= set(PYPROJECT["project"]["optional-dependencies"])


def test_the_copied_files_build_a_whole_wheel(tmp_path):
    for *sources, target in COPIES:
        for source in sources:
            if (ROOT / source).is_dir():
                shutil.copytree(
                    ROOT / source, tmp_path / target, ignore=shutil.ignore_patterns("__pycache__", ".*_cache")
                )
            else:
                shutil.copy(ROOT / source, tmp_path / target)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=tmp_path, check=True)
    (wheel,) = tmp_path.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    packages = [
        ROOT / folder for folder in PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    ]
    assert packed == {
        path.relative_to(package.parent).as_posix()
        for package in packages
        for path in package.rglob("*")
        if path.is_file() and not re.search(r"__pycache__|/\.\w+_cache/", str(path.relative_to(ROOT)))
    }
