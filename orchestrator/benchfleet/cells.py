"""Values as text that is safe in a terminal or a spreadsheet."""

import json
import math
import re
from collections.abc import Mapping, Sequence

LABEL_COLUMN, METRIC_COLUMN = "label.", "metric."
"""What comes before a label's key, and a metric's name, in a CSV's header."""
SPREAD = {"params": "param.", "labels": LABEL_COLUMN, "device_labels": "device.", "metrics": METRIC_COLUMN}
"""The fields whose every key can be a column, and what then comes before the key."""

_MOST_VALUES = 5
# Control characters, and those that reverse the direction of text.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_as_json = json.JSONEncoder(ensure_ascii=False).encode


def spread(row: object) -> dict[str, object]:
    """Such as {"param.threads": 4, "metric.wer": 7.1}."""
    return {
        prefix + key: getattr(value, "value", value)
        for field, prefix in SPREAD.items()
        if isinstance(own := getattr(row, field, None), Mapping)
        for key, value in own.items()
    }


def inert(text: str) -> str:
    """The text with whatever a terminal would obey spelt out."""
    if text.isprintable():
        return text
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def first_few(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def facets_text(facets: Mapping[str, str | Sequence[str]]) -> str:
    """Such as "backend cpu; device a, b, c and 2 more"."""
    return "; ".join(
        f"{key} {values if isinstance(values, str) else first_few(values, _MOST_VALUES)}"
        for key, values in facets.items()
    )


def significant(number: float) -> str:
    """Four significant digits, and never an exponent."""
    magnitude = math.floor(math.log10(abs(number))) if number else 3
    places = 6 if 0.999 < number < 1 else max(0, 3 - magnitude)  # A score's last digits are those that tell.
    return f"{number:.{places}f}"


def amount(number: float, unit: str) -> str:
    """A metric's value. Scores near 1 differ in their later digits, and only 1 itself is shown as 1."""
    from benchfleet_contract.metrics import OF_ONE  # `--help` does without pydantic.

    if unit != OF_ONE:
        return significant(number)
    return f"{min(number, 0.999999) if number < 1 else number:.6f}"


def with_unit(name: str, unit: str) -> str:
    """A metric's heading. A name that ends in its unit doesn't repeat it."""
    from benchfleet_contract.metrics import OF_ONE

    is_said = unit in ("", OF_ONE) or f"_{name}".lower().endswith("_" + unit.lower().replace("/", "_per_"))
    return name if is_said else f"{name} ({unit})"


def csv_cell(value: object) -> object:
    if isinstance(value, (dict, list)):
        # Accents stay readable; what is unsafe is escaped in JSON's own way.
        return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", _as_json(value))
    if isinstance(value, str):
        # A spreadsheet would run this as a formula.
        return "'" + inert(value) if value.lstrip().startswith(("=", "+", "-", "@")) else inert(value)
    return value
