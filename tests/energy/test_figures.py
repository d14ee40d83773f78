"""From readings to metrics, on a simulated clock and supply."""

from bisect import bisect_right
from contextlib import closing
from types import SimpleNamespace

import pytest

from benchfleet.analysis.comparison.ranking import rank
from benchfleet.analysis.comparison.sides import compare
from benchfleet.web.speed_table import speed_table
from benchfleet_contract.analysis.paired import run_value
from benchfleet_contract.analysis.sustained import burst_and_steady
from benchfleet_contract.cases import Case
from benchfleet_contract.metrics import BUILT_IN, KnownMetric
from benchfleet_contract.results import Measurement
from benchfleet_contract.runtimes.language import LanguageSpec
from benchfleet_worker.attempts.timing import plan_for
from benchfleet_worker.config import DeviceSettings
from benchfleet_worker.faults import Stopped
from benchfleet_worker.meters import METERS, PowerMeter, Reading, energy, metering
from tests.queries.made import result

IDLE_W, LOOP_W = 2, 5


class Bench:
    """The clock, the attempt's stop event and the device's true power."""

    def __init__(self):
        self.now, self.times, self.watts, self.cancelled = 100.0, [0], [IDLE_W], False

    def monotonic(self):
        return self.now

    def wait(self, seconds):
        self.now += seconds
        return self.cancelled

    def draw(self, watts, seconds):
        self.times += [self.now, self.now + seconds]
        self.watts += [watts, IDLE_W]
        self.now += seconds

    def at(self, moment):
        return self.watts[bisect_right(self.times, moment) - 1]


@pytest.fixture
def measure(monkeypatch):
    bench = Bench()
    for module in (energy, metering):
        monkeypatch.setattr(module, "time", bench)

    def run(
        period=0.05,
        late=0,
        averaged=0,
        silent=(0, 0),
        loop=(LOOP_W,),
        run_ms=10,
        wake_s=0,
        warm_s=0.1,
        loads_again=False,
        untimed_s=0,
        **settings,
    ):
        class Supply(PowerMeter):
            lag_s = 1

            def open(self):
                self.found = [Reading(bench.now, bench.now, IDLE_W)]
                self.turn = bench.now

            def readings(self):
                while self.turn + period <= bench.now:
                    self.turn = at = self.turn + period
                    if not began + silent[0] < at < began + silent[1]:
                        watts = sum(bench.at(at - late - averaged * n / 10) for n in range(10)) / 10
                        self.found.append(Reading(self.found[-1].until, at, watts))
                return self.found[1:]

        began = 1e9
        monkeypatch.setitem(METERS._loaded, "command", Supply)
        case = Case.model_construct(name="m", backend="cpu", energy=True, **settings)
        held = SimpleNamespace(device=None, settings=DeviceSettings(meter="command"))
        with closing(metering.Meters(case, held, bench)) as meters:
            meters.before_loading()
            bench.draw(16 * LOOP_W, 2)
            bench.draw(8 * LOOP_W, wake_s)
            bench.now -= wake_s
            meters.after_loading(None, loads_again=loads_again)
            block = meters.fitted(plan_for(case).samples, 10**6)
            if loads_again:
                meters.start()
                bench.draw(LOOP_W, 2)
                meters.stop()
                bench.draw(16 * LOOP_W, 2)
            bench.draw(3 * LOOP_W, warm_s)
            meters.start()
            began, runs = bench.now, max(block.min_runs, round(block.min_time_s * 1000 / run_ms))
            for watts in loop:
                bench.draw(watts, runs * run_ms / 1000 / len(loop))
            bench.draw(LOOP_W, untimed_s)
            meters.stop()
            metered = meters.read(runs, [run_ms] * runs)
        fields = {"backend": "cpu", "runtime_version": None, "cooldown_s": 0, "samples_ms": [run_ms] * runs}
        return Measurement(**fields, metered=metered, caveats=meters.caveats, environment=meters.environment)

    run.bench = bench
    return run


def values(run):
    return {name: each.value for name, each in run.metered.items()}


def codes(run):
    return [each.code for each in run.caveats]


