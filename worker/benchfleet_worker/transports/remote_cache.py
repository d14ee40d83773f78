"""Bundles kept by hash on a device that has a shell.

    ROOT/bundles/KEY/files/    the bundle
    ROOT/bundles/KEY/manifest  its size and what belongs in it, written first
    ROOT/bundles/KEY/seal      a digest of its files' names, sizes, times and modes, written last
    ROOT/bundles/KEY/used      when it was last staged, by the worker's clock

All state is on the device. Content that another bundle has is copied there: SELinux denies Android's shell
hard links, and ONNX Runtime refuses external data behind a symbolic link that leaves the model's folder.
The scripts keep to what Android 8's mksh and toybox have. The caller holds the device's lock.
"""

import posixpath
import threading
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from shlex import quote

from pydantic import BaseModel

from benchfleet_contract.sizes import MEGABYTE, Progress, describe_size
from benchfleet_worker.faults import JobFault, LabFault
from benchfleet_worker.storage.room import DiskFull, names_a_disk_error, refuse_if_too_large
from benchfleet_worker.transports.base import Bundle, RemoteShell
from benchfleet_worker.transports.turns import current_turn

_SPARE_BYTES = MEGABYTE
_ASK_S = 20.0
_FUNCTIONS = """
seal_of() { (cd "$1/files" && find . -type f -exec stat -c '%n %s %Y %a' {} + | sort | sha256sum); }
holds() { [ -f "$1" ] && sum=$(sha256sum <"$1") && [ "${sum%% *}" = "$2" ]; }
place() { mkdir -p "${2%/*}" && mv -f "$1" "$2" || exit; }
"""


class _Manifest(BaseModel):
    size: int = 0
    files: dict[str, str] = {}


@dataclass(frozen=True)
class _Entry:
    key: str
    used_ns: int
    disk_bytes: int
    manifest: _Manifest


