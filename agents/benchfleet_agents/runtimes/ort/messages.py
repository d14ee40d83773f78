"""Trims ONNX Runtime's messages to their cause."""

import re

PLACE = r"\S+\.(?:cc|cpp|cu|h):\d+ "
ARGUMENTS = r"\((?:[^()]|\([^()]*\))*\)"
TEMPLATE = r" \[with (?:[^\[\]]|\[[^\[\]]*\])*\]"
NAME = r"[\w:<>{},&*~ ]"
FUNCTION = rf"(?:{NAME}*?::{NAME}*(?:{ARGUMENTS}[\w:<>]*)+(?: const)?(?:{TEMPLATE})?|\S+)"

NOISE = [
    r"\x1b\[[\d;]*m",
    r"\d{4}-\d\d-\d\d [\d:.]+ \[[A-Z]:[^\]]*\]",
    r"\[ONNXRuntimeError\] : \d+ : \w+ :",
    r"Error in execution:|Exception during (?:initialization|loading):",
    r"Load model from .*? failed:",
    # A failed assertion goes too, unless it is all that the message says.
    rf"{PLACE}{FUNCTION}(?:.{{0,200}}? was false\.(?=\s*\S))?",
    r"; (?:GPU|hostname|file|line|expr)=.*",
]


def cause(message: object) -> str:
    """One line with no C++ paths or signatures."""
    text = str(message)
    for noise in NOISE:
        text = re.sub(noise, "", text)
    text = re.sub(
        r"Non-zero status code returned while running (\S+) node\. Name:'(.*?)' Status Message:",
        lambda match: f"{match[1]} node {match[2]!r}:" if match[2] else f"{match[1]} node:",
        text,
    )
    return " ".join(text.split())
