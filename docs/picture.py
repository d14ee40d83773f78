"""Measures MiniLM at two precisions in a fresh lab, and saves its sweep's page as docs/dashboard.png.

Run it on an idle machine, from the repository's root: .venv/bin/python -m docs.picture
It needs the Hugging Face hub and the tests' Chromium.
"""

import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.dashboard import launch, sign_in_page
from tests.support.lab import Lab

SWEEP = """
name: MiniLM-L6, 128 tokens, fp32 against int8
reference: hf://Xenova/all-MiniLM-L6-v2/onnx/model.onnx
dims: {batch_size: 1, sequence_length: 128}
threads: [1, 2]
budgets: [cosine>=0.9]
benchmarks:
  - {name: fp32, model: "hf://Xenova/all-MiniLM-L6-v2/onnx/model.onnx"}
  - {name: int8, model: "hf://Xenova/all-MiniLM-L6-v2/onnx/model_quantized.onnx"}
"""


def main(picture: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
        (lab.user.folder / "minilm.yaml").write_text(SWEEP)
        print(*lab.user("run minilm.yaml"))
        with sync_playwright() as playwright:
            page = launch(playwright).new_page(base_url=lab.url, viewport={"width": 1280, "height": 800})
            page.set_default_timeout(120_000)
            sign_in_page(page, lab.client.create_token("viewer", "read").secret)
            page.goto(f"/sweeps/{lab.client.sweeps()[0].id}")
            page.locator(".main-svg").first.wait_for()
            below = page.get_by_role("heading", name="Results", exact=True).bounding_box()
            page.screenshot(
                path=picture, full_page=True, clip={"x": 0, "y": 0, "width": 1280, "height": below["y"]}
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("dashboard.png"))
