"""Environments under the home folder. One appears whole or not at all, and stays while a job holds it."""

import shutil
import threading
import venv
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from email import message_from_bytes
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from benchfleet_contract.artifacts import Artifact
from benchfleet_worker.environments.pip import run_pip
from benchfleet_worker.environments.recipes import Recipe
from benchfleet_worker.faults import JobFault
from benchfleet_worker.native.libraries import ZIP_DAMAGE
from benchfleet_worker.storage.locks import locked, try_lock
from benchfleet_worker.storage.trimming import over_limit
from benchfleet_worker.transports.base import Bundle


@contextmanager
def holding_environment(
    recipe: Recipe | None,
    home: Path,
    bundles: Mapping[Artifact, Bundle],
    stop: threading.Event,
    announce: Callable[[str], None],
) -> Iterator[None]:
    """Within this, `recipe.python(home)` can be run."""
    if recipe is None:
        yield
        return
    folder = recipe.folder(home)
    wheel = bundles[recipe.wheel].folder / recipe.wheel.entry if recipe.wheel else None

    def waiting() -> None:
        announce(f"waiting for another job to install {recipe.title}")

    with locked(_lock(folder, "use"), "shared", stop):
        with locked(_lock(folder, "build"), "exclusive", stop, waiting):
            if is_new := not Path(recipe.python(home)).exists():
                announce(f"installing {recipe.title}")
                _build(recipe, wheel, folder, stop)
            folder.touch()
        if is_new:
            _trim(folder.parent)
        yield


def _lock(folder: Path, purpose: str) -> Path:
    return folder.with_name(".locks") / f"{folder.stem}.{purpose}"


def _build(recipe: Recipe, wheel: Path | None, folder: Path, stop: threading.Event) -> None:
    for leftover in folder.parent.glob(f"{folder.name}*"):
        shutil.rmtree(leftover, ignore_errors=True)
    with TemporaryDirectory(
        prefix=f"{folder.name}.", dir=folder.parent, ignore_cleanup_errors=True
    ) as scratch:
        requirements = list(recipe.requirements)
        if wheel:
            link = Path(scratch, installable_name(wheel, recipe.module or recipe.runtime))
            link.symlink_to(wheel)
            requirements.append(f"{link}{recipe.wheel_extras}")
        draft = Path(scratch, "environment")
        # Our own pip fills it, so ensurepip, which Debian leaves out, is not needed.
        venv.create(draft, symlinks=True, with_pip=False)
        arguments = ["--python", str(draft / "bin" / "python"), "install", "--ignore-installed", "--no-user"]
        if recipe.base:
            run_pip([*arguments, *recipe.base], f"install what {recipe.title} needs", stop)
        arguments += [] if recipe.with_dependencies else ["--no-deps"]
        run_pip([*arguments, *requirements], f"install {recipe.title}", stop)
        draft.rename(folder)


def _trim(root: Path) -> None:
    # What a killed build left has a suffix, and goes whenever its lock is free.
    for folder in [*root.glob("*-*.*"), *over_limit(path for path in root.glob("*-*") if not path.suffix)]:
        with _lock(folder, "use").open("ab") as lock:
            if try_lock(lock, "exclusive"):
                # First, so that a half-removed one is never taken for whole.
                (folder / "bin" / "python").unlink(missing_ok=True)
                shutil.rmtree(folder, ignore_errors=True)


def installable_name(wheel: Path, runtime: str) -> str:
    """pip goes by a wheel's file name, and people rename wheels, so this is made from its content."""
    from packaging.requirements import Requirement
    from packaging.tags import parse_tag, sys_tags

    try:
        with zipfile.ZipFile(wheel) as archive:
            names = archive.namelist()
            info = next((name for name in names if fnmatch(name, "*.dist-info/WHEEL")), None)
            if info is None or not any(name.startswith(f"{runtime}/") for name in names):
                raise JobFault(f"{wheel.name} is not a wheel of {runtime}")
            lines = archive.read(info).decode().splitlines()
            described = [archive.read(name) for name in names if fnmatch(name, "*.dist-info/METADATA")]
        needs = [need for text in described for need in message_from_bytes(text).get_all("Requires-Dist", [])]
        # pip would build it from source, which runs its code unconfined.
        if direct := next((need for need in map(Requirement, map(str, needs)) if need.url), None):
            raise JobFault(f"{wheel.name} needs {direct.name} from an address, not from the package index")
        tags = {tag for line in lines if line.startswith("Tag:") for tag in parse_tag(line[4:].strip())}
    except (*ZIP_DAMAGE, ValueError) as error:
        raise JobFault(f"{wheel.name} is damaged, or not a wheel: {error}") from error
    supported = list(sys_tags())
    tag = next((tag for tag in supported if tag in tags), None)
    if tag is None:
        raise JobFault(
            f"{wheel.name} is built for {', '.join(sorted(map(str, tags)))}, and this worker is "
            f"{supported[0]}. If only the Python differs, try --agent native."
        )
    return f"{PurePosixPath(info).parent.stem}-{tag}.whl"
