"""Limits on a JSON body's shape, checked on its bytes: parsed, it can take thirty times their room."""

import re

from benchfleet_contract.limits import MAX_JSON_DEPTH, MAX_JSON_KEYS, MAX_JSON_VALUES

_ALL_BUT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},'))
_STRING = re.compile(rb'"[^"]*"')
_INNERMOST = re.compile(rb"\[,*+\]|\{,*+\}")
# Python's parser takes half a surrogate pair, which can then be neither stored nor sent back.
_HALF_ESCAPED = re.compile(
    rb"\\u[dD](?:[89abAB]..(?!\\u[dD][c-fC-F])|[c-fC-F](?<!\\u[dD][89abAB]..\\u[dD].))"
)
_HALF_ENCODED = re.compile(rb"\xed[\xa0-\xbf]")
_TOO_WIDE = b"{" + b"," * MAX_JSON_KEYS
_TOO_MANY = f"The JSON is over the limit of {MAX_JSON_VALUES:,} values."
_TOO_DEEP = f"The JSON is nested deeper than the limit of {MAX_JSON_DEPTH}."


def excess(body: bytes) -> str | None:
    """The limit that it is past. Whether it is JSON at all is left to the parser."""
    if b"\0" in body:  # The parser would take it for UTF-16, whose strings can't be told apart here.
        return "The JSON must be in UTF-8."
    body = body.replace(b"\\\\", b"_")
    if (b"\\" in body and _HALF_ESCAPED.search(body)) or (b"\xed" in body and _HALF_ENCODED.search(body)):
        return "The JSON holds half of a surrogate pair, which is no character."
    marks = body.replace(b'\\"', b"").translate(None, _ALL_BUT_STRUCTURE)
    if marks.count(b'"') > 4 * MAX_JSON_VALUES:
        return _TOO_MANY
    skeleton = _STRING.sub(b"", marks.replace(b'""', b""))
    if skeleton.count(b",") + _opened(skeleton) > MAX_JSON_VALUES:
        return _TOO_MANY
    if b"[" * (MAX_JSON_DEPTH + 1) in skeleton.replace(b"{", b"["):  # The loop would say so too, but slowly.
        return _TOO_DEEP
    for _ in range(MAX_JSON_DEPTH):
        if _TOO_WIDE in skeleton:
            return f"An object in the JSON is over the limit of {MAX_JSON_KEYS:,} keys."
        skeleton, closed = _INNERMOST.subn(b"", skeleton)
        if not closed or not skeleton:
            return _TOO_DEEP if _opened(skeleton) > MAX_JSON_DEPTH else None
    return _TOO_DEEP


def without_nul(body: bytes) -> bytes:
    """PostgreSQL refuses NUL as text. Inside JSON it takes one, and then can't query that column."""
    if b"\\" not in body or b"\\u0000" not in body:
        return body
    return body.replace(b"\\\\", b"\0").replace(b"\\u0000", b"\\ufffd").replace(b"\0", b"\\\\")


def _opened(skeleton: bytes) -> int:
    return skeleton.count(b"[") + skeleton.count(b"{")
