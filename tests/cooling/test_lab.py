import pytest

from benchfleet.sweeps.request import build_request
from benchfleet_contract.errors import InputError
from benchfleet_worker.config import load_config
from tests.support.bench import case, device


def test_the_coolest_device_is_picked_and_unknown_is_not_cool(bench):
    bench.beat(device("unknown"), device("warm", temperature_c=44), device("cool", temperature_c=31))
    sweep = bench.submit(*(case(name, devices=["*"], any=True) for name in "ab"))
    bench.dispatch()
    assert [job["device"] for job in bench.jobs(sweep)] == ["cool", "warm"]


def test_a_job_says_what_it_waits_for_and_its_result_keeps_the_conditions(bench):
    bench.beat(device("p"))
    sweep = bench.submit(case(devices=["p"], cooldown="auto", lock_clocks=True))
    [started] = bench.start_all()
    bench.step(started["attempt"], "phases", phases=[{"phase": "cooling", "detail": "61 C, limit 45 C"}])
    assert bench.jobs(sweep)[0]["waiting_for"] == "cooling: 61 C, limit 45 C"
    bench.succeed(started, conditions={"during": [{"throttled": False}], "gave_up": ["temperature"]})
    [result] = bench.get("/results")
    found = result["conditions"]
    assert (found["gave_up"], found["during"][0]["throttled"]) == (["temperature"], False)
    assert result["params"] == {"lock_clocks": True}


def test_settings_as_people_write_them(tmp_path):
    (model := tmp_path / "m.onnx").touch()
    request = build_request(str(model), {"cooldown": ["Auto"], "max_temperature": ["45 \N{DEGREE SIGN}C"]})
    assert (request.cases[0].case.cooldown, request.cases[0].case.max_temperature) == ("auto", 45)
    for key, text, complaint in [
        ("cooldown", "soon", "or auto"),
        ("cooldown", "-1", "cooldown should be greater"),
        ("max_temperature", "113F", "degrees Celsius"),
    ]:
        with pytest.raises(InputError, match=complaint):
            build_request(str(model), {key: [text]})
    (config := tmp_path / "worker.yaml").write_text("devices:\n  android: {cooldown: auto}")
    assert load_config(config).devices["android"].cooldown == "auto"
    config.write_text("devices:\n  android: {cooldown: soon}")
    with pytest.raises(InputError, match=r"line 2: devices\.android\.cooldown: expected seconds"):
        load_config(config)
