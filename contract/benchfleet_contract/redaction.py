"""Keeps the secrets of addresses and settings out of what is shown or stored."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import quote, unquote, unquote_plus

# A colon that no port follows starts a password, whatever delimiters that holds.
_LOGIN = r"(?:[^/?#]*@|[^:/?#\[]*:(?!\d+(?:[/?#]|$)).*@)"
_ADDRESS = re.compile(rf"(.*?://){_LOGIN}?([^?#]*).*", re.DOTALL)
# Amid text, an address ends at a space, unless a query follows: a file's name may hold spaces.
_IN_TEXT = re.compile(
    r"""https?:/(?:(?:(?!://|:\ )[^?\x00-\x1f"]){1,300}\?[\w.%-]{1,100}=)?[^\s\x00-\x1f"<>]*
    (?<![.,:;'`)\]])""",
    re.IGNORECASE | re.VERBOSE,
)
_SERVICE = re.compile(
    r"""(?P<scheme>[\w+]+)://(?:(?P<user>[^:/?#]*)(?::(?P<password>.*?))?@)??
    (?P<place>(?:(?:\[[^\]]*\]|[^:/?#@]+)(?::\d{1,5})?)?(?:/[^?#@]*)?)(?:\?(?P<query>\w+=.*)?)?""",
    re.VERBOSE,
)
_CREDENTIAL = re.compile(
    r"""(?:x-\w+-(?:security-)?|(?:access|api|auth|client|private)[-_]?)?
    (?:sig|signature|token|secret|password|credential|auth|jwt|hmac)|(?:access|api)[-_]?key""",
    re.IGNORECASE | re.VERBOSE,
)
# What S3, CloudFront, Google Cloud and Azure renew along with a signature.
_SIGNING = re.compile(
    r"x-(?:amz|goog|oss)-.*|expires|policy|key-?(?:pair-id|name)|\w+access(?:key)?id"
    r"|s(?:[eiprstv]|ip|pr|rt|k[estv]|k[ot]id)",
    re.IGNORECASE,
)
_SECRET_WORDS = ("TOKEN", "PASSWORD", "PASSWD", "SECRET", "KEY", "CREDENTIALS", "AUTH", "AUTHORIZATION")
_SECRET_NAME = re.compile(r"(?:TOKEN|PASSWORD|SECRET|_KEY)$", re.IGNORECASE)
# Masking a password such as "postgres" would garble messages, and so give it away.
_LIKE_A_WORD = re.compile(r".{0,5}|[a-z]{1,11}")


def public_address(source: str) -> str:
    """Without its login, query and fragment. A path, which may hold ? and #, stays as it is."""
    match = None if source.startswith("hf://") else _ADDRESS.fullmatch(source)
    return match[1] + match[2] if match else source


def distinct_address(source: str) -> str:
    """The public address, with a hash of the rest but for its credentials, which are renewed."""
    public = public_address(source)
    parts = [] if public == source else _after_the_path(source)
    # A plain token may be all that names the file.
    if renewed := {name for name, _ in parts if _CREDENTIAL.fullmatch(name) and name != "token"}:
        parts = [part for part in parts if not (part[0] in renewed or _SIGNING.fullmatch(part[0]))]
    return f"{public}~{short_hash(repr(parts))}" if parts else public


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def redact_label(text: str) -> str:
    """A link keeps its query, which may be all that finds a build, unless that holds a credential."""

    def shown(found: re.Match[str]) -> str:
        address, public = found[0], public_address(found[0])
        secret = any(name == "key" or _CREDENTIAL.fullmatch(name) for name, _ in _after_the_path(address))
        return public if secret or not address.startswith(public) else address

    return _IN_TEXT.sub(shown, text) if "://" in text else text


def _after_the_path(address: str) -> list[tuple[str, str]]:
    """The names and values in its query and fragment."""
    match = _ADDRESS.fullmatch(address)
    return [
        part.partition("=")[::2]
        for part in re.findall(r"[^?&#,;|]+", address[match.end(2) :] if match else "")
    ]


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    """With every web address made public, and each of `secrets` masked."""
    if ":/" in text:
        # One slash is a slip of the hand, or what is left of an address that was taken for a path.
        text = _IN_TEXT.sub(
            lambda found: public_address(found[0]) if "://" in found[0] else found[0].partition("?")[0], text
        )
    for secret in sorted(secrets, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text, flags=re.IGNORECASE)
    return text


def redact_identity(value: Any, signed: str | None = None) -> Any:
    """For names and params, where values that differ must go on differing.

    An old name may be only the end of the address `signed`, which no longer looks like one.
    """
    if isinstance(value, dict):
        return {key: redact_identity(each, signed) for key, each in value.items()}
    if isinstance(value, list):
        return [redact_identity(each, signed) for each in value]
    if not isinstance(value, str):
        return value
    if signed and value == signed[-200:] and public_address(signed) != signed:
        return distinct_address(signed)[-200:]
    return _IN_TEXT.sub(lambda found: distinct_address(found[0]), value) if "://" in value else value


@dataclass(frozen=True)
class ServiceAddress:
    """That of a database or a broker. Its password need not be percent-encoded."""

    scheme: str
    user: str
    password: str
    place: str
    options: tuple[tuple[str, str], ...]

    @classmethod
    def parse(cls, url: str) -> Self | None:
        """Libraries take part of a password with / ? # or @ for a host or a port, and then print it."""
        if not (match := _SERVICE.fullmatch(url.strip())):
            return None
        pairs = [pair.partition("=")[::2] for pair in (match["query"] or "").split("&") if pair]
        options = tuple((name, unquote_plus(value)) for name, value in pairs if name != "password")
        password = dict(pairs).get("password") or match["password"] or ""
        return cls(match["scheme"], unquote(match["user"] or ""), unquote(password), match["place"], options)

    @property
    def url(self) -> str:
        """Spelt so that every library reads it alike."""
        login = quote(self.user, safe="") + (self.password and f":{quote(self.password, safe='')}")
        query = "&".join(f"{name}={quote(value)}" for name, value in self.options)
        return f"{self.scheme}://{login and f'{login}@'}{self.place}{query and f'?{query}'}"


def is_secret_name(name: str) -> bool:
    """Of a variable or an option. A language model's `max_tokens` and `tokenizer` are none."""
    words = re.split(r"[\W_]+", name.upper())
    return any(word.endswith(_SECRET_WORDS) for word in words)


def secrets_of(variables: Mapping[str, str]) -> set[str]:
    """The tokens and passwords in an environment, also those within addresses."""
    found = set()
    for name, value in variables.items():
        if _SECRET_NAME.search(name):
            found.add(value.strip())
        elif "://" in value and (address := ServiceAddress.parse(value)):
            named = [each for key, each in address.options if _SECRET_NAME.search(key)]
            if address.scheme.startswith("redis") and not address.password:
                named.append(address.user)  # A password that lacks its colon.
            found |= {form for each in (address.password, *named) for form in (each, quote(each, safe=""))}
    return {secret for secret in found if not _LIKE_A_WORD.fullmatch(secret)}
