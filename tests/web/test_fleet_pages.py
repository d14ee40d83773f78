from tests.support.bench import case, device


def test_an_empty_lab_shows_the_commands_that_fill_it(bench, web):
    assert "benchfleet run" in web.get("/").text
    bench.beat(device("phone"))
    sweep = bench.submit(case("<i>net", devices=["phone"]))
    text = web.get("/").text
    assert "benchfleet run" not in text
    assert "&lt;i&gt;net" in text
    assert sweep in web.get("/?format=csv").text


def test_devices_show_readings_and_faults_and_can_be_drained(bench, web):
    bench.beat(device("phone", temperature_c=31.5, battery_pct=80, model="=1+1"))
    bench.submit(case(devices=["phone"]))
    [started] = bench.start_all()
    bench.step(started["attempt"], "finish", status="lab_fault", error="the <cable> came out")
    text = web.act("/devices", name="phone", drained="True").text
    for shown in ["31.5 °C", "80%", "the &lt;cable&gt; came out", "Resume phone"]:
        assert shown in text
    assert "phone,android,drained,'=1+1" in web.get("/devices?format=csv").text
    assert "badge drained" in web.get("/").text
    web.act("/devices", name="phone", drained="False")
    assert bench.get("/devices")[0]["state"] == "idle"
