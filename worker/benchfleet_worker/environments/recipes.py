"""What goes into the environment of a case that names its runtime's build, or whose worker has none."""

import hashlib
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import requires
from pathlib import Path

from packaging.version import Version

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.runtimes import RUNTIMES


@dataclass(frozen=True)
class Recipe:
    runtime: str
    title: str
    requirements: tuple[str, ...]
    with_dependencies: bool
    wheel: Artifact | None = None
    wheel_extras: str = ""
    module: str | None = None
    """What `wheel` must hold, if that is not named after the runtime."""
    base: tuple[str, ...] = ()
    """Installed first, and with their dependencies."""

    @property
    def key(self) -> str:
        # An environment links to the interpreter that made it.
        parts = (sys.base_prefix, sys.version, self.requirements, self.wheel_extras, *self.base)
        content = repr((parts, self.wheel and self.wheel.digest))
        return f"{self.runtime}-{hashlib.sha256(content.encode()).hexdigest()[:24]}"

    def folder(self, home: Path) -> Path:
        return home / "environments" / self.key

    def python(self, home: Path) -> str:
        return str(self.folder(home) / "bin" / "python")

    def site_packages(self, home: Path) -> Path:
        return Path(sysconfig.get_path("platlib", "venv", {"platbase": self.folder(home)}))


def wheel_recipe(
    case: Case,
    package: str,
    version: str | None,
    *,
    extras: str = "",
    also: Sequence[str] = (),
    with_dependencies: bool = True,
    numpy_2_since: str = "0",
    module: str | None = None,
    on_demand: bool = False,
) -> Recipe | None:
    """For the case's own wheel, or else that release, or else the newest if `on_demand`.

    A release before `numpy_2_since` needs NumPy 1.
    """
    runtime, library = case.runtime, case.runtime_library
    if library and library.entry.lower().endswith(".whl"):
        return Recipe(runtime, library.entry, ("numpy", *also), with_dependencies, library, extras, module)
    if version is None:
        if library or not on_demand:
            return None
        return Recipe(runtime, package, (as_our_extra(package), "numpy", *also), with_dependencies)
    version = RUNTIMES.load(runtime).release(version)
    numpy = "numpy<2" if Version(version) < Version(numpy_2_since) else "numpy"
    requirements = (f"{package}{extras}=={version}", numpy, *also)
    return Recipe(runtime, f"{package} {version}", requirements, with_dependencies)


def as_our_extra(package: str) -> str:
    """With the releases that benchfleet's own extra for it allows."""
    from packaging.requirements import Requirement

    wanted = (each for each in map(Requirement, requires("benchfleet") or ()) if each.name == package)
    return next((f"{package}{each.specifier}" for each in wanted), package)