@pytest.mark.parametrize(
    "supply",
    [{}, {"period": 1}, {"period": 5}, {"late": 0.8}, {"late": 1.8}, {"averaged": 1}, {"averaged": 2},
     {"late": 1.8, "warm_s": 3}, {"wake_s": 3}, {"silent": (2, 2.5)}],
    ids=str,
)  # fmt: skip
def test_loading_and_the_warm_up_do_not_count(measure, supply):
    run = measure(**supply)
    assert values(run) == pytest.approx({"energy_mj": 50, "power_w": 5, "idle_power_w": 2}, rel=0.02)
    assert run.environment == {"energy_source": "command", "energy_covers": "the device"} and not run.caveats
    assert run_value(Case.model_construct(), run, "energy_mj") == values(run)["energy_mj"]


def test_power_that_varies_within_a_slow_run_is_taken_over_whole_runs(measure):
    assert values(measure(run_ms=2000, iterations=3, loop=(9, 3) * 3))["power_w"] == pytest.approx(
        6, rel=0.02
    )


@pytest.mark.parametrize("supply", [{"silent": (2, 1e9)}, {"silent": (1, 3.5)}, {"loop": (0,)}], ids=str)
def test_a_meter_that_fails_gives_a_reason_and_no_number(measure, supply):
    run = measure(**supply)
    assert (run.metered, run.environment, codes(run)) == ({}, {}, ["energy_missing"])


def test_set_ups_in_the_loop_give_a_reason(measure):
    run = measure(setup_each_call=True)
    assert not run.metered and "setup-each-call" in run.caveats[0].message


def test_a_short_run_is_lengthened_and_says_so(measure):
    short, long = measure(iterations=5), measure(iterations=500)
    assert (len(short.samples_ms), codes(short)) == (400, ["run_lengthened"])
    assert (len(long.samples_ms), codes(long)) == (500, [])


def test_each_phase_of_a_sustained_run_has_its_own(measure):
    burst, steady = burst_and_steady(measure(sustained=30, late=0.5, loop=(8, 6, 4, 4, 4)), 30)
    assert [values(run)["energy_mj"] for run in (burst, steady)] == pytest.approx([80, 40])

    burst, steady = burst_and_steady(measure(sustained=12, period=1), 12)
    assert (burst.metered, codes(burst)) == ({}, ["energy_missing"])
    assert (values(steady)["power_w"], codes(steady)) == (pytest.approx(5), [])


def test_loading_between_an_upstream_programs_rounds_does_not_count(measure):
    assert values(measure(loads_again=True))["power_w"] == pytest.approx(LOOP_W)


def test_a_language_model_has_energy_per_token(measure, monkeypatch):
    monkeypatch.setattr(metering, "installed", lambda _: LanguageSpec(name="talk", worker=""))
    assert values(measure(options={"new_tokens": 20}))["energy_per_token_mj"] == pytest.approx(2.5)
    assert codes(measure(untimed_s=1)) == ["energy_missing"]


def test_cancelling_is_not_the_meters_failure(measure):
    measure.bench.cancelled = True
    with pytest.raises(Stopped):
        measure()


def test_energy_from_another_meter_is_not_compared():
    def metered(millijoules, source, **fields):
        metrics = {"energy_mj": BUILT_IN["energy_mj"].of(millijoules)}
        return result(metrics=metrics, environment={"energy_source": source}, **fields)

    metric = KnownMetric(name="energy_mj", unit="mJ")
    head, alike, other = metered(10, "rapl", day=2), metered(8, "rapl", day=1), metered(40, "command")
    [row] = compare([other], [head], metric=metric)
    assert (row.verdict, row.ratio) == ("incomparable", None) and "command" in row.note
    assert compare([alike, other], [head], metric=metric)[0].ratio == pytest.approx(1.25)
    assert compare([other], [head])[0].ratio == 1

    devices = [
        metered(10, "rapl", device="a"),
        metered(20, "rapl", device="b"),
        metered(1, "nvml", device="c"),
    ]
    assert [row.winner for row in rank(devices, ["device"], metric=metric)] == [True, False, False]
    assert [len(work.ranked) for work in speed_table(devices, chosen="energy_mj").works] == [2, 1]
    assert len(speed_table(devices).works) == 1
