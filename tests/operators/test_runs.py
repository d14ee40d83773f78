"""An operator on a stand-in phone, through the installed command."""

import os

import pytest

from tests.rig.phones import PhoneRig
from tests.support.shell import Shell


def test_an_operator_runs_on_a_phone(tmp_path):
    with PhoneRig(tmp_path / "rig") as rig:
        rig.plug(model="Pixel 8", serial="A1")
        shell = Shell(tmp_path, **{"PATH": os.environ["PATH"]} | rig.env)
        results = shell.json(
            "run --op depthwise_conv --param batch=2 --param size=15 --param channels=8 --param kernel=3 "
            "--param stride=2 --param dtype=fp32,fp16 --device kind=android --cooldown 0 --iterations 5"
        )
    for result in results:
        assert result["name"] == "depthwise_conv"
        assert result["environment"]["agent"] == "native"
        assert result["items_per_s"] * result["median_ms"] / 1000 == pytest.approx(2 * 2 * 8 * 8 * 9 * 8)
        assert result["per_input_ms"] == result["median_ms"] / 2
    flagged = {r["params"]["dtype"]: any(code.startswith("fp16") for code in r["warnings"]) for r in results}
    assert flagged == {"fp32": False, "fp16": True}
