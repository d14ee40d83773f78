"""How long each command and client method takes against `serve`, at a million results and at a twentieth.

Both lists are the product's own, so a new one stops this script until it is timed here or left out.
Each runs once, in the order given, since edits change the lab. A token is made ten times a second meanwhile.
"""

import io
import re
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from resource import RUSAGE_CHILDREN, getrusage
from typing import NamedTuple
from unittest.mock import call

import psutil
import typer

from benchfleet import Client
from benchfleet.cli.main import app
from benchmarks._busy_lab import count_misses, lab_options
from benchmarks._writes import longest_write_s
from tests.support.lab import Lab
from tests.support.servers import Redis, running
from tests.support.shell import COMMAND

TARGET_WAIT_S, TARGET_REFUSAL_S, WORST = 1, 2, 12
LEFT_OUT = {
    "they wait for a device, which `sweep_overhead` times": [
        *("run", "ab", "bisect", "devices check"),
        *("Client.run", "Client.run_request", "Client.ab", "Client.check_device"),
    ],
    "they run until they are stopped": ["serve", "worker"],
    "they neither read nor edit a lab": ["runtimes", "alerts notify-test", "Client.test_notifications"],
    "they need a lab that is empty or just restored": ["restore", "token enable", "Client.enable_tokens"],
    "they are parts of other methods": ["Client.close", "Client.prepared"],
}
READS = """
sweeps; sweeps --all; jobs; jobs --sweep wide --all; jobs --state failed; jobs --state queued; logs wide.7
results; results --sweep wide; results --sweep deep --all --format csv; results --latest
results --name 'net*' --latest --all; results --device soc=Tensor* --param threads=2 --since 30d
results --runtime-version 0.0; results --samples; results --label commit=c7 --label branch=none
results --excluded --every-try --metric load_ms --format json; history net0
history net0 --device phone7 --all; history 'net*' --metric load_ms; history op1 --samples --format json
compare {last_night} {tonight}; compare commit=c7 commit=c300
compare commit=c7 commit=c300 --name net0 --fail-above 5%; compare threads=1 threads=2 --sweep wide
compare device=phone7 device=phone8; compare wide --by name; compare {tonight} --by threads,device
compare deep --by threads; compare name=net0,threads=1 --by commit --since 7d
pick wide --budget median_ms<=20; pick deep; report {tonight} -o night.html; report wide -o wide.html
report deep -o deep.html; wait {tonight}; wait wide; metrics; imports; imports --all; edits; edits --all
export --name net0 --since 7d -o week.jsonl; export --sweep wide -o wide.jsonl
export --sweep deep -o deep.csv; incidents; incidents --all; incidents --name net0; incidents show i20; alerts
alerts --all; alerts --device phone7; alerts threshold; series; series --all; series --name net0
series --since 7d; series --label branch=main; devices; devices --all --format json; devices health phone7
devices usage; devices usage phone7 --days 365; schedule list; schedule firings nightly0 --all; token list
doctor
"""
EDITS = """
cancel {unfinished}; devices replace phone10 phone11; devices drain phone20; retry {unfinished}
submit m.onnx --device phone* --dry-run; submit m.onnx --device phone*
schedule add s.yaml --cron '0 3 1 1 *' --snapshot; schedule update s --cron '0 4 1 1 *'; schedule pause s
schedule resume s; schedule run s; schedule remove s; token create reader --role read; token revoke reader
incidents ack i20; incidents dismiss i20; incidents reopen i20; alerts ack a200; alerts dismiss a200
alerts reopen a200; alerts confirm; alerts threshold * 9%; alerts threshold * --remove
devices rename phone9 nine; devices label nine shelf=top; devices drain nine; devices resume nine
devices reserve nine; devices release nine; devices retire nine; import night.csv; exclude r100500
include r100500; exclude --sweep {tonight}; include --sweep {tonight}; exclude --import import3
include --import import3; series rename net0 renamed --device phone7; series rename wide0 wide1
series move --name op* --to operators; series move --project nightly0 --to moved; delete r100501 --yes
delete --sweep {last_night} --yes; delete --import import4 --yes; delete --sweep deep --yes
"""
AT_HOME = "gc --dry-run; gc; backup lab.tar"
"""These run on the coordinator's own home."""
REFUSED = {
    "yes | benchfleet import -": "no CSV header",
    "benchfleet submit huge.onnx --device phone1": "BENCHFLEET_MAX_UPLOAD_GB",
    "benchfleet import invalid.json": "found no results",
}
"""Each with a part of the cause that it must name."""


