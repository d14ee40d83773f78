import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from apprise.plugins.discord import NotifyDiscord
from apprise.plugins.slack import NotifySlack

from benchfleet.coordinator.alerts.announcing import IMPORT_QUIET, LONGEST_HOLD, watch_results
from benchfleet.coordinator.alerts.sending import MOST_TRIES, Notifier
from benchfleet.store import notices
from benchfleet_contract.errors import InputError
from tests.support.bench import case, device
from tests.support.nights import QUIET, SLOW, store_nights
from tests.support.parts import eventually
from tests.support.webhook import mail_server, webhook

HOUR_S = 3600
ONE_ENGINE = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture
def hook():
    with webhook() as server:
        yield server


def chores(bench, *hooks, after_s=0):
    """With a new notifier each time, as after a restart. Returns what the first hook has had."""
    bench.wait(after_s)
    watch_results(bench.coordinator)
    Notifier(", ".join(hook.url for hook in hooks)).send_notices(bench.coordinator)
    return hooks[0].received if hooks else None


def queue(bench, body="text"):
    with bench.coordinator.database.write() as tx:
        notices.add(tx, key="key", title="title", body=body, now=bench.time)


def test_a_sweep_that_takes_hours_makes_one_notification_and_stragglers_none(bench, hook):
    bench.beat(device("pixel"))
    cases = [case(name, devices=["pixel"]) for name in ("a", "b", "noisy")]
    for value in QUIET:
        bench.submit(*cases)
        bench.run_all(samples_ms=[value])
    bench.submit(*cases)
    for value in (30, 30, 15):
        (job,) = bench.start_all()
        assert chores(bench, hook) == []
        bench.succeed(job, [value], runtime_version="2")
        chores(bench, hook, after_s=HOUR_S)
        bench.beat()
    (message,) = hook.received
    assert "2 new alerts (2 slower)" in message["title"]
    assert message["message"].count("runtime 1 -> 2") == 1

    bench.submit(cases[2])
    bench.run_all(samples_ms=[15], runtime_version="2")
    assert len(bench.get("/alerts", device="pixel")) == 3
    assert chores(bench, hook) == [message]


def test_a_sweep_that_never_ends_does_not_hold_an_alert_for_ever(bench, hook):
    bench.beat(device("pixel"))
    store_nights(bench, QUIET + SLOW, sweep=bench.submit(case(devices=["pixel"])))
    assert chores(bench, hook) == chores(bench, hook, after_s=HOUR_S) == []
    assert len(chores(bench, hook, after_s=LONGEST_HOLD.total_seconds())) == 1


def test_a_long_import_of_old_history_makes_one_short_notification(bench, hook):
    for number in range(12):
        store_nights(bench, QUIET + SLOW, f"net{number}", first=number * 20)
        assert chores(bench, hook, after_s=20) == []
    (message,) = chores(bench, hook, after_s=IMPORT_QUIET.total_seconds())
    assert "12 new alerts" in message["title"]
    assert "And 7 earlier incidents" in message["message"]
    assert chores(bench, hook, after_s=HOUR_S) == [message]


def test_a_failing_address_is_tried_again_without_repeating_to_the_others(bench, hook):
    with webhook() as flaky:
        flaky.working = False
        queue(bench)
        chores(bench, hook, flaky)
        flaky.working = True
        assert chores(bench, flaky, hook) == []
        queue(bench)
        for _ in range(2):
            chores(bench, hook, flaky, after_s=HOUR_S)
        assert len(hook.received) == len(flaky.received) == 1


def test_a_dead_address_is_given_up(bench, hook):
    hook.working = False
    queue(bench)
    for _ in range(MOST_TRIES):
        chores(bench, hook, after_s=HOUR_S)
    hook.working = True
    assert chores(bench, hook, after_s=HOUR_S) == []


def test_setting_an_address_brings_no_backlog(bench, hook):
    queue(bench)
    chores(bench)
    assert chores(bench, hook) == []


def test_text_stays_text_and_pages_nobody(bench, hook):
    queue(bench, r"<b>{x}</b> C:\new ann@host @everyone <!channel>")
    (message,) = chores(bench, hook)
    assert message["message"] == "<b>{x}</b> C:\\new ann@host @\u200beveryone <\u200b!channel>"


def test_a_bad_address_is_named_by_its_place_and_not_its_secret(hook):
    with pytest.raises(InputError, match="address 2") as refusal:
        Notifier(f"{hook.url} nonsense://hunter2")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(("options", "parts"), [("", 3), ("?overflow=truncate", 1)])
