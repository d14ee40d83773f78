import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from benchfleet.analysis.commits import compare_url
from benchfleet.analysis.incidents import Date, Step, beats_chance, group, other_places
from benchfleet_contract.alerts import Commits

_ids = count()
UPGRADE = {"runtime": "2"}


def date(night, hour=0, changes=None, doubt=0):
    until = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=night, hours=hour)
    return Date(until - timedelta(days=1), until, tuple((changes or {}).items()), doubt)


def steps(names, devices, night=10, changes=None, also=(), **fields):
    """Each night's results take ten hours."""
    return [
        Step(
            **{"id": next(_ids), "series": hash((name, device)), "metric": "median_ms", "worse": True}
            | fields,
            dates=(date(night, name / 4, changes), *also),
            name=f"m{name}",
            device=device,
        )
        for name in names
        for device in devices
    ]


def rebuilt(names, devices, **fields):
    return [each for name in names for each in steps([name], devices, changes={"model": str(name)}, **fields)]


FORTY, BUILD = range(40), ("a", "b")
CASES = {
    "an upgrade": [steps(FORTY, "abcde", changes=UPGRADE)],
    "an unrecorded one": [steps(FORTY, "abcde")],
    "a rollout": [steps(FORTY, "ab", 10, UPGRADE) + steps(FORTY, "c", 13, UPGRADE)],
    "the same change months later": [steps([1], "a", 10, UPGRADE), steps([1], "b", 70, UPGRADE)],
    "the next night": [steps(FORTY, "a"), steps(FORTY, "b", 11)],
    "opposite ways": [steps([1, 2], "a", changes=UPGRADE), steps([3], "a", changes=UPGRADE, worse=False)],
    "two metrics": [steps([1], "a") + steps([1], "a", metric="peak_memory_mb")],
    "two lone steps": [steps([1], "a"), steps([2], "b")],
    "two of one commit": [steps([1], "a", commits=BUILD) + rebuilt([2], "b", commits=BUILD)],
    "two new models": [rebuilt([1], "ab"), rebuilt([2], "ab")],
    "every model rebuilt": [rebuilt(FORTY, "ab")],
    "a runtime, an OS and a model": [
        steps(range(5), "ab", changes=UPGRADE, commits=BUILD),
        steps(range(5), "c", changes={"os": "15"}, commits=BUILD),
        rebuilt([9], "def", commits=BUILD),
    ],
    "a device and a benchmark": [steps(FORTY, "a", commits=BUILD), steps([3], "bcde", commits=BUILD)],
    "a series twice": [steps([1], "a", 10, UPGRADE), steps([1], "a", 14, UPGRADE)],
    "a noisy series' date": [
        steps(range(5), "a", changes=UPGRADE) + steps([9], "a", 12, also=[date(10, 2, UPGRADE, doubt=2)])
    ],
    "a step that passes for a drift, and a true drift": [
        steps(FORTY, "a")
        + steps([41], "a", 0, kind="drift", also=[replace(date(10, 4, doubt=2), as_step=True)]),
        steps([2], "c", 0, kind="drift", also=[replace(date(10, 4, doubt=6), as_step=True)]),
    ],
    "a date that is too unlikely": [steps(range(5), "a"), steps([9], "a", 11, also=[date(10, 2, doubt=9)])],
}


@pytest.mark.parametrize("expected", CASES.values(), ids=CASES)
def test_steps_are_grouped_by_time_and_cause_in_any_order(expected):
    given = [step for each in expected for step in each]
    random.Random(0).shuffle(given)
    found, wanted = (
        {frozenset(step.id for step in each) for each in some} for some in (group(given), expected)
    )
    assert found == wanted


def test_a_sharp_step_may_be_a_night_early_only_since_spikes_go_that_way():
    values = [10, 10.1] * 5 + [15, 15.1] * 5
    assert 9 not in other_places(values, 10, 10, 15, worse=True)
    assert 11 in other_places(values, 10, 10, 15, worse=True)


@pytest.mark.parametrize(("noise", "holds"), [(0.05, True), (0.3, False)])
def test_among_many_only_a_series_that_is_clearly_still_slow_keeps_an_incident_open(noise, holds):
    since_step = [10.6 - noise, 10.6 + noise] * 10
    assert beats_chance(10, since_step[-6:], since_step, among=200) == holds


@pytest.mark.parametrize(
    ("repository", "link"),
    [
        ("git@github.com:team/app.git", "https://github.com/team/app/compare/a%22...b"),
        ("https://ci:secret@gitlab.example.com/a/b/", "https://gitlab.example.com/a/b/-/compare/a%22...b"),
        ("https://example.com/log?r={from}..{to}", "https://example.com/log?r=a%22..b"),
        ("javascript:alert(1)//{from}{to}", None),
        ('https://example.com/"onclick=', None),
    ],
)
def test_only_a_web_address_makes_a_link(repository, link):
    assert compare_url(repository, Commits(from_='a"', to="b")) == link
