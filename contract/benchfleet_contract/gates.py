"""What a gate can say, and the exit status for it."""

from collections.abc import Collection
from typing import Literal

Gate = Literal["pass", "fail", "unsure"]

EXIT_FAILED, EXIT_UNSURE = 3, 4


def worst(gates: Collection[Gate | None]) -> Gate:
    return "fail" if "fail" in gates else "unsure" if "unsure" in gates else "pass"


def exit_status(gates: Collection[Gate | None]) -> int:
    return {"fail": EXIT_FAILED, "unsure": EXIT_UNSURE, "pass": 0}[worst(gates)]
