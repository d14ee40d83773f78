from benchfleet_contract.attempts import Heartbeat, HeartbeatReply
from benchfleet_worker.link import heartbeats
from tests.support.bench import case, device


class Worker:
    def __init__(self, bench, name):
        self._bench, self._name, self._heartbeats = bench, name, heartbeats.BriefHeartbeats()

    def beat(self, *devices):
        """How many devices each request listed."""
        listed = []

        def post(body):
            listed.append(len(body.devices))
            secret, route = self._bench.secret(self._name, "worker"), f"/workers/{self._name}/heartbeat"
            return HeartbeatReply(
                **self._bench.call("POST", route, secret, json=body.model_dump(mode="json")).json()
            )

        self._heartbeats.send(Heartbeat(version="0", devices=devices, attempts=[]), post)
        return listed


def shown(bench, field):
    return [each[field] for each in bench.get("/devices")]


def test_only_changes_travel_and_every_reading_gets_its_turn(bench, monkeypatch):
    monkeypatch.setattr(heartbeats, "MAX_READINGS_AT_ONCE", 2)
    worker = Worker(bench, "w")
    for heat, listed, stored in [(30, [3], [30, 30, 30]), (31, [0], [31, 31, 30]), (32, [0], [32, 31, 32])]:
        assert worker.beat(*(device(name, temperature_c=heat) for name in "abc")) == listed
        assert shown(bench, "temperature_c") == stored
    assert worker.beat(device("a"), device("b", state="offline")) == [2]
    assert shown(bench, "state") == ["idle", "offline", "offline"]


def test_a_worker_gets_back_a_device_that_another_took_while_it_was_away(bench):
    first, second = Worker(bench, "first"), Worker(bench, "second")
    first.beat(device("phone"))
    bench.wait(60)
    second.beat(device("phone"))
    assert first.beat(device("phone")) == [0, 1] and shown(bench, "worker") == ["second"]
    bench.wait(60)
    assert first.beat(device("phone")) == [1] and shown(bench, "worker") == ["first"]


def test_a_large_workers_leases_are_written_seldom_and_never_end_early(bench, monkeypatch):
    monkeypatch.setattr("benchfleet.coordinator.devices.heartbeats._MANY_ATTEMPTS", 0)
    bench.beat(device("phone"))
    sweep = bench.submit(case(devices=["phone"]))
    held = [each["attempt"] for each in bench.start_all()]
    for pause_s in (14, 29, 0):
        assert bench.beat(attempts=held)["stop"] == []
        bench.wait(pause_s)
        bench.scheduler.upkeep()
    assert bench.jobs(sweep)[0]["state"] == "running"
    bench.wait(46)
    bench.scheduler.upkeep()
    assert bench.jobs(sweep)[0]["state"] == "queued"
