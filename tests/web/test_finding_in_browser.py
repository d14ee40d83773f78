"""From a half-remembered name to a result and a device, and from the API's page to an example."""

import pytest
from playwright.sync_api import expect

from tests.support.bench import case, device
from tests.support.dashboard import served


@pytest.mark.parametrize("width", [1280, 390])
def test_a_job_is_found_by_part_of_its_name(bench, browser, width):
    bench.beat(device("pixel-8"))
    bench.submit(case("ResNet50", devices=["pixel-8"]), case("bert", devices=["pixel-8"]))
    bench.run_all()
    with served(bench) as url, browser.new_page(viewport={"width": width, "height": 800}) as page:
        page.set_default_timeout(90_000)
        errors = []
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.set_extra_http_headers({"Authorization": f"Bearer {bench.secret('reader', 'read')}"})
        page.goto(f"{url}/jobs")
        page.get_by_label("Benchmark").fill(" net")
        expect(page.locator("#suggestions option")).to_have_count(1)
        expect(page.locator("#suggestions option")).to_have_attribute("value", "ResNet50")
        page.keyboard.press("Enter")
        expect(page.locator("#jobs tbody tr")).to_have_count(1)
        result = page.get_by_role("link", name="Result")
        expect(result).to_have_attribute("href", f"/results/{bench.get('/results', name='Res*')[0]['id']}")
        expect(result).to_be_in_viewport()
        page.get_by_role("link", name="pixel-8").click()
        expect(page.locator("#usage strong").first).to_have_text("2")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        if width > 1000:
            page.get_by_role("link", name="HTTP API").click()
            page.locator(".opblock-summary-control").first.click()
            expect(page.locator(".opblock.is-open .body-param__example")).to_contain_text("relu.onnx")
        assert errors == []
