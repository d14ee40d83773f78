"""The dashboard of a real `serve`, in Chromium."""

from collections import Counter

from playwright.sync_api import expect, sync_playwright

from tests.support import models
from tests.support.dashboard import launch
from tests.support.lab import Lab
from tests.support.parts import eventually

PATIENCE_MS = 60_000


def test_sign_in_submit_watch_and_follow_an_alert(tmp_path):
    model, sweep, history = models.tiny(tmp_path / "tiny.onnx"), tmp_path / "s.yaml", tmp_path / "old.csv"
    sweep.write_text("model: tiny.onnx\nthreads: [1, 2]\niterations: 5\nwarmup: 1\nmax_repeats: 0\n")
    nights = [
        f"<b>net,pixel,2026-01-{day:02},{(10 if day < 20 else 14) + day % 3 / 50}" for day in range(1, 31)
    ]
    history.write_text("\n".join(["name,device,measured_at,median_ms", *nights]))
    expect.set_options(timeout=PATIENCE_MS)
    with Lab(tmp_path) as lab, sync_playwright() as playwright:
        page = launch(playwright).new_page()
        errors = []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))

        page.goto(f"{lab.url}/devices")
        page.get_by_label("Token").fill(lab.client.create_token("ann", "admin").secret)
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="Devices")).to_be_visible()
        # Drained, the sweep can't finish before its page is open.
        devices = [lab.client.drain_device(each.name) for each in lab.client.devices()]
        expect(page.locator(".badge.drained")).to_have_count(len(devices))

        page.get_by_role("link", name="Submit").click()
        page.get_by_label("Model or sweep file").set_input_files(sweep)
        page.get_by_label("Files that it needs").set_input_files(model)
        page.get_by_role("button", name="Submit").click()
        expect(page.locator("#sweep .badge.queued").first).to_contain_text("2")
        for each in devices:
            lab.client.resume_device(each.name)
        expect(page.locator("#sweep .badge.succeeded").first).to_contain_text("2")
        expect(page.locator("#sweep .main-svg").first).to_be_visible()

        lab.user(f"import {history}")
        page.get_by_role("link", name="Overview").click()
        expect(page.get_by_role("link", name="<b>net")).to_be_visible()
        page.get_by_role("link", name="All alerts").click()
        page.get_by_role("link", name="Result after").click()
        expect(page).to_have_url(f"{lab.url}/results/{lab.client.alerts()[0].after_result}")
        expect(page.get_by_role("heading", level=1)).to_contain_text("<b>net")

        page.get_by_role("link", name="HTTP API").click()
        expect(page.locator(".opblock-get [data-path='/api/v1/devices']")).to_be_visible()
        page.go_back()

        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Token")).to_be_visible()
        assert errors == []


def click_twice(page, button, second_click):
    """Returns the addresses that were posted to. The second click is at the same spot, whatever is there."""
    button.hover()
    box = button.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    posted = []

    def note(request):
        if request.method == "POST":
            posted.append(request.url)

    page.on("request", note)
    with page.expect_navigation(wait_until="domcontentloaded"):
        if second_click == "at once":
            page.mouse.dblclick(x, y, delay=10)
        else:
            page.mouse.click(x, y)
    if second_click == "on the next page":
        page.mouse.click(x, y)
    page.clock.run_for(1000)
    page.reload()
    page.remove_listener("request", note)
    return posted


def test_a_double_click_acts_once(tmp_path):
    model, history = models.tiny(tmp_path / "tiny.onnx"), tmp_path / "old.csv"
    nights = [
        f"net{n},pixel,2026-01-{day:02},{(10 if day < 20 else 14) + day % 3 / 50}"
        for n in range(6)
        for day in range(1, 31)
    ]
    history.write_text("\n".join(["name,device,measured_at,median_ms", *nights]))
    with Lab(tmp_path) as lab, sync_playwright() as playwright:
        lab.user(f"import {history}")
        page = launch(playwright).new_page()
        # The page's timers run only when told to, so a busy machine can't make a click late.
        page.clock.install(time=0)
        page.clock.pause_at(3600)
        page.goto(f"{lab.url}/login")
        page.get_by_label("Token").fill(lab.client.create_token("ann", "admin").secret)
        assert len(click_twice(page, page.get_by_role("button", name="Sign in"), "at once")) == 1
        for each in eventually(lab.client.devices, what="a device"):
            lab.client.drain_device(each.name)

        for count, second_click in enumerate(["at once", "on the next page"], 1):

            def once(name, second_click=second_click):
                assert len(click_twice(page, page.get_by_role("button", name=name).first, second_click)) == 1

            page.goto(f"{lab.url}/submit")
            page.get_by_label("Model or sweep file").set_input_files(model)
            once("Submit")
            assert len(lab.client.sweeps()) == count
            once("Cancel")
            assert lab.client.sweeps()[0].counts["cancelled"] == 1
            once("Retry")
            assert lab.client.sweeps()[0].counts["queued"] == 1
            once("Cancel")
            page.goto(f"{lab.url}/alerts?state=open")
            once("Dismiss")
            assert Counter(alert.state for alert in lab.client.alerts())["dismissed"] == count
            page.goto(f"{lab.url}/devices")
            once("Resume")
            once("Drain")
            assert {each.state for each in lab.client.devices()} == {"drained"}

        # The second half of a double click that began on a link.
        page.goto(f"{lab.url}/alerts?state=open")
        page.get_by_role("button", name="Dismiss").first.hover()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
        page.reload()
        assert Counter(alert.state for alert in lab.client.alerts())["dismissed"] == 2


def test_a_metric_is_followed_from_a_sweep_to_its_history(tmp_path):
    (tmp_path / "tool").write_text('#!/bin/sh\necho "{\\"<b>fps\\": -$1, \\"loss\\": 0}"\n')
    (tmp_path / "s.yaml").write_text(
        "command: ./tool {threads}\nthreads: [1, 2]\nmetrics: {loss: , <b>fps: {unit: Hz, better: higher}}\n"
    )
    (tmp_path / "coordinator/home").mkdir(parents=True)
    (tmp_path / "coordinator/home/worker.yaml").write_text("runs_code_of: anyone\n")
    expect.set_options(timeout=PATIENCE_MS)
    with Lab(tmp_path) as lab, sync_playwright() as playwright:
        lab.user(f"run {tmp_path}/s.yaml")
        page = launch(playwright).new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto(f"{lab.url}/sweeps/{lab.client.sweeps()[0].id}")
        page.get_by_label("Token").fill(lab.client.create_token("ann", "read").secret)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="loss").click()
        scaling = page.locator(".ytitle").last  # The Pareto front comes before it.
        expect(scaling).to_have_text("loss, lower is better")

        page.get_by_role("link", name="<b>fps").click()
        expect(scaling).to_have_text("<b>fps (Hz), higher is better")
        page.locator(".times .fastest").get_by_role("link", name="-1.000").click()
        page.get_by_role("link", name="<b>fps (Hz)").click()
        expect(page.get_by_label("Metric")).to_have_value("<b>fps")
        expect(page.locator(".ytitle")).to_have_text("<b>fps (Hz), higher is better")
        exported = page.request.get(f"{page.url}&format=csv").text().splitlines()
        assert exported[0].endswith(",metric.<b>fps,metric.loss") and exported[1].endswith(",-1.0,0.0")
        assert errors == []
