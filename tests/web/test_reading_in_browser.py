"""Pages give the answer in Chromium, at a desk and on a phone. One lab and one browser serve every test."""

import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.schedules.nights import add
from tests.support.bench import Bench, case, device
from tests.support.dashboard import served, sign_in_page
from tests.support.nights import QUIET, store_nights

LONG = "a_network_with_a_long_name_" * 6
HOT = {"code": "hot", "message": "It started at 71 C. Let it <cool>."}
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
# Whatever reaches past the screen, but for a chart's own parts.
OUT_OF_SIGHT = """() => [document.documentElement, ...document.querySelectorAll("main .scroll, main .card")]
    .filter((each) => each.scrollWidth > Math.min(each.clientWidth, screen.width) + 1)
    .map((each) => each.outerHTML.slice(0, 200))"""


def fill(bench):
    bench.beat(device("pixel"), device(LONG[:60]))
    nights = [each * (0.7 if night >= 60 else 1) for night, each in enumerate(QUIET * 20)]
    stepped = store_nights(bench, nights, "sped", labels={"branch": "main"}, project="nightly")[60]
    for name, ratio in ((LONG, 1.5), ("even", 1), ("gain", 0.5)):
        store_nights(bench, QUIET, name, labels={"build": "old"})
        store_nights(bench, [each * ratio for each in QUIET], name, labels={"build": "new"})
    store_nights(bench, QUIET, "sped", project="nightly")
    cases = [case(LONG, devices=["*"], warmup=n, labels={"warmup": str(n)}) for n in (0, 9)]
    sweep = bench.submit(*cases, case("other", devices=["pixel"], dims={"n": 2}), name=LONG)
    for each in bench.start_all():
        bench.succeed(each, caveats=[HOT])
    bench.run_all(samples_ms=[5 + n % 7 / 100 for n in range(200)] + [90.0])
    add(bench, case(devices=["pixel"]), name=LONG, timezone="Asia/Tokyo")
    queue = [case(f"later{n}", devices=["pixel"]) for n in range(12)]
    bench.submit(*queue)
    bench.start_all()
    bench.submit(case("urgent", devices=["pixel"], priority=1))
    bench.submit(case("bobs", devices=["pixel"]), by="bob")
    bench.call("PATCH", "/devices/pixel", json={"drained": True})
    return SimpleNamespace(
        bench=bench, sweep=sweep, stepped=stepped, results=bench.get("/results", sweep=sweep)
    )


@pytest.fixture(scope="module")
def lab(tmp_path_factory, browser):
    home, errors = tmp_path_factory.mktemp("reading"), []
    with Bench(f"sqlite:///{home}/lab.db", home) as bench, served(bench) as url:
        lab = fill(bench)
        lab.desk = sign_in_page(browser.new_page(base_url=url), bench.secret("root", "admin"))
        lab.phone = browser.new_page(base_url=url, storage_state=lab.desk.context.storage_state(), **PHONE)
        for page in (lab.desk, lab.phone):
            page.set_default_timeout(60_000)
            page.on("pageerror", lambda error: errors.append(str(error)))
        with lab.desk, lab.phone:
            yield lab
    assert errors == []


def centre(element):
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_sweep_labels_its_methods_explains_suspects_and_is_ranked_by_name(lab):
    page = lab.desk
    page.goto(f"/sweeps/{lab.sweep}")
    for warmup in (0, 9):
        expect(page.locator(".times tr", has_text=f"warmup={warmup}")).to_have_count(1)
    expect(page.locator(".reasons").get_by_text(HOT["message"]).first).to_be_visible()
    page.get_by_role("link", name="Rank by name").click()
    expect(page.locator(".times tbody", has_text="device=pixel").locator("tr")).to_have_count(3)
    expect(page.get_by_text("with n=2")).to_be_visible()


def test_a_comparison_is_sorted_filtered_and_linked(lab):
    page = lab.desk
    page.goto("/compare?base=build=old&head=build=new")
    names = page.locator("tbody td:first-child")
    for order in ([LONG, "even", "gain"], ["gain", "even", LONG]):
        page.get_by_role("link", name="Ratio").click()
        expect(names).to_have_text(order)
    page.get_by_role("link", name="1 faster").click()
    expect(names).to_have_text(["gain"])
    page.get_by_label("Rows with").fill(" EVEN ")
    page.keyboard.press("Enter")
    expect(names).to_have_text(["even"])
    assert "name=even" in names.locator("a").get_attribute("href")
    page.locator("tbody a[href^='/results/']").last.click()
    expect(page.get_by_text("build=new")).to_be_visible()


