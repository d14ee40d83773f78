"""Which of the worker's environment variables a job gets. The rest may be secrets."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase, translate

_SYSTEM = "PATH HOME USER LOGNAME TMPDIR TZ LANG LANGUAGE LC_* LD_LIBRARY_PATH LD_PRELOAD DYLD_LIBRARY_PATH"
_CERTIFICATES = "SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE"
_PYTHON = (
    "PYTHONPATH PYTHONHOME PYTHONUSERBASE PYTHONNOUSERSITE PYTHONHASHSEED PYTHONUTF8 PYTHONIOENCODING "
    "PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONPYCACHEPREFIX "
    "VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION"
)
_GPUS = (
    "CUDA_* CUDNN_* CUBLAS_* NVIDIA_VISIBLE_DEVICES NVIDIA_DRIVER_CAPABILITIES NVIDIA_TF32_OVERRIDE "
    "PYTORCH_* ORT_* "
    "VK_ICD_FILENAMES VK_DRIVER_FILES VK_ADD_DRIVER_FILES VK_LOADER_* MESA_* "
    "__EGL_VENDOR_LIBRARY_* XDG_DATA_DIRS"
)
# Dropping these would change timings without a word.
_TUNING = (
    "OMP_* GOMP_* KMP_* MKL_* OPENBLAS_* BLIS_* NVPL_* DNNL_* ONEDNN_* ATEN_CPU_CAPABILITY "
    "NUMEXPR_* VECLIB_* MALLOC_* GLIBC_TUNABLES"
)
_ALWAYS = re.compile(
    "|".join(map(translate, f"{_SYSTEM} {_CERTIFICATES} {_PYTHON} {_GPUS} {_TUNING}".split()))
)
NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "OPENVINO_TELEMETRY_OPTOUT": "1"}
"""For the runtimes that a command or a function brings along."""
_SECRET_WORDS = {"TOKEN", "PASSWORD", "SECRET", "KEY", "CREDENTIALS"}


def job_variables(named: Sequence[str] = ()) -> dict[str, str]:
    """`named` are the globs of the worker's configuration. No glob passes the worker's own settings."""

    def passes(name: str) -> bool:
        if any(fnmatchcase(name, glob) for glob in named):
            return name in named or not name.upper().startswith("BENCHFLEET_")
        return bool(_ALWAYS.match(name)) and _SECRET_WORDS.isdisjoint(name.split("_"))

    return {name: value for name, value in os.environ.items() if passes(name)}
