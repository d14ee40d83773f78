"""One lab as a team has it: PostgreSQL, Redis, TLS, a worker with a stand-in phone, and receivers.

The phone, the file server, the hub and the receivers are stand-ins on loopback.
"""

import hashlib
import re
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler

import pytest
from playwright.sync_api import expect

from tests.rig.heat import show_temperature
from tests.rig.phones import PhoneRig
from tests.support import models
from tests.support.dashboard import fits_the_screen, sign_in_page
from tests.support.lab import Lab
from tests.support.parts import eventually
from tests.support.servers import Redis, http_server, private_authority, running
from tests.support.webhook import mail_server, webhook

ON_HUB = "hf://team/zoo/onnx/hubbed.onnx"
QUICK = "iterations: 3, warmup: 0, max_repeats: 0, cooldown: 0"


class Files(BaseHTTPRequestHandler):
    """A file server and a hub in one."""

    def do_GET(self):
        body = self.server.files.get(self.path, b"")
        self.send_response(200 if body else 404)
        self.send_header("X-Repo-Commit", hashlib.sha1(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def lab(tmp_path_factory, postgres, browser):
    folder = tmp_path_factory.mktemp("whole")
    pki = private_authority(folder)
    with ExitStack() as parts:
        start = parts.enter_context
        start(pytest.MonkeyPatch.context()).setenv("SSL_CERT_FILE", str(pki / "ca.pem"))
        files, chat, mail = start(http_server(Files, pki)), start(webhook()), start(mail_server())
        model = models.tiny(folder / "m.onnx").read_bytes()
        files.files = {"/builds/served.onnx": model, "/team/zoo/resolve/main/onnx/hubbed.onnx": model}
        rig = start(PhoneRig(folder / "rig"))
        phone = rig.plug(model="Pixel 8", serial="A1")
        show_temperature(phone, 33.5)
        (phone.answers / "battery").write_text("  USB powered: true\n  level: 87\n  scale: 100\n")
        (phone.answers / "power").write_text("  mWakefulness=Awake\n")
        settings = {
            "BENCHFLEET_DATABASE_URL": postgres.new_database(),
            "BENCHFLEET_BROKER_URL": start(running(Redis)).url,
            "BENCHFLEET_HEALTH_INTERVAL_HOURS": "0",
            # Mattermost's incoming webhook is Slack's, at an address of one's own.
            "BENCHFLEET_NOTIFY_URLS": f"mmost://127.0.0.1:{chat.server_port}/token {mail.url}",
            "HF_ENDPOINT": files.url,
            "HF_HUB_OFFLINE": "0",
        }
        lab = start(Lab(folder, pki=pki, **settings))
        lab.worker("rack", **rig.env)
        (lab.phone,) = eventually(lambda: lab.client.devices("kind=android"), what="the phone")
        context = start(browser.new_context(base_url=lab.url, ignore_https_errors=True))
        lab.page = sign_in_page(context.new_page(), lab.client.create_token("ann", "admin").secret)
        lab.files, lab.chat, lab.mail, lab.on_web = files, chat, mail, f"{files.url}/builds/served.onnx"
        yield lab


def submit(lab, address, devices):
    lab.page.goto("/submit")
    for label, text in {"model's address": address, "Devices": devices, "Iterations": "3"}.items():
        lab.page.get_by_label(label).fill(text)
    lab.page.get_by_role("button", name="Submit").press("Enter")


@pytest.fixture(scope="module")
def night(lab):
    path = lab.user.folder / "nightly.yaml"
    path.write_text(f"{{devices: kind=android, benchmarks: [{lab.on_web}, {ON_HUB}], {QUICK}}}")
    lab.user(f"schedule add {path} --cron '0 0 1 1 *'")
    lab.page.goto("/schedules")
    lab.page.get_by_role("button", name="Run now").press("Enter")
    expect(lab.page.locator("#sweep .badge.succeeded").first).to_contain_text("2")
    return lab.page.url.rpartition("/")[2]


def test_a_schedule_fetches_from_the_web_and_the_hub(lab, night):
    assert {each.model_source for each in lab.client.results(sweep=night)} == {lab.on_web, ON_HUB}


def test_the_form_fetches_from_the_web_and_the_hub(lab):
    for address in (lab.on_web, ON_HUB):
        submit(lab, address.replace(".onnx", "2.onnx"), "kind=cpu")
        expect(lab.page.locator("[name=address][aria-invalid]")).to_be_visible()
        expect(lab.page.locator("#problem")).to_contain_text("404")
        submit(lab, address, "kind=cpu")
        expect(lab.page.locator("#sweep .badge.succeeded").first).to_contain_text("1")
        assert lab.client.results(sweep=lab.page.url.rpartition("/")[2])[0].model_source == address


def test_the_pages_show_a_phones_conditions(lab, night):
    page, result = lab.page, lab.client.results(sweep=night)[0]
    assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
    page.goto("/devices")
    expect(page.locator("#fleet tr", has_text=lab.phone.name).first).to_contain_text(
        re.compile(r"33\.5 °C\s*87%")
    )
    page.goto(f"/results/{result.id}")
    for reading, value in {
        "Temperature °C": "33.5",
        "Battery %": "87",
        "Charging": "yes",
        "Screen on": "yes",
    }.items():
        expect(page.locator("tr", has_text=reading).locator("td")).to_contain_text([value, value])

    errors = []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.set_viewport_size({"width": 390, "height": 800})
    addresses = page.locator("header nav a").evaluate_all("links => links.map(link => link.href)")
    for address in [*addresses, "/incidents", f"/jobs/{result.job}", f"/compare?base={night}&head={night}"]:
        assert page.goto(address).ok and fits_the_screen(page), address
    assert errors == []


def test_chat_and_mail_get_the_nights_summary_with_a_link_that_opens(lab, night):
    (chat,), (mail,) = (
        eventually(lambda each=each: each.received, what="a summary") for each in (lab.chat, lab.mail)
    )
    assert "nightly: 2 succeeded" in mail["Subject"]
    for text in (chat["text"], mail.get_body().get_content()):
        assert text.split()[-1] == f"{lab.url}/sweeps/{night}"
    assert lab.page.goto(chat["text"].split()[-1]).ok
