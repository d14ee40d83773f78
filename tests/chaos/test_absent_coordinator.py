import time

from tests.support import models
from tests.support.lab import Lab
from tests.support.parts import eventually

LEASE_S = 6


def test_a_spooled_run_is_taken_and_a_dead_worker_gets_one_more_lease(tmp_path, postgres, redis_server):
    settings = {"BENCHFLEET_DATABASE_URL": postgres.new_database(), "BENCHFLEET_BROKER_URL": redis_server.url}
    config, model = tmp_path / "worker.yaml", models.tiny(tmp_path / "m.onnx")
    config.write_text("devices: {cpu: {claims: {host: none}}}")
    (tmp_path / "sweep.yaml").write_text(
        f"model: {model}\niterations: 3\nbenchmarks:\n"
        "- {name: lost, devices: worker=dead, cooldown: 600}\n"
        "- {name: kept, devices: worker=alive, cooldown: 3}\n"
    )
    spool = tmp_path / "alive/home/spool"
    with Lab(tmp_path, BENCHFLEET_LEASE_S=str(LEASE_S), **settings) as lab:
        # In this order, or the second could pass for the first under a new name.
        _, dead = [lab.worker(name, f"--config {config}") for name in ("alive", "dead")]
        lab.client.drain_device("alive-cpu")
        sweep = lab.client.submit(tmp_path / "sweep.yaml").id

        def jobs():
            return {job.name: job for job in lab.client.jobs(sweep=sweep)}

        eventually(lambda: jobs()["lost"].phase == "cooling")
        lab.client.resume_device("alive-cpu")
        eventually(lambda: jobs()["kept"].phase == "cooling")
        lab.coordinator.kill()
        dead.kill()
        left = time.time()
        eventually(lambda: list(spool.glob("*/*.json")), what="the outcome to be spooled")
        spooled = time.time()
        time.sleep(max(0, left + LEASE_S - spooled))  # Both leases run out.

        returned = time.time()
        lab.serve()
        eventually(lambda: (jobs()["kept"].state, jobs()["lost"].state) == ("succeeded", "queued"))
        eventually(lambda: not list(spool.glob("*/*.json")), what="the spool to empty")
        [result] = lab.client.results(sweep=sweep)
        events = next(lab.client.progress(sweep)).events
        kept = jobs()["kept"]

    assert kept.attempts == 1
    # The age is as of the posting, which may then have waited for the coordinator to finish starting.
    assert left < result.measured_at.timestamp() < spooled + (kept.finished_at.timestamp() - returned)
    [given_up] = [event for event in events if "stopped answering" in (event.detail or "")]
    assert given_up.name == "lost"
    assert given_up.at.timestamp() >= returned + LEASE_S
