"""A coordinator that tests can script: it goes away, cancels and damages files on demand."""

import hashlib
import json
import threading
import uuid
from collections import defaultdict
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from celery import Celery

from benchfleet_contract.artifacts import Artifact, ArtifactFile
from benchfleet_contract.attempts import (
    RUN_ATTEMPT_TASK,
    Assignment,
    Heartbeat,
    Steps,
    celery_settings,
    worker_queue,
)
from benchfleet_contract.cases import Case
from benchfleet_worker.config import WorkerConfig
from benchfleet_worker.service import Worker
from tests.support.parts import eventually

TOKEN = "worker-token"


def artifact_of(contents, entry=None):
    files = [
        ArtifactFile(name=name, sha256=hashlib.sha256(data).hexdigest(), size=len(data))
        for name, data in contents.items()
    ]
    return Artifact(source="/test", entry=entry or files[0].name, files=tuple(files))


class ScriptedCoordinator:
    def __init__(self, broker_url=None):
        self.broker_url = broker_url
        self.worker = f"w{uuid.uuid4().hex[:8]}"
        self.heartbeats, self.stops, self.downloads = [], [], []
        self.blobs, self.unstarted, self.outcomes = {}, {}, {}
        self.phases = defaultdict(list)
        self.unavailable = set()
        self.token = TOKEN
        self.upgraded = False
        self.start_replies_to_lose = 0
        self._claims = {}
        self._celery = Celery(set_as_current=False)
        self._celery.conf.update(celery_settings(broker_url) if broker_url else {})
        coordinator = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, reply = coordinator.answer(self.path, self.headers["Authorization"], body)
                self.send_response(status)
                self.end_headers()
                self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def answer(self, path, authorization, body):
        noun, subject, *verb = path.removeprefix("/api/v1/").split("/")
        steps = Steps.model_validate_json(body).steps if noun == "attempts" else []
        action = verb[0] if verb else noun
        kinds = {"start" if step.claim else "phases" if step.phases else "finish" for step in steps}
        if authorization != f"Bearer {self.token}":
            return 401, {"detail": "The token is not valid"}
        if self.unavailable & {action, *kinds}:
            return 503, {"detail": "away"}
        if self.upgraded:
            return (409, {"detail": "another protocol"}) if action == "heartbeat" else (422, {"detail": "?"})
        if action == "heartbeat":
            self.heartbeats.append(Heartbeat.model_validate_json(body))
            return 200, {"stop": self.stops, "lease_s": 0.8}
        if action == "artifacts":
            self.downloads.append(subject)
            return 200, self.blobs[subject]
        starts = [(step.attempt, step.claim) for step in steps if step.claim]
        for attempt, claim in starts:
            if attempt in self.unstarted:
                self._claims[attempt, claim] = self.unstarted.pop(attempt)
        if starts and self.start_replies_to_lose:
            self.start_replies_to_lose -= 1
            return 502, b""
        if not all(start in self._claims for start in starts):
            return 409, {"detail": "started"}
        for step in steps:
            self.phases[step.attempt] += [report.phase for report in step.phases or []]
            if step.outcome:
                self.outcomes[step.attempt] = step.outcome
        return 200, [self._claims[start].model_dump(mode="json") for start in starts]

    def artifact(self, *paths):
        contents = {path.name: path.read_bytes() for path in paths}
        self.blobs |= {hashlib.sha256(data).hexdigest(): data for data in contents.values()}
        return artifact_of(contents)

    def send(self, model, kind="cpu", from_owner=False, key=None, **settings):
        attempt = uuid.uuid4().hex
        model = model if isinstance(model, Artifact) else self.artifact(model)
        case = Case(**{"name": "test", "model": model, "backend": "cpu", "iterations": 5, **settings})
        key = key or next(device.key for device in self.heartbeats[-1].devices if device.kind == kind)
        self.unstarted[attempt] = Assignment(
            attempt=attempt, job="1.1", device_key=key, case=case, from_owner=from_owner
        )
        self.publish(attempt)
        return attempt

    def publish(self, attempt):
        if self.broker_url:
            self._celery.send_task(RUN_ATTEMPT_TASK, [attempt], queue=worker_queue(self.worker))
        else:
            self._newest_worker.take(attempt)

    def new_worker(self, home, config, token=TOKEN):
        self._newest_worker = Worker(
            name=self.worker, url=self.url, token=token, broker_url=self.broker_url, home=home, config=config
        )
        return self._newest_worker

    def outcome(self, attempt):
        return eventually(lambda: self.outcomes.get(attempt), what="an outcome")

    def run(self, model, **settings):
        return self.outcome(self.send(model, **settings))

    def wait_for_phase(self, attempt, phase):
        eventually(lambda: phase in self.phases[attempt], what=phase)

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        self._celery.close()


@contextmanager
def coordinator_with_worker(home):
    with closing(ScriptedCoordinator()) as lab:
        worker = lab.new_worker(home, WorkerConfig(kinds=["cpu"], runs_code_of="owner"))
        worker.start()
        yield lab
        worker.stop()
