"""Gives each runtime its own builds, when a library or a release is written once for several runtimes."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

from benchfleet.sweeps.axes import Axes, Choice

_RUNTIMES_WITH_BUILDS = ("onnxruntime", "ncnn")


def with_own_builds(
    point: dict[tuple[str, str | None], Choice],
    axes: Axes,
    runtime: str,
    in_benchmark: Collection[str],
    in_sweep: Collection[str],
) -> dict[tuple[str, str | None], Choice]:
    """Without a build that is plainly for another runtime that it was also written for."""

    def suits(key: str, choice: Choice) -> bool:
        owner = _owner(key, choice)
        return owner == runtime or owner not in (in_sweep if choice.shared else in_benchmark)

    point = dict(point)
    for key in ("runtime_library", "runtime_version"):
        if (key, None) in point and not suits(key, point[key, None]):
            # A repeated case runs once, but dropping the setting would add a case on the default build.
            own = next((choice for choice in axes[key, None] if suits(key, choice)), None)
            if own and own.value is not None:
                point[key, None] = own
            else:
                del point[key, None]
    return point


def _owner(key: str, choice: Choice) -> str | None:
    if choice.value is None:
        return None
    if key == "runtime_version":
        return "ncnn" if re.fullmatch(r"(1\.0\.)?\d{8}", choice.value) else "onnxruntime"
    name = PurePosixPath(choice.value.entry).name.lower()
    named = [runtime for runtime in _RUNTIMES_WITH_BUILDS if runtime in name]
    return named[0] if len(named) == 1 else None