def calls(known):
    tonight, last_night, unfinished, paired = map(
        known.get, ("tonight", "last_night", "unfinished", "paired")
    )
    sweep = {"benchmarks": [{"model": known["model"]}], "devices": ["phone*"]}
    reads = [
        *(call.sweeps(), call.sweep("wide"), call.jobs(sweep="deep"), call.log("wide.7"), call.wait("wide")),
        *(call.progress("deep"), call.results(sweep="wide"), call.results(limit=100), call.metrics()),
        *(call.history(name="net0", device="phone7"), call.compare(last_night, tonight)),
        *(call.rank("wide", "threads"), call.breaches("wide"), call.pick("wide", across="threads")),
        *(call.ab_verdict(f"{paired}.1"), call.ab_verdicts(paired), call.series(), call.edits()),
        *(call.imports(), call.export(io.StringIO(), sweep=tonight), call.exported_results(sweep="deep")),
        *(call.alerts(), call.incidents(), call.incident("i20"), call.alert_thresholds()),
        *(call.devices(), call.devices(usage_days=30), call.device_usage(), call.health_checks(limit=1000)),
        *(call.schedules(), call.schedule("nightly0"), call.firings("nightly0"), call.model_folders()),
        call.tokens(),
        # Before corrections to the history have these grouped afresh.
        *(call.set_incident_state("i2", "dismissed"), call.set_alert_state("a10", "dismissed")),
    ]
    edits = [
        *(call.upload(sweep), call.plan(sweep), call.submit(sweep)),
        *(call.cancel(unfinished), call.retry(unfinished)),
        *(call.add_schedule(sweep, "0 3 1 1 *", name="t", snapshot=True), call.pause_schedule("t")),
        *(call.update_schedule("t", cron="0 4 1 1 *"), call.resume_schedule("t"), call.run_schedule("t")),
        *(call.remove_schedule("t"), call.create_token("other", "read"), call.revoke_token("other")),
        *(call.confirm_alerts(), call.set_alert_threshold("net*", 7)),
        *(call.rename_device("phone19", "x"), call.label_device("x", {"a": "b"}), call.drain_device("x")),
        *(call.resume_device("x"), call.reserve_device("x"), call.release_device("x")),
        *(call.retire_device("x"), call.replace_device("phone20", "phone21")),
        *(call.import_file(io.BytesIO(b"name,mean_ms\nnew,1\n")), call.finish_importing()),
        *(call.exclude(sweeps=["wide"]), call.include(sweeps=["wide"])),
        *(call.rename_series("wide2", "other"), call.move_series("elsewhere", name="wide3")),
        call.delete(sweeps=["n0"]),
    ]
    return reads, edits


def lines(text):
    return re.split(r"; |\n", text.strip())


def commands_of(group, words=()):
    for name, command in getattr(group, "commands", {}).items():
        if getattr(command, "invoke_without_command", True):
            yield " ".join((*words, name))
        yield from commands_of(command, (*words, name))


def require_complete():
    commands = set(commands_of(typer.main.get_command(app)))
    methods = {f"Client.{name}" for name in dir(Client) if not name.startswith("_")}
    timed = {f"Client.{each[0]}" for some in calls({"model": ""}) for each in some}
    for words in (line.split() for text in (READS, EDITS, AT_HOME) for line in lines(text)):
        timed.add(pair if (pair := " ".join(words[:2])) in commands else words[0])
    left_out = {name for names in LEFT_OUT.values() for name in names}
    if odd := (commands | methods) ^ (timed | left_out):
        sys.exit(f"Time these, or give the reason to leave them out: {', '.join(sorted(odd))}")


class Cost(NamedTuple):
    seconds: float
    cpu_s: float
    """Of the command or the client, and of the coordinator. Not PostgreSQL's."""
    wait_s: float


def cost(lab, work):
    def cpu_s():
        children, served = getrusage(RUSAGE_CHILDREN), psutil.Process(lab.coordinator.pid).cpu_times()
        return time.thread_time() + children.ru_utime + children.ru_stime + served.user + served.system

    def timed():
        began, spent = time.perf_counter(), cpu_s()
        if isinstance(rows := work(), Iterator):
            deque(rows, 0)
        return time.perf_counter() - began, cpu_s() - spent

    with ThreadPoolExecutor(1) as pool:
        taken = pool.submit(timed)
        wait_s = longest_write_s(lab.client, taken.done)
    return Cost(*taken.result(), wait_s)


