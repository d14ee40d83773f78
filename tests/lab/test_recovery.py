from tests.support import models
from tests.support.parts import eventually


def submit_slow_job(lab):
    models.tiny(lab.user.folder / "m.onnx")
    sweep = lab.user("submit m.onnx --iterations 3 --cooldown 3")[0].strip()
    eventually(lambda: lab.client.jobs(sweep=sweep)[0].phase == "cooling")
    return sweep


def test_a_killed_workers_job_runs_on_another(lab):
    first = lab.worker("first")
    sweep = submit_slow_job(lab)
    first.kill()
    lab.worker("second")
    assert [result["device"] for result in lab.user.json(f"wait {sweep}")] == ["second-cpu"]
    assert lab.client.jobs(sweep=sweep)[0].attempts == 2
    assert "worker first stopped answering" in lab.user(f"logs {sweep}.1")[0]


def test_a_run_outlives_its_coordinator_and_the_lab_outlives_its_broker(lab, redis_server):
    lab.worker("only")
    sweep = submit_slow_job(lab)
    lab.coordinator.kill()
    lab.coordinator.wait()
    redis_server.stop()
    redis_server.start()
    lab.serve()
    assert len(lab.user.json(f"wait {sweep}")) == 1
    assert lab.client.jobs(sweep=sweep)[0].attempts == 1
    assert len(lab.user.json("run m.onnx --iterations 1")) == 1