def test_a_results_history_is_its_own_series_and_keeps_its_zoom(lab):
    page = lab.desk
    for branch, count in (([], 6), (["branch=main"], 120)):
        newest = lab.bench.get("/results", name="sped", label=branch, limit=200)
        own = next(each for each in newest if len(each["labels"]) == len(branch))
        page.goto(f"/results/{own['id']}")
        reply = page.request.get(page.get_by_role("link", name="History of this case").get_attribute("href"))
        assert re.findall(r"(\d+) results as a table", reply.text()) == [str(count)]
    page.goto(reply.url)
    ring = page.locator(".scatterlayer .trace").last.locator(".point")
    expect(ring).to_have_css("stroke", "rgb(21, 128, 61)")
    x, y = centre(page.locator(".nsewdrag"))
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 200, y, steps=2)
    page.mouse.up()
    expect(page).to_have_url(re.compile("zoom"))
    shown = set(page.locator(".xtick").all_text_contents())
    page.reload()
    expect(page.locator(".xtick").first).to_be_visible()
    assert set(page.locator(".xtick").all_text_contents()) == shown


def test_a_tap_anywhere_in_a_ring_opens_its_night(lab):
    page = lab.phone
    page.goto("/history?name=sped&label=branch=main")
    x, y = centre(page.locator(".scatterlayer .trace").last.locator(".point"))
    page.touchscreen.tap(x + 6, y)
    expect(page).to_have_url(re.compile(f"/results/{lab.stepped}"))
    expect(page.locator(".change .badge.better")).to_contain_text("faster")


def test_outliers_stand_off_the_time_axis(lab):
    page = lab.desk
    page.goto(f"/results/{lab.results[-1]['id']}")
    histogram = page.locator("figure", has_text="Histogram")
    expect(histogram.locator(".x2tick")).to_contain_text("90.00")
    assert all(float(tick) < 6 for tick in histogram.locator(".xtick").all_text_contents())


def test_the_queue_the_fleet_and_a_schedule_say_what_comes_next(lab):
    page = lab.desk
    page.goto("/")
    expect(page.locator("#queue tbody a")).to_contain_text(["later0", "urgent", "bobs", "later1", "later2"])
    page.goto("/devices")
    expect(page.locator("tr", has_text="pixel").first).to_contain_text("draining")
    page.goto("/schedules")
    expect(page.get_by_text("2026-03-02 02:30 Asia/Tokyo (2026-03-01 17:30 UTC)")).to_be_visible()


def test_at_a_desk_a_long_name_breaks_and_its_neighbours_do_not(lab):
    lab.desk.goto("/compare?base=build=old&head=build=new")
    assert lab.desk.evaluate(OUT_OF_SIGHT) == []
    expect(lab.desk.locator("tbody .badge").first).to_have_css("white-space", "nowrap")


def test_no_page_hides_anything_off_a_phones_screen(lab):
    page, alert = lab.phone, lab.bench.get("/alerts", name=LONG)[0]
    addresses = [
        *("/", "/devices", "/sweeps", "/series", "/alerts", "/incidents", "/schedules", "/submit", "/jobs"),
        *(f"/incidents/{alert['incident']}", "/imports", "/edits"),
        *(f"/sweeps/{lab.sweep}", f"/jobs/{lab.sweep}.1", f"/alerts/{alert['id']}", f"/history?name={LONG}"),
        *("/compare?base=build=old&head=build=new", f"/compare?base={lab.sweep}&by=name"),
        *(f"/results/{lab.results[0]['id']}", f"/devices/{LONG[:60]}"),
    ]
    # A chart is as wide as its card, and drawing it is most of a page's cost.
    page.route(re.compile("plotly|charts.js"), lambda route: route.abort())
    hidden = {}
    for address in addresses:
        assert page.goto(address).ok, address
        hidden[address] = page.evaluate(OUT_OF_SIGHT)
    page.unroute_all()
    assert {address: found for address, found in hidden.items() if found} == {}