def test_a_long_text_arrives_whole_where_messages_are_short(bench, hook, monkeypatch, options, parts):
    monkeypatch.setattr(NotifyDiscord, "notify_url", f"http://127.0.0.1:{hook.server_port}")
    lines = [f"- job.{number} net_{number} on pixel: {'no such operator ' * 12}ends" for number in range(20)]
    queue(bench, "\n".join(lines))
    Notifier(f"discord://1234567890/secret{options}").send_notices(bench.coordinator)
    assert len(hook.received) == parts
    arrived = [line for message in hook.received for line in message["content"].splitlines()[1:]]
    assert (arrived == lines) == (not options)


@ONE_ENGINE
@pytest.mark.parametrize(("receiver", "impatient"), [(webhook, "?rto=0.2"), (mail_server, "&cto=0.5")])
def test_a_receiver_that_answers_too_late_gets_no_repeat(bench, receiver, impatient):
    with receiver() as slow:
        slow.url += impatient
        slow.working = False
        queue(bench)
        assert chores(bench, slow) == []
        slow.working = True
        slow.may_answer.clear()
        for _ in range(3):
            chores(bench, slow, after_s=HOUR_S)
        assert len(eventually(lambda: slow.received)) == 1


@ONE_ENGINE
def test_a_timeout_before_anything_was_sent_is_tried_again(bench):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        queue(bench)
        for url in (
            f"jsons://127.0.0.1:{port}?cto=0.1&rto=0.1",
            f"mailto://127.0.0.1:{port}?from=a@example.com&cto=0.1",
        ):
            Notifier(url).send_notices(bench.coordinator)
            bench.wait(HOUR_S)
            with bench.coordinator.database.read() as tx:
                assert [each.delivered_to for each in notices.due(tx, bench.time)] == [[]]


@ONE_ENGINE
@pytest.mark.parametrize("first_try_works", [True, False])
def test_a_second_coordinator_neither_repeats_nor_loses_what_the_first_is_sending(
    bench, hook, first_try_works
):
    def marks():
        with bench.coordinator.database.read() as tx:
            return notices.delivered_to(tx, 1)

    queue(bench)
    hook.working = first_try_works
    hook.may_answer.clear()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(Notifier(hook.url).send_notices, bench.coordinator)
        eventually(marks)
        Notifier(hook.url).send_notices(bench.coordinator)
        hook.may_answer.set()
        first.result()
    hook.working = True
    assert len(chores(bench, hook, after_s=HOUR_S)) == 1


@ONE_ENGINE
@pytest.mark.parametrize("receiver", [webhook, mail_server])
def test_a_sender_that_hangs_while_connecting_neither_loses_nor_repeats(bench, monkeypatch, receiver):
    connect, hanging, may_go_on = socket.socket.connect, threading.Event(), threading.Event()

    def hang_once(*arguments):
        if not hanging.is_set():
            hanging.set()
            may_go_on.wait(30)
        return connect(*arguments)

    queue(bench)
    with receiver() as there, ThreadPoolExecutor() as pool:
        monkeypatch.setattr(socket.socket, "connect", hang_once)
        first = pool.submit(Notifier(there.url).send_notices, bench.coordinator)
        hanging.wait(30)
        sent_meanwhile = len(chores(bench, there))
        may_go_on.set()
        first.result()
        assert sent_meanwhile == len(chores(bench, there, after_s=HOUR_S)) == 1


@ONE_ENGINE
def test_a_recipient_that_is_refused_brings_the_others_no_repeat(bench):
    with mail_server() as mail:
        mail.url += ",gone@example.com,bob@example.com"
        queue(bench)
        for _ in range(3):
            chores(bench, mail, after_s=HOUR_S)
        assert sorted(each["To"] for each in mail.received) == ["ann@example.com", "bob@example.com"]


@ONE_ENGINE
def test_slack_gets_text_as_text_and_a_link(bench, hook, monkeypatch):
    monkeypatch.setattr(NotifySlack, "webhook_url", f"http://127.0.0.1:{hook.server_port}")
    bench.coordinator.public_url = "https://lab.example"
    with bench.coordinator.database.write() as tx:
        notices.add(
            tx, key="k", title="t", body="1 -> 2 <https://a.invalid|R&D>", now=bench.time, page="/devices"
        )
    Notifier("slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ/#perf").send_notices(bench.coordinator)
    (message,) = hook.received
    assert message["channel"] == "#perf"
    assert (
        message["attachments"][0]["text"]
        == "1 -&gt; 2 &lt;https://a.invalid|R&amp;D&gt;\n\nhttps://lab.example/devices"
    )
