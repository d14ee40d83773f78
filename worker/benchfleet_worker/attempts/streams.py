"""The blocks that several streams ran at once, as one block of requests."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from benchfleet_contract.results import Caveat
from benchfleet_worker.attempts.agent import Block, Ran
from benchfleet_worker.faults import LabFault

_ON_THE_CPU = ("cpu", "xnnpack", "portable")
_LEAST_OVERLAP, _FULL_SHARE = 1.1, 0.75


@dataclass(frozen=True)
class Window:
    """The time in which every stream was running, or waiting for a core."""

    requests_per_s: float
    requests: int
    """All that the block ran, with those that ended after the window."""
    in_flight: float
    """How many requests were under way, on average."""
    cores: float | None = None
    """How many were computing, on average."""

    @classmethod
    def of_one(cls, ran: Ran) -> "Window":
        length_ns = max(1, ran.ended_ns - ran.began_ns)
        return cls(len(ran.runs_ns) * 1e9 / length_ns, len(ran.runs_ns), sum(ran.runs_ns) / length_ns)

    @property
    def environment(self) -> dict[str, JsonValue]:
        cores = {} if self.cores is None else {"overlap_cores": round(self.cores, 2)}
        return {"overlap": round(self.in_flight, 2), **cores}

    def caveats(self, streams: int, backend: str) -> list[Caveat]:
        """A request that waits for a lock or a core is in flight too, so CPU time counts as well."""
        cores = self.cores if backend in _ON_THE_CPU and self.cores is not None else self.in_flight
        at_once = min(self.in_flight, cores)
        found = f"Of {streams} streams, {at_once:.1f} were at work at a time"
        if streams > 1 and at_once < _LEAST_OVERLAP:
            message = (
                f"{found}, so they took turns, and this is no concurrent rate. They may have had one core "
                "between them, or too short a run: raise --min-time or --iterations."
            )
            return [Caveat(code="no_overlap", message=message)]
        if streams > 1 and at_once < _FULL_SHARE * streams:
            message = f"{found}. The rest waited for a core, which their latencies include."
            return [Caveat(code="partial_overlap", message=message)]
        return []


def overlapped(block: Block, streams: Sequence[Ran]) -> tuple[Ran, Window]:
    """The requests that ended before any stream stopped, in that order. The rest only kept the load up."""
    if any(len(ran.starts_ns) != len(ran.runs_ns) for ran in streams):
        raise LabFault("The agent didn't say when each stream's runs began")
    runs = sorted(
        (start + ns, ns, stream, at)
        for stream, ran in enumerate(streams)
        for at, (start, ns) in enumerate(zip(ran.starts_ns, ran.runs_ns, strict=True))
    )
    first_stop = min(ran.starts_ns[-1] + ran.runs_ns[-1] for ran in streams)
    count = min(max(sum(run[0] <= first_stop for run in runs), block.min_runs), block.max_runs)
    kept, late = runs[:count], runs[count:]
    began, ended = min(ran.began_ns for ran in streams), kept[-1][0]
    inside = [(max(0, ended - (end - ns)), ns) for end, ns, _, _ in late]
    length_ns = max(1, ended - began)
    window = Window(
        requests_per_s=(len(kept) + sum(part / ns for part, ns in inside if part)) * 1e9 / length_ns,
        requests=len(runs),
        in_flight=(sum(run[1] for run in kept) + sum(part for part, _ in inside)) / length_ns,
        cores=sum(ran.cpu_ns for ran in streams) / max(1, runs[-1][0] - began),
    )
    parts_ns = {
        name: [streams[stream].parts_ns[name][at] for _, _, stream, at in kept]
        for name in streams[0].parts_ns
    }
    whole = Ran(began_ns=began, ended_ns=runs[-1][0], runs_ns=[run[1] for run in kept], parts_ns=parts_ns)
    return whole, window
