"""Judging one round of the scheduler by the manual's rules, job by job."""

from collections import Counter
from math import inf


def judge_round(model, starts):
    """`starts` holds an attempt's id, a job and a device for each start, in order. The model follows them."""
    starts, waiting = list(starts), [job for job in model.jobs if job.state == "queued"]
    # For each job that was passed over, the idle devices that it waits for. It may hold any one of them.
    awaited, kept_clear = [], {}
    while waiting:
        job = _next_in_turn(model, waiting)
        waiting.remove(job)
        idle = model.free_devices_for(job)
        clear = [device for device in idle if not any(device.excludes(a.device) for a in model.live)]
        certain = [device for device in clear if not any(device.excludes(other) for other in awaited)]
        if not starts or starts[0][1] is not job:
            assert not certain, f"it was the turn of {job}, and {certain[0].name} could have taken it"
            awaited += idle
            kept_clear |= {job: idle} if idle else {}
            continue
        attempt_id, _, device = starts.pop(0)
        assert device in idle, f"{device} may not take {job}"
        assert device in clear, f"{device.name} started while its host was busy"
        assert all(_heat(device) <= _heat(other) for other in certain), f"{device.name} is not the coolest"
        for earlier, devices in kept_clear.items():
            kept_clear[earlier] = [other for other in devices if not other.excludes(device)]
            assert kept_clear[earlier], f"{job} on {device.name} overtook {earlier}"
        model.send(attempt_id, job, device)
    assert not starts, f"{starts[0][1]} started out of turn, twice, or without being queued"


def _next_in_turn(model, waiting):
    # A cancelled job runs until its worker has stopped it.
    running = Counter(attempt.job.submitter for attempt in model.live)
    return min(
        waiting,
        key=lambda job: (
            -job.order.priority,
            running[job.submitter],
            model.last_turn.get(job.submitter, 0),
            job.age,
        ),
    )


def _heat(device):
    return inf if device.temperature_c is None else device.temperature_c
