"""Whose turn it is on a phone or a board. The device keeps the record, since workers share nothing else.

    FOLDER/has.TURN.RESOURCE.CLAIM          a claim of the attempt whose turn it is
    FOLDER/run.TURN.PID.STARTED.BOOT.KIND   a program that it started
    FOLDER/awake.TURN.VALUE                 what a phone's stay-awake setting was before the turn changed it
    FOLDER/timeout.TURN.VALUE               the same for its screen's timeout
    FOLDER/asleep.TURN.                     its screen was off
    FOLDER/over.TURN.                       the turn has been lost, and its programs are being ended

The files are empty, so a full disk has room for them. An attempt takes its turn once, under a lease that it
knows to hold, and thereby ends every turn that clashes. After that it only checks, so an attempt that was
frozen or cut off meanwhile can neither start a program nor end its successor's. Each side writes its own file
before it looks for the other's, so no lock is needed.
"""

import hashlib
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from shlex import quote
from typing import Literal

from benchfleet_contract.devices import Claim
from benchfleet_worker.faults import LabFault
from benchfleet_worker.transports.base import RemoteShell, Sent
from benchfleet_worker.transports.strays import STRAY_FUNCTIONS, TURN_BASE

TURN_VARIABLE = "BENCHFLEET_TURN"
CHROME = "com.android.chrome"
STAY_AWAKE = "stay_on_while_plugged_in"
SCREEN_TIMEOUT = "screen_off_timeout"
WHOLE_JOB = "job-"
"""Begins the TURN of a record that outlasts each of the turn's programs."""
TAKEN_OVER = "another job has taken the device over"
_ASK_TIMEOUT_S = 20.0

# A process is known by its id, its start time and the boot, because ids are used again.
# Each program leads a process group. A child that leaves it is found by the marks that it inherits.
# What an app's turn changed is undone last, when none of its programs can change it again.
_PROCESS_FUNCTIONS = f"""{STRAY_FUNCTIONS}
read -r boot </proc/sys/kernel/random/boot_id
inspect() {{
  state= started=
  {{ read -r line <"/proc/$1/stat"; }} 2>/dev/null || return 1
  set -- ${{line##*\\) }}
  state=$1 started=${{20}}
}}
lives() {{ [ "$3" = "$boot" ] && inspect "$1" && [ "$started" = "$2" ] && [ "$state" != Z ]; }}
await_end() {{
  tries=0
  while lives "$@"; do [ $((tries += 1)) -le 100 ] || return 1; sleep 0.05; done
}}
stuck() {{ echo "a program of an earlier job will not die" >&2; exit 1; }}
end_run() {{
  if lives "$@"; then kill -9 "-$1"; await_end "$@" || stuck; fi
}}
restore_setting() {{
  for saved in "$turns"/$1.*; do
    [ -e "$saved" ] || continue
    case ${{saved##*.}} in
      null) settings delete $2 ;;
      *) settings put $2 "${{saved##*.}}" ;;
    esac || [ "$(settings get $2)" = "${{saved##*.}}" ] && rm -f "$saved"
  done
}}
restore_screen() {{
  restore_setting "awake.$1" "global {STAY_AWAKE}"
  restore_setting "timeout.$1" "system {SCREEN_TIMEOUT}"
  for saved in "$turns"/asleep.$1.; do
    [ ! -e "$saved" ] || {{ input keyevent KEYCODE_SLEEP; rm -f "$saved"; }}
  done
}} </dev/null >/dev/null 2>&1
end_strays() {{
  turn_limit=$(limit_of "$1" {TURN_BASE})
  for round in 1 2 3 4 5 6 7 8 9 10; do
    found=$(marked "{TURN_VARIABLE}=$1" "$turn_limit")
    [ -n "$found" ] || return 0
    kill -9 $found 2>/dev/null
    sleep 0.1
  done
  stuck
}}
end_runs() {{
  ran=
  for record in "$turns"/run."$1".*; do
    [ -e "$record" ] || continue
    ran=1
    (words=${{record##*/run.$1.}}; IFS=.; set -- $words; unset IFS; end_run "$@"; exit 0) || exit
  done
  [ -z "$ran" ] || end_strays "$1"
  restore_screen "$1"
  for record in "$turns"/run."$1".*."$boot".app; do
    [ ! -e "$record" ] || am force-stop {CHROME}
  done
}} </dev/null >/dev/null
"""

