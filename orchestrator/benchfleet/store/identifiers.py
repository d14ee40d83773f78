"""Ids that stay unique across databases, and keys made from content."""

import hashlib
import json
import secrets

# No vowels, so no words, and no look-alikes. A letter comes first, so a spreadsheet sees no number.
_LETTERS = "bcdfghjkmnpqrstvwxz"
_SYMBOLS = _LETTERS + "23456789"


def random_id(length: int) -> str:
    return secrets.choice(_LETTERS) + "".join(secrets.choice(_SYMBOLS) for _ in range(length - 1))


def content_key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def job_id(sweep: str, number: int) -> str:
    return f"{sweep}.{number}"
