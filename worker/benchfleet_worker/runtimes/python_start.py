"""The variables that a function's interpreter starts with. Light, so that they are known at start-up."""

import ast
import posixpath
import re
import warnings
from collections.abc import Iterator, Mapping
from itertools import accumulate, takewhile
from pathlib import Path

from benchfleet_agents.runtimes import AGENT_VARIABLE
from benchfleet_contract.cases import Case

AGENT = "functions"

# Importing these starts no OpenMP thread and opens no GPU, so a fork may follow.
_FORK_SAFE = ("numpy", "scipy", "torch")
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "OPENCV_FOR_THREADS_NUM",
    "TF_NUM_INTRAOP_THREADS",
    "ORT_INTRA_OP_NUM_THREADS",
    "PJRT_NPROC",
)
# Such code may be choosing or configuring a library, which only works before its import.
_PREPARES_IMPORTS = re.compile(
    rb"environ\[[^\n]*\][ \t]*=[^=]|environ(\.(update|setdefault|pop)| *\|=)|putenv|load_dotenv|sys\.path\b"
)
_PARSED, _MOST_PARSED_BYTES = "<submitted>", 2**20
warnings.filterwarnings("ignore", module=_PARSED)  # They belong in the job's log, which gets them too.


def thread_variables(threads: int | None) -> dict[str, str]:
    if threads is None:
        return {}
    # Or MKL, and PyTorch with it, would use no more threads than there are physical cores.
    return dict.fromkeys(_THREAD_VARIABLES, str(threads)) | {"MKL_DYNAMIC": "FALSE"}


def start_variables(files: Mapping[str, Path], case: Case) -> dict[str, str]:
    """For a warm parent. `files` are the function's own, by the names that they travel under."""
    libraries = libraries_to_preload(files, case.model.entry, str(case.function))
    return thread_variables(case.threads) | {AGENT_VARIABLE: AGENT, "BENCHFLEET_PRELOAD": " ".join(libraries)}


def libraries_to_preload(files: Mapping[str, Path], entry: str, function: str) -> list[str]:
    """Only those that this function is sure to import, since they count towards its memory."""
    if {re.split("[./]", name)[0] for name in files} & {*_FORK_SAFE}:
        return []
    sources = {name: path.read_bytes() for name, path in files.items() if name.lower().endswith(".py")}
    if any(map(_PREPARES_IMPORTS.search, sources.values())):
        return []
    reached, imported = [entry], set[str]()
    for name in reached:
        for module in _sure_imports(name, sources.get(name, b""), function if name == entry else None):
            imported.add(module[0])
            for stem in accumulate(module, posixpath.join):
                reached += {f"{stem}.py", f"{stem}/__init__.py"}.intersection(sources).difference(reached)
    return [library for library in _FORK_SAFE if library in imported]


def _sure_imports(name: str, code: bytes, function: str | None) -> Iterator[list[str]]:
    """The dotted names, split, that a file imports under no condition, or that `function` begins with."""
    try:
        statements = ast.parse(code, _PARSED).body if len(code) < _MOST_PARSED_BYTES else []
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return  # The agent reports it.
    set_ups = [each for each in statements if isinstance(each, ast.FunctionDef) and each.name == function]
    for set_up in set_ups[-1:]:
        statements += takewhile(lambda s: isinstance(s, ast.Import | ast.ImportFrom | ast.Expr), set_up.body)
    for statement in statements:
        if isinstance(statement, ast.Import):
            yield from (alias.name.split(".") for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            package = name.split("/")[: -statement.level] if statement.level else []
            package += statement.module.split(".") if statement.module else []
            yield from ([*package, alias.name] for alias in statement.names)
