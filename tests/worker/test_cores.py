import json
import re

import pytest

from benchfleet_worker.devices.cores import pick_cores
from benchfleet_worker.faults import JobFault
from tests.support.parts import corpus


def test_big_is_all_but_the_slowest_cluster():
    khz = dict(enumerate([1800_000] * 2 + [2400_000] * 2 + [3000_000]))
    assert (pick_cores("little", khz), pick_cores("big", khz)) == ([0, 1], [2, 3, 4])


@pytest.mark.parametrize("khz", [{}, {0: 2000_000, 1: 2000_000}, {0: 4700_000, 1: 4800_000}])
def test_cores_that_look_alike_are_not_guessed_at(khz):
    with pytest.raises(JobFault, match="Can't tell"):
        pick_cores("little", khz)


@pytest.mark.parametrize("phone", ["pixel-8", "huawei-mate-20", "galaxy-s9-us", "meizu-pro-7-plus"])
def test_real_phones_have_their_little_cores_first(phone):
    files = json.loads(corpus(f"android/cpufreq/{phone}.json").read_text())
    found = {re.search(r"/cpu(\d+)/cpufreq/cpuinfo_max_freq$", path): text for path, text in files.items()}
    assert pick_cores("little", {int(core[1]): int(khz) for core, khz in found.items() if core}) == [
        0,
        1,
        2,
        3,
    ]
