"""The variables that a function's interpreter starts with. Light, so that they are known at start-up."""

import re
from collections.abc import Mapping
from pathlib import Path

# Importing these starts no OpenMP thread and opens no GPU, so a fork may follow.
_FORK_SAFE = ("numpy", "scipy", "torch")
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
)
_IMPORT = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))", re.MULTILINE)
# Such code may be choosing or configuring a library, which only works before its import.
_PREPARES_IMPORTS = re.compile(
    rb"environ\[[^\n]*\][ \t]*=[^=]|environ(\.(update|setdefault|pop)| *\|=)|putenv|load_dotenv|sys\.path\b"
)


def thread_variables(threads: int | None) -> dict[str, str]:
    if threads is None:
        return {}
    # Or MKL, and PyTorch with it, would use no more threads than there are physical cores.
    return dict.fromkeys(_THREAD_VARIABLES, str(threads)) | {"MKL_DYNAMIC": "FALSE"}


def start_variables(files: Mapping[str, Path], threads: int | None) -> dict[str, str]:
    """For a warm parent. `files` are the function's own, by the names that they travel under."""
    return thread_variables(threads) | {"BENCHFLEET_PRELOAD": " ".join(libraries_to_preload(files))}


def libraries_to_preload(files: Mapping[str, Path]) -> list[str]:
    if {re.split("[./]", name)[0] for name in files} & {*_FORK_SAFE}:
        return []
    imported: set[bytes] = set()
    for name, path in files.items():
        if name.lower().endswith(".py"):
            code = path.read_bytes()
            if _PREPARES_IMPORTS.search(code):
                return []
            for parent, listed in _IMPORT.findall(code):
                imported.update(re.findall(rb"(?:^|,)\s*(\w+)", parent or listed))
    return [library for library in _FORK_SAFE if library.encode() in imported]
