"""A loopback proxy before a coordinator. It records what passes, and holds, drops or repeats it."""

import http.client
import json
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_LATE_COPY_S = 2
_RECORDED = {"sweeps", "cancel", "start", "finish"}


@dataclass
class Exchange:
    party: str
    action: str
    """The last word of the route, `download`, or a step: `start`, `phases` or `finish`."""
    subject: str
    """The attempt, sweep or worker that it is about."""
    request: dict
    began: float
    status: int | None = None
    """The coordinator's, whether or not the reply was passed on. None if it gave none."""
    reply: dict = field(default_factory=dict)
    ended: float | None = None

    @property
    def acknowledged(self):
        return self.status is not None and self.status < 300


@dataclass
class Trap:
    """Holds the first exchange that matches until it is released, then deals with it as `fate` says."""

    matches: Callable[[Exchange], bool]
    moment: str = "request"
    fate: str = "pass"
    holds: bool = True
    caught: Exchange | None = None
    released: threading.Event = field(default_factory=threading.Event)

    def release(self):
        self.released.set()


class Traffic:
    """What the proxies of all parties share."""

    def __init__(self):
        self.exchanges, self.assignments = [], {}
        self.cut_off, self.batches = set(), Counter()
        """The parties that get no answer, and how many requests carried each number of steps."""
        self._traps, self._lock = [], threading.Lock()

    def trap(self, matches, moment="request"):
        with self._lock:
            self._traps.append(trap := Trap(matches, moment))
        return trap

    def lose_reply(self, matches):
        with self._lock:
            self._traps.append(Trap(matches, fate="drop reply", holds=False))

    def fate_of(self, exchanges, moment):
        with self._lock:
            self._traps = [trap for trap in self._traps if not (trap.caught or trap.released.is_set())]
            armed = [trap for trap in self._traps if trap.moment == moment]
            trap, caught = next(((t, e) for t in armed for e in exchanges if t.matches(e)), (None, None))
            if trap is None:
                return "pass"
            trap.caught = caught
        if trap.holds:
            trap.released.wait()
        return trap.fate

    def record(self, exchange):
        if exchange.action in _RECORDED or exchange.status == 500:
            self.exchanges.append(exchange)
        if exchange.acknowledged and exchange.action == "start":
            self.assignments[exchange.subject] = exchange


class HttpProxy(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, party, upstream_port, traffic):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.party, self.upstream_port, self.traffic = party, upstream_port, traffic
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def forward(self, exchanges, method, path, headers, body):
        """The reply's type and body, or None."""
        answer = None
        with (
            closing(http.client.HTTPConnection("127.0.0.1", self.upstream_port)) as upstream,
            suppress(OSError, http.client.HTTPException),
        ):
            upstream.request(method, path, body, headers)
            response = upstream.getresponse()
            answer = response.getheader("Content-Type", ""), response.read()
            reply = _json(*answer)
            for each in exchanges:
                each.status, each.reply = response.status, _reply_to(each, reply)
        for each in exchanges:
            each.ended = time.time()
            self.traffic.record(each)
        return answer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass

    def do_POST(self):
        size = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(size)
        self.close_connection = not (len(body) == size and self._relay(body))

    do_GET = do_HEAD = do_PUT = do_POST

    def _relay(self, body):
        proxy, traffic = self.server, self.server.traffic
        *_, subject, action = self.path.partition("?")[0].split("/")
        fields = _json(self.headers.get("Content-Type", ""), body)
        action = "download" if self.command == "GET" else action
        said = map(_step, fields["steps"]) if action == "steps" else [(action, subject, fields)]
        exchanges = [Exchange(proxy.party, *each, time.time()) for each in said]
        traffic.batches[len(exchanges)] += action == "steps"
        request = self.command, self.path, dict(self.headers), body
        fate = traffic.fate_of(exchanges, "request")
        if fate == "drop request" or proxy.party in traffic.cut_off:
            return False
        if fate == "repeat":
            proxy.forward(list(map(replace, exchanges)), *request)
            late = threading.Timer(_LATE_COPY_S, proxy.forward, [list(map(replace, exchanges)), *request])
            late.daemon = True
            late.start()
        answer = proxy.forward(exchanges, *request)
        if answer is None or "drop reply" in (fate, traffic.fate_of(exchanges, "reply")):
            return False
        self.send_response(exchanges[0].status)
        self.send_header("Content-Type", answer[0])
        self.send_header("Content-Length", str(len(answer[1])))
        self.end_headers()
        self.wfile.write(answer[1])
        return True


def _step(step):
    action = "finish" if step.get("outcome") else "phases" if step.get("phases") else "start"
    return action, step["attempt"], step.get("outcome") or step


def _reply_to(exchange, reply):
    if isinstance(reply, dict):
        return reply
    assignments = reply if exchange.action == "start" else []
    return next((each for each in assignments if each["attempt"] == exchange.subject), {})


def _json(content_type, body):
    return json.loads(body) if body and "json" in content_type else {}