# The turn is marked as over before its programs are ended, and forgotten only once they have.
_TAKE = """
[ -d "$turns" ] || mkdir -p "$turns" || exit
for claim in {claims}; do : >"$turns/has.$turn.$claim" || exit; done
for clash in {clashes}; do
  other=${{clash##*/}}; other=${{other#*.}}; other=${{other%%.*}}
  [ -e "$clash" ] && [ "$other" != "$turn" ] || continue
  : >"$turns/over.$other." || exit
  end_runs "$other"
  rm -f "$turns"/has."$other".* "$turns"/run."$other".* "$turns/over.$other."
done
restore_screen '{whole_job}*'
"""


class Turn:
    """One attempt's hold on its device. `await_lease` returns once the lease is known to hold."""

    def __init__(self, claims: Mapping[str, Claim], await_lease: Callable[[], None] = lambda: None) -> None:
        self.claims = claims
        self.await_lease = await_lease
        self.token = secrets.token_hex(8)
        self.taken = False
        self.staged: set[str] = set()
        """The keys of the bundles that it found on the device."""


_current: ContextVar[Turn | None] = ContextVar("turn", default=None)


@contextmanager
def during(turn: Turn) -> Iterator[None]:
    """Whatever this thread does to a phone or a board meanwhile is part of the turn."""
    before = _current.set(turn)
    try:
        yield
    finally:
        _current.reset(before)


def current_turn() -> Turn | None:
    return _current.get()


class Guard:
    """A shell that runs scripts only within a turn, and the lines that make a program part of it."""

    def __init__(
        self, shell: RemoteShell, folder: str, turn: Turn, claims: Mapping[str, Claim] | None = None
    ) -> None:
        """`claims` replaces the turn's own."""
        self.turn = turn
        self._shell = shell
        self._claims = {
            hashlib.sha256(resource.encode()).hexdigest()[:16]: claim
            for resource, claim in (claims or turn.claims).items()
        }
        self._names = [f"{resource}.{claim}" for resource, claim in self._claims.items()]
        self.prelude = f"turns={quote(folder)} turn={turn.token}{_PROCESS_FUNCTIONS}"
        # In this order, because the mark is removed after the claims.
        self._holds = f'[ ! -e "$turns/over.$turn." ] && [ -e "$turns/has.$turn.{self._names[0]}" ]'
        self._check = f"{self._holds} || {{ echo {TAKEN_OVER} >&2; exit 1; }}\n"

    def run(self, script: str, stop: threading.Event, timeout_s: float = 600) -> str:
        if self.turn.taken:
            return self._shell.run(f"{self.prelude}{self._check}{script}", stop, timeout_s)
        clashes = [
            f'"$turns"/has.*.{resource}.{"*" if claim == "exclusive" else "exclusive"}'
            for resource, claim in self._claims.items()
        ]
        take = _TAKE.format(claims=" ".join(self._names), clashes=" ".join(clashes), whole_job=WHOLE_JOB)
        self.turn.await_lease()
        self.turn.taken = True
        output = self._shell.run(f"{self.prelude}{take}{self._check}{script}", stop, timeout_s)
        self.turn.await_lease()  # The worker may have been frozen just before the script was sent.
        return output

    def upload(self, source: Path, destination: str, stop: threading.Event, sent: Sent) -> None:
        self._shell.upload(source, destination, stop, sent)

    def entry(self, kind: Literal["program", "app"] = "program") -> str:
        """What the leader of a process group runs first, after `prelude`. `$entered` is then its record."""
        if not self.turn.taken:
            self.run("", threading.Event(), _ASK_TIMEOUT_S)
        return (
            f'inspect $$; entered="$turns/run.$turn.$$.$started.$boot.{kind}"\n'
            f'{self._check}: >"$entered" || exit\n{self._check}export {TURN_VARIABLE}=$turn\n'
            f"mark $turn {TURN_BASE}; {{ echo 1000 >/proc/$$/oom_score_adj; }} 2>/dev/null\n"
        )

    def require_turn(self) -> None:
        """Ask after a program was killed, which is the lab's fault if another job's turn did it."""
        if self._shell.run(f"{self.prelude}{self._holds} || echo over", threading.Event(), _ASK_TIMEOUT_S):
            raise LabFault(f"The run was ended because {TAKEN_OVER}")
