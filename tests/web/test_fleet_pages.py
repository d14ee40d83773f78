from tests.support.bench import case, device
from tests.support.dashboard import exported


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


def test_devices_show_their_share_of_failures_and_the_worst_can_come_first(bench, web):
    bench.beat(device("good"), device("worn"))
    bench.submit(case(devices=["worn"]), case("next", devices=["worn"]))
    [started] = bench.start_all()
    bench.step(started["attempt"], "finish", status="job_fault", error="crashed")
    bench.start_all()
    first = web.get("/devices?sort=failed&limit=1").text
    assert ">100%<" in first and 'href="/devices/good"' not in first
    assert 'href="/devices/good"' in web.get("/devices?sort=failed&limit=1&cursor=1").text
    own = web.act("/devices", name="worn", drained="True", back="device")
    assert own.url.path == "/devices/worn" and "draining" in own.text and "data-figure" in own.text
    assert [(row["runs"], row["failed"]) for row in exported(web, "/devices/worn")] == [("1", "1")]
