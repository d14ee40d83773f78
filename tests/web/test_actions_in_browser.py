"""Triage, the submit form, second tabs and errors, in Chromium at a phone's width."""

import re

import pytest
from playwright.sync_api import expect

from tests.schedules.nights import add
from tests.support import models
from tests.support.bench import OWNER_SECRET, case, device
from tests.support.dashboard import fits_the_screen, served, sign_in_page
from tests.support.nights import QUIET, SLOW, store_nights


@pytest.fixture
def page(bench, browser):
    with (
        served(bench) as url,
        browser.new_context(base_url=url, viewport={"width": 390, "height": 800}) as context,
    ):
        errors = []
        context.on("weberror", lambda error: errors.append(str(error.error)))
        yield sign_in_page(context.new_page(), bench.secret("ann", "submit"))
        assert errors == []


def press(page, name):
    # As by the keyboard, since the spot that was clicked is shielded for a second.
    page.get_by_role("button", name=name, exact=True).press("Enter")


def test_alerts_are_settled_in_bulk_and_that_is_undone(bench, page):
    def states():
        return {each["name"]: each["state"] for each in bench.get("/alerts")}

    for name in "abc":
        store_nights(bench, QUIET, name, runtime_version="1")
        store_nights(bench, SLOW, name, runtime_version="2")
    (first,) = bench.get("/alerts", name="a")
    bench.call("PATCH", "/alerts", json={"ids": [first["id"]], "state": "acknowledged"})
    before = states()
    page.goto("/alerts?limit=2")
    expect(page.get_by_role("heading", level=2).nth(0)).to_contain_text("1 incident")
    expect(page.get_by_role("heading", level=2).nth(1)).to_contain_text("3 alerts")
    page.get_by_label("All alerts on this page").check()
    expect(page.locator("output")).to_have_text("2 selected")
    page.get_by_label("All 3 that match").check()
    assert fits_the_screen(page)
    press(page, "Dismiss selected")
    expect(page.locator(".bar")).to_contain_text("ann dismissed 3 alerts")
    assert set(states().values()) == {"dismissed"}
    press(page, "Undo")
    expect(page.locator(".bar")).to_contain_text("undone")
    assert states() == before

    page.get_by_label("Select incident").check()
    press(page, "Acknowledge selected")
    expect(page.locator(".bar")).to_contain_text("1 incident and 3 alerts")
    page.goto(f"/alerts/{first['id']}")
    expect(page.locator("dd div")).to_have_text(
        [
            re.compile(each)
            for each in ("acknowledged by owner", "dismissed by ann.*undone by ann", "acknowledged by ann")
        ]
    )


def test_pages_that_were_opened_while_idle_update(bench, page):
    bench.beat(device("pixel"))
    page.clock.install()
    for address, name in (("/sweeps", "first"), ("/", "second")):
        page.goto(address)
        bench.submit(case(devices=["pixel"]), name=name)
        bench.run_all()
        page.clock.fast_forward(10_000)
        expect(page.get_by_role("link", name=name)).to_be_visible()


@pytest.mark.parametrize("signs_in_again", [False, True])
def test_a_second_tab_signs_out(bench, page, signs_in_again):
    second = page.context.new_page()
    second.goto("/alerts")
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()
    if signs_in_again:
        sign_in_page(page, bench.secret("ann", "submit"))
    press(second, "Sign out")
    expect(second.get_by_label("Token")).to_be_visible()
    page.goto("/alerts")
    expect(page.get_by_label("Token")).to_be_visible()


def test_the_owners_namesake_sees_only_buttons_that_work(bench, page):
    bench.beat(device("pixel"))
    add(bench, case(devices=["pixel"]), name="nightly", secret=OWNER_SECRET)
    ended = bench.call("POST", "/schedules/nightly/run").json()["id"]
    bench.run_all()
    waiting = bench.call("POST", "/schedules/nightly/run").json()["id"]
    addresses = [
        "/schedules",
        f"/sweeps/{waiting}",
        f"/sweeps/{ended}",
        "/series",
        f"/results/{bench.get('/results')[0]['id']}",
    ]
    for name, role in (("owner", "submit"), ("root", "admin")):
        sign_in_page(page, bench.secret(name, role))
        for address in addresses:
            page.goto(address)
            assert bool(page.locator("main form[method=post] button").count()) == (role == "admin"), address


def test_the_form_keeps_its_input_and_files_until_it_is_right(bench, page, tmp_path):
    bench.beat(*map(device, ("pixel", "galaxy", "moto", "spare")))
    (tmp_path / "s.yaml").write_text("model: models/small.onnx\n")
    page.goto("/submit")
    page.get_by_label("Model or sweep file").set_input_files(tmp_path / "s.yaml")
    page.get_by_label("Files that it needs").set_input_files(models.tiny(tmp_path / "small.onnx"))
    page.get_by_label("pixel").check()
    faults = {
        "Threads": ("many", "2"),
        "Budgets": ("p95_ms<=9", "p90_ms<=9"),
        "Devices": ("moto, nokia", "moto, galaxy"),
    }
    for label, (wrong, _) in faults.items():
        page.get_by_label(label).fill(wrong)
    for label, (wrong, right) in faults.items():
        press(page, "Submit")
        field = page.get_by_label(label)
        expect(field).to_have_attribute("aria-invalid", "true")
        expect(field).to_have_value(wrong)
        expect(page.locator("#problem")).to_be_in_viewport()
        assert not re.search("--|benchfleet ", page.locator("#problem").inner_text())
        field.fill(right)
    assert fits_the_screen(page)
    press(page, "Submit")
    page.wait_for_url("**/sweeps/*")
    assert sorted((job["name"], job["device"]) for job in bench.get("/jobs")) == [
        ("small", name) for name in ("galaxy", "moto", "pixel")
    ]


def test_a_bad_filter_keeps_its_form_and_errors_lead_on(page):
    page.goto("/history")
    page.locator(".filters [name=name]").fill("resnet*")
    page.locator(".filters [name=param]").fill("threads")
    press(page, "Filter")
    expect(page.get_by_role("alert")).to_contain_text("threads")
    expect(page.locator(".filters [name=name]")).to_have_value("resnet*")
    page.locator(".filters [name=param]").first.fill("threads=4")
    press(page, "Filter")
    expect(page.get_by_role("alert")).to_have_count(0)

    page.goto("/sweeps/absent")
    page.get_by_role("link", name="Go to Sweeps").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Sweeps")