class RemoteCache:
    def __init__(self, shell: RemoteShell, root: str, limit_bytes: int, in_use: Collection[str] = ()) -> None:
        """`in_use` has the keys of bundles that other jobs need. They stay, even past the limit."""
        self._in_use = in_use
        self._shell = shell
        self._root = root
        self._limit_bytes = limit_bytes

    def stage(
        self, bundles: Sequence[Bundle], stop: threading.Event, announce: Callable[[str], None]
    ) -> list[str]:
        wanted = {bundle.key: bundle for bundle in bundles}
        intact = self._mark_used(list(wanted), stop)
        if turn := current_turn():
            turn.staged |= intact
        if missing := [bundle for key, bundle in wanted.items() if key not in intact]:
            try:
                manifests = {key: _manifest(bundle) for key, bundle in wanted.items()}
                held = self._make_room(manifests, intact, stop)
                for bundle in missing:
                    self._fill(bundle, held, stop, announce)
            except OSError as error:
                raise LabFault(f"the worker can't read a file that it must push: {error}") from error
        return [f"{self._root}/{_folder(bundle.key)}/files" for bundle in bundles]

    def disk_trouble(self, needed: int) -> str | None:
        script = """echo benchfleet >"probe.$$" && rm -f "probe.$$" || { rm -f "probe.$$"; exit 1; }
        set -- $(stat -f -c '%a %S' .) $(du -sk bundles)
        echo "$1 $2 ${3:-0}\""""
        try:
            free, block_bytes, cached_kb = map(int, self._run(script, threading.Event(), _ASK_S).split())
        except LabFault as fault:
            if not names_a_disk_error(fault):
                raise
            return f"the device can't write in {self._root}: {str(fault).rpartition(': ')[2]}"
        is_full = free * block_bytes + cached_kb * 1024 < needed
        return f"the device's storage is full at {self._root}" if is_full else None

    def doubt(self, keys: Collection[str]) -> None:
        self._run("\n".join(f"rm -f {quote(_folder(key))}/seal" for key in keys), threading.Event(), _ASK_S)

    def _run(self, script: str, stop: threading.Event, timeout_s: float = 600) -> str:
        root = quote(self._root)
        return self._shell.run(
            f"mkdir -p {root}/bundles && cd {root} || exit{_FUNCTIONS}{script}", stop, timeout_s
        )

    def _mark_used(self, keys: list[str], stop: threading.Event) -> set[str]:
        """Return those that are complete and unchanged."""
        script = f"""for key in {" ".join(map(quote, keys))}; do
          entry=bundles/$key
          if [ -s "$entry/seal" ] && [ "$(seal_of "$entry")" = "$(cat "$entry/seal")" ]; then
            echo {time.time_ns()} >"$entry/used"
            echo "$key"
          fi
        done"""
        return set(self._run(script, stop).split())

    def _survey(self, stop: threading.Event) -> tuple[int, int, list[_Entry]]:
        """The disk's free bytes, its size, and the entries from the least recently used on."""
        script = """rm -f incoming.*
        stat -f -c '%a %b %S' . || exit
        for entry in bundles/*; do
          [ -d "$entry" ] || continue
          set -- $(du -sk "$entry")
          printf '%s/%s/%s/' "${entry#*/}" "$(cat "$entry/used")" "$1"
          cat "$entry/manifest"
          echo
        done"""
        disk, *lines = self._run(script, stop).split("\n")
        free, blocks, block_bytes = map(int, disk.split())
        entries = [_parse_entry(line) for line in lines if line]
        return free * block_bytes, blocks * block_bytes, sorted(entries, key=lambda entry: entry.used_ns)

    def _make_room(
        self, wanted: dict[str, _Manifest], intact: set[str], stop: threading.Event
    ) -> dict[str, list[str]]:
        """Evict what must go and open the new entries. Return where each hash may be found."""
        free_bytes, capacity, entries = self._survey(stop)
        evicted = self._choose_evictions(wanted, intact, free_bytes, capacity, entries)
        held: dict[str, list[str]] = {}
        leaving: dict[str, str] = {}
        for entry in entries:
            for name, sha256 in entry.manifest.files.items():
                if entry.key in evicted:
                    leaving[sha256] = _file(entry.key, name)
                else:
                    held.setdefault(sha256, []).append(_file(entry.key, name))

        rescues, openings = [], []
        for key, manifest in wanted.items():
            if key in intact:
                continue
            for name, sha256 in manifest.files.items():
                if source := leaving.pop(sha256, None):
                    rescues.append(
                        f"[ ! -f {quote(source)} ] || place {quote(source)} {quote(_file(key, name))}"
                    )
                    held.setdefault(sha256, []).append(_file(key, name))
            folder = quote(_folder(key))
            openings.append(
                f"mkdir -p {folder}/files && echo {time.time_ns()} >{folder}/used &&"
                f" {_write(manifest.model_dump_json(), f'{folder}/manifest')} || exit"
            )
        removals = [f"rm -rf {quote(_folder(key))}" for key in evicted]
        self._run("\n".join([*rescues, *removals, *openings]), stop)
        return held

    def _choose_evictions(
        self,
        wanted: dict[str, _Manifest],
        intact: set[str],
        free_bytes: int,
        capacity: int,
        entries: list[_Entry],
    ) -> set[str]:
        total = sum(manifest.size for manifest in wanted.values())
        if total > self._limit_bytes:
            raise JobFault(
                f"this job needs {describe_size(total)} on the device, but the cache size limit is"
                f" {describe_size(self._limit_bytes)}; raise it under `cache` in the worker's configuration"
            )
        begun = {entry.key: entry.disk_bytes for entry in entries}
        needed = _SPARE_BYTES + sum(
            max(manifest.size - begun.get(key, 0), 0) for key, manifest in wanted.items() if key not in intact
        )
        others = [entry for entry in entries if entry.key not in wanted]
        total += sum(entry.manifest.size for entry in others)
        evicted = set()
        for entry in others:
            if entry.key not in self._in_use and (total > self._limit_bytes or needed > free_bytes):
                evicted.add(entry.key)
                total -= entry.manifest.size
                free_bytes += entry.disk_bytes
        if needed > free_bytes:
            lent = sum(entry.disk_bytes for entry in others if entry.key not in evicted)
            refuse_if_too_large(needed, free_bytes + lent, capacity, f"the device's {self._root}")
            raise DiskFull(
                f"the device's storage is full: this job needs {describe_size(needed)} in {self._root},"
                f" and emptying the cache would leave only {describe_size(free_bytes)} free",
                needed,
            )
        return evicted

    def _fill(
        self,
        bundle: Bundle,
        held: dict[str, list[str]],
        stop: threading.Event,
        announce: Callable[[str], None],
    ) -> None:
        # A name of its own, so that a copy which an earlier attempt left running can't write to it.
        incoming = f"incoming.{time.time_ns()}"
        for name, sha256 in bundle.files.items():
            target = _file(bundle.key, name)
            sources = held.setdefault(sha256, [])
            if not (sources and self._reuse(sources, sha256, incoming, target, stop)):
                source = bundle.folder / name
                shown, size = posixpath.basename(name), source.stat().st_size
                announce(f"{shown}, {describe_size(size)}")
                self._shell.upload(source, f"{self._root}/{incoming}", stop, Progress(shown, size, announce))
                complaint = quote(f"{name} does not match its SHA-256 after the push")
                self._run(
                    f"holds {incoming} {quote(sha256)} ||"
                    f" {{ rm -f {incoming}; printf %s {complaint} >&2; exit 1; }}\n"
                    f"place {incoming} {quote(target)}",
                    stop,
                )
            sources.insert(0, target)
        folder = quote(_folder(bundle.key))
        chmod = f"chmod -R 755 {folder}/files && " if bundle.executable else ""
        # Flushed now, so that no write-back runs beside the measurement and a seal survives a flat battery.
        self._run(f"{chmod}sync && seal_of {folder} >{folder}/seal", stop)

    def _reuse(
        self, sources: list[str], sha256: str, incoming: str, target: str, stop: threading.Event
    ) -> bool:
        script = f"""if holds {quote(target)} {quote(sha256)}; then echo found; exit; fi
        for source in {" ".join(map(quote, sources))}; do
          [ -f "$source" ] || continue
          cp "$source" {incoming} || {{ rm -f {incoming}; exit 1; }}
          if holds {incoming} {quote(sha256)}; then place {incoming} {quote(target)}; echo found; exit; fi
        done"""
        return bool(self._run(script, stop))


def _manifest(bundle: Bundle) -> _Manifest:
    size = sum((bundle.folder / name).stat().st_size for name in bundle.files)
    return _Manifest(size=size, files=dict(bundle.files))


def _parse_entry(line: str) -> _Entry:
    key, used_ns, disk_kb, manifest = line.split("/", 3)
    disk_bytes = int(disk_kb or 0) * 1024
    try:
        return _Entry(key, int(used_ns), disk_bytes, _Manifest.model_validate_json(manifest))
    except ValueError:  # Cut short, so it is the first to go.
        return _Entry(key, 0, disk_bytes, _Manifest(size=disk_bytes))


def _write(text: str, destination: str) -> str:
    # printf is a program on Android, so each argument has a length limit.
    pieces = (text[start : start + 8000] for start in range(0, len(text), 8000))
    return f"{{ {' && '.join(f'printf %s {quote(piece)}' for piece in pieces)}; }} >{destination}"


def _folder(key: str) -> str:
    return f"bundles/{key}"


def _file(key: str, name: str) -> str:
    return f"{_folder(key)}/files/{name}"
