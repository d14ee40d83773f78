"""A real `serve` with a stand-in phone whose storage breaks and is mended."""

import re

from tests.rig.phones import PhoneRig
from tests.support.lab import Lab
from tests.support.parts import eventually
from tests.support.webhook import webhook

PHONE = "pixel-8-A1"


def connections(rig):
    return dict(re.findall(r"(\S+) +device .*transport_id:(\d+)", rig.ask("host:devices-l")))


def test_a_phone_that_fails_is_reconnected_and_quarantined_and_returns_when_mended(tmp_path):
    with PhoneRig(tmp_path / "rig") as rig, webhook() as hook:
        phone, bystander = rig.plug(model="Pixel 8", serial="A1"), rig.plug(serial="B2")
        phone.cache.touch()  # A file where its folder belongs.
        before = connections(rig)
        # So short an interval also bounds the waits between checks.
        settings = {"BENCHFLEET_HEALTH_INTERVAL_HOURS": "0.0002", "BENCHFLEET_NOTIFY_URLS": hook.url}
        lab = Lab(tmp_path, **settings, **rig.env)
        (lab.host.folder / "home").mkdir()
        (lab.host.folder / "home/worker.yaml").write_text("kinds: [android]")
        with lab:
            lab.client.drain_device("stand-in-B2")
            eventually(lambda: lab.client.devices(PHONE)[0].quarantine, what="the quarantine")
            after = connections(rig)
            assert after.get(phone.address) != before[phone.address]
            assert after[bystander.address] == before[bystander.address]
            assert "It was then reconnected" in lab.client.devices(PHONE)[0].quarantine

            phone.cache.unlink()
            eventually(lambda: not lab.client.devices(PHONE)[0].quarantine, what="its return")
            (check,) = lab.user.json(f"devices check {PHONE}")
            assert (check["verdict"], check["median_ms"] > 0) == ("passed", True)
            assert not lab.client.results()
            eventually(lambda: len(hook.received) == 2, what="both notifications")
    assert [notice["title"] for notice in hook.received] == [
        f"{PHONE} is quarantined",
        f"{PHONE} is back in service",
    ]
