from benchfleet_worker.attempts import measuring
from tests.agents.driver import PLAN
from tests.agents.test_conformance_schedule import check_doubling
from tests.support import models


def test_the_page_warms_up_until_steady_and_thins_its_samples(run, tmp_path, monkeypatch):
    plan = PLAN | {
        "warmup_max_s": 60,
        "min_runs": 1,
        "max_runs": 10**6,
        "min_time_s": 0.2,
        "sample_gap_s": 60,
    }
    monkeypatch.setattr(measuring, "schedule_for", lambda *_: plan)
    found = run(models.matmul_chain(tmp_path / "m.onnx"))
    check_doubling(found.warmup_ms)
    assert len(found.samples_ms) == 1
