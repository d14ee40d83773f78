"""Turning a sweep's cases into jobs, over the devices that exist."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from itertools import chain

from benchfleet.coordinator.placement.selectors import matching, named_outright, reads_state
from benchfleet.coordinator.placement.targets import BrokerScope, Target, absence, departure, retirement
from benchfleet.store.devices import StoredDevice
from benchfleet_contract.errors import InputError
from benchfleet_contract.limits import MAX_JOBS_PER_SWEEP
from benchfleet_contract.sweeps import SweepRequest

_MOST_LISTED = 20
# Someone waits for a sweep. Nobody waits for a schedule's night, which any other device starts on time.
_PATIENCE_S, _SCHEDULE_PATIENCE_S = 10 * 60, 24 * 3600


@dataclass(frozen=True)
class Placement:
    """Where one job goes."""

    target: Target
    device: StoredDevice | None
    """None when any one of several may take it."""
    backend: str | None
    skip_reason: str | None = None


def place(
    request: SweepRequest,
    devices: Sequence[StoredDevice],
    broker_scope: BrokerScope,
    *,
    from_owner: bool,
    wait_for_absent: bool,
    skip_unmatched: bool = False,
    now: datetime | None = None,
    known: dict[tuple[Target, bool], list[Placement]] | None = None,
) -> list[list[Placement]]:
    """Each case's jobs. A lab's wait for a device that is away. An embedded run has only what is plugged in.

    A device that is not expected back by `now` is skipped, unless a selector names it.
    A selector that matches nothing is an error, or with `skip_unmatched`, for a schedule, a skipped job.
    `known` holds the placements that earlier calls found among these same devices, and gains this one's.
    """
    known = {} if known is None else known
    patience_s = _SCHEDULE_PATIENCE_S if skip_unmatched else _PATIENCE_S

    def obstacle(target: Target, device: StoredDevice) -> str | None:
        if not broker_scope.includes(device.worker, device.worker_built_in):
            return f"{device.name} is held by no worker of this lab"
        # The built-in worker is this process, whatever another run said under its name on leaving.
        away = None if wait_for_absent else absence(replace(device, worker_alive=True))
        return away or target.obstacle(device)

    def pinned(target: Target, device: StoredDevice, reason: str | None, by_name: bool) -> Placement:
        backend = target.backend_on(device)
        own = {"selectors": (), "device_id": device.id, "backend": backend}
        if not by_name:
            own["patience_s"] = patience_s
            if wait_for_absent:
                reason = reason or departure(device, devices, patience_s, now)
        return Placement(target.model_copy(update=own), device, backend, reason)

    def placements(target: Target, any_one: bool) -> list[Placement]:
        unmatched = [lack for selector in target.selectors if (lack := _lack(selector, devices))]
        if unmatched and not skip_unmatched:
            raise InputError(f"No {unmatched[0]}. {_inventory(devices)}")
        skipped = [Placement(target, None, target.backend, f"no {lack}") for lack in unmatched]
        obstacles = [(device, obstacle(target, device)) for device in target.candidates(devices)]
        if target.selectors and not any_one:
            named = named_outright(target.selectors, devices)
            return [pinned(target, each, reason, each.id in named) for each, reason in obstacles] + skipped
        if reads_state(target.selectors):
            target = target.model_copy(update={"among": tuple(device.id for device, _ in obstacles)})
        if not obstacles:
            return skipped[:1] or [
                Placement(
                    target, None, target.backend, f"the lab has no host to run it. {_inventory(devices)}"
                )
            ]
        backends = {target.backend_on(device) for device, reason in obstacles if reason is None}
        reason = None if backends else "; ".join(str(reason) for _, reason in obstacles[:_MOST_LISTED])
        return [Placement(target, None, backends.pop() if len(backends) == 1 else target.backend, reason)]

    by_case, jobs, target_of = [], 0, cache(Target)
    for placed in request.cases:
        against = placed.case.against
        target = target_of(
            runtime=placed.case.runtime,
            backend=placed.case.backend,
            runs_code=placed.case.runs_submitted_code,
            from_owner=from_owner,
            selectors=placed.devices,
            against=(against.runtime, against.backend) if against else None,
        )
        if placed.skip_reason:
            # A suite's verdicts name each device on which a case is missing.
            named = target.candidates(devices) if against and placed.devices and not placed.any else []
            skipped = Placement(target, None, target.backend, placed.skip_reason)
            found = [replace(skipped, device=each) for each in named] or [skipped]
        elif not (found := known.get((target, placed.any), [])):
            found = known[target, placed.any] = placements(target, placed.any)
        by_case.append(found)
        jobs += len(found)
        if jobs > MAX_JOBS_PER_SWEEP:
            raise InputError(
                f"This sweep has more than {MAX_JOBS_PER_SWEEP:,} jobs, which is the limit. Split it."
            )
    if all(placement.skip_reason for placement in chain(*by_case)):
        reasons = list(dict.fromkeys(str(placement.skip_reason) for placement in chain(*by_case)))
        raise InputError("Nothing in this sweep can run:" + _indented(reasons))
    return by_case


def _lack(selector: str, devices: Sequence[StoredDevice]) -> str | None:
    retirements = [retirement(device) for device in matching([selector], devices)]
    if not all(retirements):
        return None
    return f"device matches {selector!r}" + (f" ({retirements[0]})" if retirements else "")


def _inventory(devices: Sequence[StoredDevice]) -> str:
    devices = [device for device in devices if not device.retired_at]
    if not devices:
        return "There are no devices yet: start a worker."
    return "The devices are:" + _indented(
        [
            f"{device.name} (kind={device.kind}, model={device.model or '?'}, {device.state})"
            for device in devices
        ]
    )


def _indented(lines: Sequence[str]) -> str:
    rest = [f"and {len(lines) - _MOST_LISTED} more"] if len(lines) > _MOST_LISTED else []
    return "".join(f"\n  {line}" for line in [*lines[:_MOST_LISTED], *rest])
