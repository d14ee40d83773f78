"""How long each page takes at a million results and 100,000 jobs, and in a lab of a twentieth.

The pages are the application's own routes, so a new one stops this script until it has an address here.
Each listing is also asked for its last page. A time is the median of some rounds, from request to last byte.
"""

import gc
import html
import re
import sys
import time
import uuid
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from statistics import median

from fastapi.routing import iter_route_contexts

from benchfleet.web.pages import ROUTERS
from benchmarks._busy_lab import count_misses, lab_options
from benchmarks._rounds import take_turns
from tests.support.bench import Bench
from tests.support.dashboard import sign_in, visitor

TARGET_MS = 300

VIEWS = {
    "/devices": ["device=Phone+1", "device=soc%3Dtensor", "sort=failed"],
    "/devices/{name}": ["days=365"],
    "/jobs": ["state=failed", "state=queued", "name=NET0", "name=unknown", "device=phone7", "sweep=wide"],
    "/series": ["name=ET0", "device=model%3DPixel*", "project=nightly0&param=threads%3D2"],
    "/history": [
        "name=net0&project=nightly0&device=phone7&param=threads%3D1&label=branch%3Dmain",
        *("name=NET", "device=phone7", "label=commit%3Dc7", "metric=load_ms", "name=unknown"),
    ],
    "/compare": ["base={last_night}&head={tonight}", "base=commit%3Dc7&head=commit%3Dc300&name=net0"],
    "/alerts": ["state=open", "name=NET0&device=phone7"],
    "/incidents": ["state=open", "name=net0"],
    "/suggestions": [f"field={field}&typed=1" for field in ("name", "device", "param", "label")],
}
"""Each route's usual filters."""
IDS = {
    "/sweeps/{sweep_id}": ["{tonight}", "wide", "deep", "{unfinished}"],
    "/sweeps/{sweep_id}/ab": ["{paired_sweep}"],
    "/jobs/{job_id}/ab": ["{paired_job}"],
    "/jobs/{job_id}": ["wide.7", "{unfinished}.100"],
    "/results/{result_id}": ["{result}"],
    "/devices/{name}": ["phone7"],
    "/alerts/{alert_id}": ["a200"],
    "/incidents/{incident_id}": ["i20"],
}
LISTINGS = {
    "/sweeps": "SELECT id FROM sweeps ORDER BY id",
    "/jobs": "SELECT id FROM jobs ORDER BY id",
    "/series": "SELECT id FROM series ORDER BY name DESC, id DESC",
    "/alerts": "SELECT id FROM alerts ORDER BY changed_at, id",
    "/incidents": "SELECT id FROM incidents ORDER BY changed_at, id",
    "/imports": "SELECT id FROM imports ORDER BY imported_at, id",
    "/edits": "SELECT id FROM edits ORDER BY id",
    "/devices": "SELECT count(*) - 100 FROM devices",
}
"""The cursors of each listing, from its end."""


def templates():
    for route in iter_route_contexts([route for router in ROUTERS for route in router.routes]):
        if "GET" in route.methods:
            path = route.path
            filled = [re.sub(r"\{\w+\}", each, path) for each in IDS[path]] if "{" in path else [path]
            yield from filled if path != "/suggestions" else ()
            yield from (f"{filled[0]}?{query}" for query in VIEWS.get(path, ()))
            if path in LISTINGS or path == "/history":
                yield f"{path}?cursor={{last_of_{path[1:]}}}"


def ids(bench, size):
    with bench.coordinator.database.read() as tx:

        def column(query):
            return tx.exec_driver_sql(query).scalars().all()

        found = {
            f"last_of_{path[1:]}": max(column(f"{query} LIMIT 101")[-1], 0)
            for path, query in LISTINGS.items()
        }
        (found["last_of_history"],) = column(
            f"SELECT id FROM results WHERE sweep = '{size.nights['tonight']}' AND job_number = 7"
        )
        (paired,) = column(
            "SELECT uid FROM sweeps s, jobs j, paired_verdicts WHERE job_id = j.id AND sweep_id = s.id"
        )
        return found | {
            **size.nights,
            "unfinished": column("SELECT uid FROM sweeps WHERE name = 'unfinished'")[0],
            "result": column("SELECT uid FROM results WHERE sweep = 'wide' AND job_number = 7")[0],
            "paired_sweep": paired,
            "paired_job": f"{paired}.1",
        }


def open_lab(stack, url, home, size):
    """A function that times a page."""
    bench = stack.enter_context(Bench(url, home))
    bench.time = datetime.fromisoformat(bench.get("/sweeps", limit=1)[0]["created_at"])
    gc.freeze()  # As `serve` does.
    gc.set_threshold(5000)
    web, known = sign_in(visitor(bench), bench.secret(uuid.uuid4().hex, "admin")), ids(bench, size)

    def milliseconds(template):
        started = time.perf_counter()
        reply = web.get(template.format_map(known), follow_redirects=False)
        assert reply.status_code < 400, (template, html.unescape(reply.text[-900:]))
        return (time.perf_counter() - started) * 1000

    return milliseconds


def misses(engine, copies, options):
    with ExitStack() as stack:
        labs = {name: open_lab(stack, *copy) for name, copy in copies.items()}
        missed = 0
        for template in filter(re.compile(options.only).search, templates()):
            times = take_turns({name: partial(lab, template) for name, lab in labs.items()}, options.rounds)
            small, large = median(times["small"]), median(times["large"])
            missed += large > TARGET_MS
            figures = (
                f"{small:6.0f} ms {large:6.0f} ms {large / small:5.1f}x{'  MISSES' * (large > TARGET_MS)}"
            )
            print(f"{engine:11}{template[:58]:58}{figures}", flush=True)
    return missed


def main():
    parser = lab_options(__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    return count_misses(misses, options) > 0


if __name__ == "__main__":
    sys.exit(main())
