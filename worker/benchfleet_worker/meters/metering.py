"""The meters of one measurement."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from statistics import fmean

from pydantic import JsonValue, TypeAdapter, ValidationError

from benchfleet_contract.analysis.sustained import phases_of
from benchfleet_contract.cases import Case
from benchfleet_contract.errors import BenchfleetError
from benchfleet_contract.limits import MAX_SAMPLES
from benchfleet_contract.metrics import (
    ENERGY,
    ENERGY_COVERS,
    ENERGY_METRICS,
    ENERGY_SOURCE,
    IDLE_POWER,
    POWER,
    TOKEN_ENERGY,
    MetricValue,
    MetricValues,
)
from benchfleet_contract.redaction import redact
from benchfleet_contract.results import Caveat, no_energy
from benchfleet_contract.runtimes import installed
from benchfleet_contract.runtimes.language import LanguageSpec, Tokens
from benchfleet_worker.attempts.agent import Block
from benchfleet_worker.devices.inventory import HeldDevice
from benchfleet_worker.faults import Stopped
from benchfleet_worker.meters import METERS, Meter, MeterError, PowerMeter
from benchfleet_worker.meters.energy import Recording
from benchfleet_worker.transports.base import Process

# By the kind of device, in the order tried. A Jetson's GPU has only its module's sensors.
_USUAL = {
    "cpu": ("rapl", "hwmon"),
    "ssh": ("rapl", "hwmon"),
    "gpu": ("nvml", "hwmon"),
    "android": ("rails", "battery"),
}
_MOST_ADDED_SAMPLES = 50_000
_IDLE_MARGIN, _LEAST_TIMED_SHARE = 1.1, 0.9


class Meters:
    """One that fails costs a note and its own metrics, never the timing."""

    def __init__(self, case: Case, held: HeldDevice, stop: threading.Event) -> None:
        self.caveats: list[Caveat] = []
        self.environment: dict[str, JsonValue] = {}
        self._case, self._held, self._stop = case, held, stop
        self._tokens = Tokens.of(case) if isinstance(installed(case.runtime), LanguageSpec) else None
        self._own: dict[str, Meter] = {}
        self._failed: set[str] = set()
        self._power: tuple[str, PowerMeter, Recording] | None = None
        self._reasons: list[str] = []
        self._starts: list[float] = []
        self._ended: float | None = None

    def __bool__(self) -> bool:
        return bool(self._own or self._power)

    def before_loading(self) -> None:
        """Find the device's power meter, if energy is asked for, and read its idle power."""
        if not self._case.energy:
            return
        if self._case.setup_each_call:
            self._reasons.append("With --setup-each-call, the timed loop holds the set-ups too.")
            return
        named = {name: own for name, own in self._held.settings.meter.items() if not _gives_own_metrics(name)}
        for name, options in (named or {each: {} for each in _USUAL.get(self._held.report.kind, ())}).items():
            with self._losing_power(name):
                meter: PowerMeter = METERS.load(name)(self._held.device, options)
                self._power = name, meter, (recording := Recording(meter, self._stop))
                meter.open()
                recording.rest()
                self._reasons.clear()
                return
        if not named:
            self._reasons = ["No meter was found.", *self._reasons, "A worker's configuration can name one."]

    def after_loading(self, agent: Process, *, loads_again: bool = False) -> None:
        """With `loads_again`, the model is loaded before each marked block, so only the last one counts."""
        self._loads_again = loads_again
        # The block of a sustained run is two results, and that of `setup_each_call` holds the set-ups.
        if not (self._case.sustained or self._case.setup_each_call):
            for name, options in self._held.settings.meter.items():
                with self._blaming(name):
                    if issubclass(kind := METERS.load(name), Meter):
                        self._own[name] = kind(self._held.device, agent, options)
        if self._power:
            with self._losing_power(self._power[0]):
                self._power[2].rest()

    def fitted(self, samples: Block, max_samples: int) -> Block:
        """The block of samples, marked, and long enough for the power meter. The warm-up starts now."""
        self._asked, self._woke = samples, time.monotonic()
        samples = replace(samples, marked=True)
        if not self._power or (least_s := self._power[2].least_s) <= samples.min_time_s:
            return samples
        if self._own or samples.gap_s:  # Those meters count calls, and a sustained run is thinned already.
            return replace(samples, min_time_s=least_s, max_runs=MAX_SAMPLES)
        most = max(samples.min_runs, min(max_samples, _MOST_ADDED_SAMPLES))
        return replace(samples, min_time_s=least_s, max_runs=most, gap_s=least_s / most)

    def start(self) -> None:
        self._starts.append(time.monotonic())
        self._each(lambda meter: meter.start())

    def stop(self) -> None:
        self._ended = time.monotonic()
        self._each(lambda meter: meter.stop())

    def read(
        self, calls: int, samples_ms: Sequence[float], requests: int = 1, calls_per_s: float | None = None
    ) -> dict[str, MetricValue]:
        """A call is so many `requests`. Of a sustained run, a name has its phase, as in `burst.power_w`.

        `calls_per_s` is that of all streams, where calls overlap and so share the power.
        """
        at_once = requests * (calls_per_s * fmean(samples_ms) / 1000 if calls_per_s else 1)
        values: dict[str, MetricValue] = {}
        if self._power:
            name, meter, recording = self._power
            self._note_lengthening(recording.least_s, len(samples_ms))
            with self._losing_power(name):
                values = self._energy(recording, calls, samples_ms, at_once)
                self.environment = {ENERGY_SOURCE: name, ENERGY_COVERS: meter.options.covers or meter.covers}
        for name in [name for name in self._own if name not in self._failed]:
            with self._blaming(name):
                values = TypeAdapter(MetricValues).validate_python(
                    {**self._own[name].read(calls * requests), **values}
                )
                if values.keys() & ENERGY_METRICS.keys():
                    self.environment.setdefault(ENERGY_SOURCE, name)
        if self._reasons and ENERGY not in values:
            self.caveats.append(no_energy(" ".join(self._reasons)))
        return values

    def close(self) -> None:
        self._each(lambda meter: meter.close())
        self._close_power()

    def _energy(
        self, recording: Recording, calls: int, samples_ms: Sequence[float], requests: float
    ) -> dict[str, MetricValue]:
        if not self._starts or self._ended is None:
            raise MeterError(f"{self._case.runtime} doesn't say when its timed loop begins and ends")
        began = self._starts[-1 if self._loads_again else 0]
        if self._case.sustained and began != self._starts[0]:
            raise MeterError("the model was loaded again in the middle of the sustained run")
        timed_share = calls * fmean(samples_ms) / 1000 / (self._ended - began)
        if self._tokens and timed_share < _LEAST_TIMED_SHARE:
            raise MeterError(
                f"{1 - timed_share:.0%} of the loop went to preparing requests. Give it more tokens"
            )
        recording.finish(self._woke, began, self._ended)
        if not self._case.sustained:
            return self._figures(recording, samples_ms, requests)
        values: dict[str, MetricValue] = {}
        for name, phase in phases_of(samples_ms, self._case.sustained).items():
            try:
                own = self._figures(recording, samples_ms[phase.kept], requests, phase.from_s, phase.to_s)
                values |= {f"{name}.{metric}": value for metric, value in own.items()}
            except MeterError as error:
                self.caveats.append(no_energy(f"The {name} phase: {error}."))
        return values

    def _figures(
        self, recording: Recording, samples_ms: Sequence[float], requests: float, *stretch_s: float
    ) -> dict[str, MetricValue]:
        run_ms = fmean(samples_ms)
        watts, idle_w = recording.watts(run_ms / 1000, *stretch_s), recording.idle_w
        figures = {ENERGY: watts * run_ms / requests, POWER: watts}
        if idle_w <= _IDLE_MARGIN * watts:
            figures[IDLE_POWER] = idle_w
        else:
            message = f"There is no {IDLE_POWER}: at rest the device drew {idle_w:.3g} W, more than at work."
            self.caveats.append(Caveat(code="metric_missing", message=message))
        if tokens := self._tokens:
            figures[TOKEN_ENERGY] = figures[ENERGY] / (tokens.new or tokens.prompt)
        return {name: ENERGY_METRICS[name].of(value) for name, value in figures.items()}

    def _note_lengthening(self, least_s: float, samples: int) -> None:
        case, asked = self._case, self._asked
        is_given = case.iterations or case.sustained or case.min_time is not None
        if is_given and asked.min_time_s < least_s and samples > asked.min_runs:
            was = f" from {asked.min_runs} iterations" if case.iterations else ""
            message = f"The run was lengthened{was} to {least_s:.3g} s, which its meter needs."
            self.caveats.append(Caveat(code="run_lengthened", message=message))

    def _close_power(self) -> None:
        power, self._power = self._power, None
        if power:
            with self._blaming(power[0]):
                power[1].held.close()

    def _each(self, call: Callable[[Meter], None]) -> None:
        for name, meter in self._own.items():
            with self._blaming(name):
                call(meter)

    @contextmanager
    def _losing_power(self, name: str) -> Iterator[None]:
        def give_up(reason: str) -> None:
            self._reasons.append(f"The meter {name}: {reason.rstrip('. ')}.")
            self._close_power()

        with _caught(give_up):
            yield

    @contextmanager
    def _blaming(self, name: str) -> Iterator[None]:
        def note(reason: str) -> None:
            if name not in self._failed:
                self.caveats.append(
                    Caveat(code="metric_missing", message=f"The meter {name} failed: {reason}")
                )
            self._failed.add(name)

        with _caught(note):
            yield


def _gives_own_metrics(name: str) -> bool:
    return issubclass(METERS.working().get(name, object), Meter)


@contextmanager
def _caught(tell: Callable[[str], None]) -> Iterator[None]:
    try:
        yield
    except Stopped:
        raise
    except ValidationError as error:
        mistake = error.errors()[0]
        tell(f"{'.'.join(map(str, mistake['loc'])) or 'its options'}: {mistake['msg']}")
    except Exception as error:  # noqa: BLE001 - a stranger's code may raise anything
        kind = "" if isinstance(error, BenchfleetError) else f"{type(error).__name__}: "
        tell(redact(f"{kind}{str(error)[:500]}"))