def command(shell, line):
    with shell.start(line) as process:
        _, said = process.communicate()
    # A gate may stop, and `doctor` may find this machine wanting.
    assert process.returncode in (0, 3, 4) or line == "doctor", (line, said)


def refusal(shell, line):
    environment = shell.environment | {"PATH": f"{COMMAND.parent}:/usr/bin:/bin"}
    done = subprocess.run(
        ["sh", "-c", line], cwd=shell.folder, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode in (1, 2) and REFUSED[line] in done.stderr and "Traceback" not in done.stderr, done


def write_inputs(folder):
    (folder / "m.onnx").write_bytes(b"a model")
    (folder / "s.yaml").write_text("benchmarks: [{model: m.onnx}]\ndevices: ['phone*']\n")
    (folder / "night.csv").write_text("name,mean_ms\n" + "".join(f"new{n},{n + 1}\n" for n in range(150)))
    (folder / "invalid.json").write_text("[" + '{"name": [1, 2]},' * 900_000 + "{}]")
    with (folder / "huge.onnx").open("wb") as sparse:
        sparse.truncate(33 * 2**30)


def open_lab(stack, url, home, size):
    """Its requests, in order, by what they are called."""
    broker = stack.enter_context(running(Redis))
    settings = {"DATABASE_URL": url, "HOME": home, "BROKER_URL": broker.url}
    settings |= {"LEASE_S": 86_400, "HEALTH_INTERVAL_HOURS": 0}  # No worker is there to answer.
    variables = {f"BENCHFLEET_{name}": str(value) for name, value in settings.items()}
    lab = stack.enter_context(Lab(home.with_name(f"{home.name}-shells"), **variables))
    write_inputs(lab.user.folder)
    known = size.nights | {
        "unfinished": next(each.id for each in lab.client.sweeps.stream() if each.name == "unfinished"),
        "paired": lab.client.alerts(name="m")[0].confirmation.sweep,
        "model": str(lab.user.folder / "m.onnx"),
    }

    def typed(shell, text):
        return [(line, partial(command, shell, line.format_map(known))) for line in lines(text)]

    def called(made):
        return [
            (f"Client{repr(each)[4:]}", partial(getattr(lab.client, each[0]), *each.args, **each.kwargs))
            for each in made
        ]

    reads, edits = calls(known)
    requests = [
        *(*typed(lab.user, f"--version{READS}"), *called(reads)),
        *((line, partial(refusal, lab.user, line)) for line in REFUSED),
        *(*typed(lab.user, EDITS), *called(edits), *typed(lab.host, AT_HOME)),
    ]
    return [(title, partial(cost, lab, work)) for title, work in requests]


def misses(engine, copies, options):
    def show(title, small, large):
        is_missed = large.wait_s > TARGET_WAIT_S or (title in REFUSED and large.seconds > TARGET_REFUSAL_S)
        print(
            f"{engine:11}{title[:60]:60}{small.seconds:6.2f} s {large.seconds:6.2f} s "
            f"{large.seconds / small.seconds:5.1f}x  CPU {small.cpu_s:5.2f} s {large.cpu_s:6.2f} s  "
            f"a write waited {large.wait_s:.2f} s{'  MISSES' * is_missed}",
            flush=True,
        )
        return is_missed

    rows, missed = [], 0
    with ExitStack() as stack:
        labs = [open_lab(stack, *copy) for copy in copies.values()]
        for (_, small), (title, large) in zip(*labs, strict=True):
            if re.search(options.only, title):
                rows.append((title, small(), large()))
                missed += show(*rows[-1])
    orders = {"time": lambda row: row[2].seconds, "growth": lambda row: row[2].seconds / row[1].seconds}
    for name, order in orders.items():
        print(f"The worst by {name}:")
        for row in sorted(rows, key=order, reverse=True)[:WORST]:
            show(*row)
    return missed


def main():
    options = lab_options(__doc__).parse_args()
    require_complete()
    return count_misses(misses, options) > 0


if __name__ == "__main__":
    sys.exit(main())
