"""One run of a user's program, under an attempt's lease."""

import hashlib
import signal
import time
from contextlib import closing

from benchfleet_contract.cases import Case
from benchfleet_contract.commands import MAX_OUTPUT_BYTES, ProgramOutput, filled
from benchfleet_contract.limits import MAX_LOG_CHARS
from benchfleet_contract.results import no_energy
from benchfleet_worker.attempts.conditioning import cool_down
from benchfleet_worker.attempts.context import AttemptContext
from benchfleet_worker.attempts.measuring import timeout_for
from benchfleet_worker.containment.variables import NO_TELEMETRY
from benchfleet_worker.devices.base import Gpu, kept_awake
from benchfleet_worker.faults import JobFault
from benchfleet_worker.native.elf import check_program
from benchfleet_worker.programs.supervisor import FLOODED, Program, Supervisor
from benchfleet_worker.transports.base import Bundle
from benchfleet_worker.transports.forks import ForkedProcess
from benchfleet_worker.transports.local import LocalTransport

_SIGNAL_BASE = 128
_UNMETERED = "A command does its own timing, so its loop can't be told from its loading."
_CANNOT_START = ("126", "127")


def run_program(context: AttemptContext, bundle: Bundle | None) -> tuple[ProgramOutput, float]:
    """What it printed, and when it ended by the monotonic clock. `bundle` is the case's package."""
    case, device = context.case, context.held.device
    transport = device.transport
    if bundle and not case.model.on_device:
        check_program(bundle.folder / case.model.entry, transport.platform)
    folders = transport.stage([bundle] if bundle else [], context.stop, context.pushing)

    is_local = isinstance(transport, LocalTransport)
    # adb starts a program in our own folder on the phone.
    parent = str(context.home) if is_local else "." if transport.platform.system == "android" else "~/.cache"
    area = f"{parent}/benchfleet-work/{hashlib.sha256(context.held.report.key.encode()).hexdigest()[:12]}"
    program = _program(case, folders[0] if folders else None, area)
    env = device.agent_env if isinstance(device, Gpu) else {}

    context.announce("loading")
    environment = device.environment()
    with kept_awake(device), closing(Supervisor(transport, program, env, context.stop)) as supervisor:
        sha256 = supervisor.prepare()
        watch = cool_down(context, supervisor.process)
        context.announce("measuring")
        status = supervisor.run(watch.meanwhile)
        ended = time.monotonic()
        conditions = watch.finish()
        stdout, stderr = supervisor.collect()
    for title, text in (("Standard error", stderr), ("Standard output", stdout)):
        if text:
            context.log.append(f"{title}:\n{text.rstrip()[-(MAX_LOG_CHARS // 2 - 100) :]}\n")
    if status == str(_SIGNAL_BASE + signal.SIGKILL) and isinstance(supervisor.process, ForkedProcess):
        supervisor.process.check_memory()
    if status != "0":
        raise JobFault(_failure(case, status, stderr.strip() or stdout.strip()))
    output = ProgramOutput(
        stdout=stdout,
        stderr=stderr,
        program_sha256=bundle.files[case.model.entry] if bundle and not case.model.on_device else sha256,
        device_kind=context.held.report.kind,
        cooldown_s=watch.cooldown_s,
        conditions=conditions,
        caveats=[*watch.caveats, *([no_energy(_UNMETERED)] if case.energy else [])],
        environment=environment,
    )
    return output, ended


def _program(case: Case, files: str | None, area: str) -> Program:
    values = case.argument_values
    return Program(
        path=case.model.on_device or f"./{case.model.entry}",
        args=[filled(arg, values) for arg in case.args],
        env=NO_TELEMETRY | {name: filled(value, values) for name, value in case.env.items()},
        files=files,
        area=area,
        timeout_s=timeout_for(case),
    )


def _failure(case: Case, status: str | None, printed: str) -> str:
    name, last_words = case.model.entry, printed.rpartition("\n")[2][-500:]
    if status is None:
        return (
            f"Timed out after {timeout_for(case):g} s while running {name}. If it is slow, raise --timeout."
        )
    if status == FLOODED:
        return f"{name} was stopped at the limit of {MAX_OUTPUT_BYTES // 2**20} MB of output"
    if status in _CANNOT_START:
        return (
            f"{name} could not start (status {status}). It may be built for another system, or lack its "
            f"interpreter or a shared library; send libraries with --file. {last_words}"
        ).strip()
    if crash := next((each.name for each in signal.Signals if str(_SIGNAL_BASE + each) == status), None):
        return f"{name} crashed with {crash}. {last_words}".strip()
    return f"{name} exited with status {status}. {last_words}".strip()
