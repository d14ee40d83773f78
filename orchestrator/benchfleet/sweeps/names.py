"""Default names for files, as short as they can be while telling the files apart."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from benchfleet.sources.addresses import hub_address
from benchfleet_contract.artifacts import ON_DEVICE, OPERATOR
from benchfleet_contract.functions import PYTHON
from benchfleet_contract.redaction import distinct_address, public_address, short_hash
from benchfleet_contract.runtimes import files_of_folder_models, runtime_of_file

_MAX_NAME_CHARS = 200
_FIRST_PART = re.compile(r"(?<=.)-00001-of-[0-9]{5}(?=\.gguf$)")


def distinct_names(sources: Iterable[str], *, by_format: bool = False) -> dict[str, str]:
    """With `by_format`, models share a name if no two are of one format: they are the same network."""
    candidates = {source: _candidates(source) for source in sources}
    while True:
        namesakes = defaultdict(list)
        for source, names in candidates.items():
            namesakes[names[0]].append(source)
        clashing = [
            candidates[source]
            for own in namesakes.values()
            if own[1:] and not (by_format and are_formats(own))
            for source in own
            if len(candidates[source]) > 1
        ]
        if not clashing:
            return {source: names[0][-_MAX_NAME_CHARS:] for source, names in candidates.items()}
        for names in clashing:
            del names[0]


def are_formats(sources: Collection[str]) -> bool:
    """Whether each is a model of a file type of its own."""
    types = {PurePosixPath(urlsplit(each).path if "://" in each else each).suffix.lower() for each in sources}
    return len(types) == len(sources) and not {None, PYTHON} & set(map(runtime_of_file, types))


def could_name(text: str, sources: Iterable[str]) -> bool:
    """Whether `distinct_names` might call one of the sources this, or several, joined by commas."""
    names = {name[-_MAX_NAME_CHARS:] for source in sources for name in _candidates(source)}
    return text in names or names.issuperset(text.split(","))


def _candidates(source: str) -> list[str]:
    """Shortest first: the stem, then with its folders, then with its suffix, then the whole source."""
    prefix = ""
    if source.startswith("hf://"):
        address = hub_address(source)
        prefix, path = f"{address.repository}/", PurePosixPath(address.path)
    elif "://" in source:
        path = PurePosixPath(unquote(urlsplit(source).path).lstrip("/"))
    else:
        path = PurePosixPath(source.removeprefix(ON_DEVICE).removeprefix(OPERATOR).lstrip("/"))
    parts = [*path.parent.parts, PurePosixPath(_FIRST_PART.sub("", path.name)).stem]
    if path.name in files_of_folder_models() and (prefix or parts[1:]):
        parts.pop()
        if not parts:
            prefix, parts = "", [prefix.rstrip("/")]
    stems = []
    for count in range(1, len(parts) + 1):
        stems.append(prefix + "/".join(parts[-count:]))
        if len(stems[-1]) - len(prefix) > _MAX_NAME_CHARS:  # More folders would only be cut off again.
            break
    public = public_address(source)
    by_signature = [] if public == source else [f"{public}~{short_hash(source)}"]
    return [*stems, prefix + path.name, distinct_address(source), *by_signature]
