"""`benchfleet devices` and its subcommands."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from benchfleet.cli.options import (
    DEFAULT_LIMIT,
    AllOption,
    DeviceFilter,
    Format,
    FormatOption,
    LimitOption,
    label_pairs,
)
from benchfleet.cli.session import lab_session
from benchfleet.cli.terminal import say
from benchfleet_contract.errors import InputError

if TYPE_CHECKING:
    from benchfleet.client import Client

app = typer.Typer()
DeviceName = Annotated[str, typer.Argument(metavar="DEVICE", help="A device's name.")]
Reason = Annotated[str | None, typer.Option(metavar="TEXT", help="Why, for the record.")]


@contextmanager
def _client() -> Iterator["Client"]:
    with lab_session() as lab:
        lab.start_worker()
        yield lab.client


@app.callback(invoke_without_command=True)
def devices(
    context: typer.Context,
    selectors: DeviceFilter = None,
    every: Annotated[bool, typer.Option("--all", help="List retired devices too.")] = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """List devices, with their use in the last 7 days, or change one.

    Example:
      benchfleet devices --device kind=android
    """
    if context.invoked_subcommand:
        return
    from benchfleet.cli import columns, output
    from benchfleet_contract.devices import USAGE_DAYS, Device

    with _client() as client:
        asked = [f"{each},state=*" for each in selectors or ["*"]]
        found = client.devices(*(asked if every else selectors or ()), usage_days=USAGE_DAYS)
    output.print_listing(Device, lambda _: found, None, columns.DEVICES, output_format)


@app.command()
def rename(name: DeviceName, new_name: Annotated[str, typer.Argument(metavar="NEW_NAME")]) -> None:
    """Rename a device. It keeps its history.

    Example:
      benchfleet devices rename pixel-8-1a2b shelf-1
    """
    with _client() as client:
        say(f"{name} is now {client.rename_device(name, new_name).name}.")


@app.command()
def label(
    name: DeviceName,
    labels: Annotated[list[str] | None, typer.Argument(metavar="K=V...", help="Labels to set.")] = None,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="Remove a label. Repeatable.")
    ] = None,
) -> None:
    """Set or remove a device's labels, which selectors can match.

    Example:
      benchfleet devices label shelf-1 rack=a --remove owner
    """
    if not labels and not remove:
        raise InputError("Give a label to set, as KEY=VALUE, or one to --remove.")
    pairs = label_pairs(labels or ())
    with _client() as client:
        device = client.label_device(name, pairs, remove=remove or ())
    say(
        f"{device.name}: " + (" ".join(f"{key}={text}" for key, text in device.labels.items()) or "no labels")
    )


@app.command()
def drain(name: DeviceName) -> None:
    """Let a device finish its job, and give it no more.

    Example:
      benchfleet devices drain shelf-1
    """
    with _client() as client:
        say(f"{client.drain_device(name).name} takes no more jobs until it is resumed.")


@app.command()
def resume(name: DeviceName) -> None:
    """Give a drained, quarantined or retired device jobs again.

    Example:
      benchfleet devices resume shelf-1
    """
    with _client() as client:
        device = client.resume_device(name)
    say(f"{device.name} is {device.state}.")


@app.command()
def retire(name: DeviceName, reason: Reason = None) -> None:
    """Take a device out of the lab. Its queued jobs are cancelled, and its history stays.

    Example:
      benchfleet devices retire shelf-1 --reason "swollen battery"
    """
    with _client() as client:
        device = client.retire_device(name, reason=reason)
    say(f"{device.name} is retired. `benchfleet devices resume {device.name}` brings it back.")
    if device.job:
        say(f"It first finishes job {device.job}.")


@app.command()
def replace(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The device to retire.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The device that takes its place.")],
    reason: Reason = None,
) -> None:
    """Retire a device, and give its name, labels, history and queued jobs to another.

    Example:
      benchfleet devices replace shelf-1 pixel-8-9f3c --reason "cracked screen"
    """
    with _client() as client:
        before = {each.key for each in client.devices("state=*") if each.name == old}
        device = client.replace_device(old, new, reason=reason)
        retired = next(each for each in client.devices("state=retired") if each.key in before)
    say(f"{new} is now {device.name}, with its labels and history. The old device is {retired.name}.")


@app.command()
def check(name: DeviceName, output_format: FormatOption = Format.TABLE) -> None:
    """Run a health check as soon as the device is free. Exits 1 unless it passes.

    Example:
      benchfleet devices check shelf-1
    """
    from benchfleet.cli import choice, columns, output
    from benchfleet_contract.devices import HealthCheck

    choice.check(HealthCheck, columns.HEALTH_CHECKS)
    with _client() as client:
        if busy := next((each.job for each in client.devices() if each.name == name), None):
            say(f"{name} is busy with job {busy}.")
        found = client.check_device(name)
    output.print_rows(HealthCheck, [found], columns.HEALTH_CHECKS, output_format)
    if found.verdict != "passed":
        raise typer.Exit(1)


@app.command()
def health(
    name: Annotated[str | None, typer.Argument(metavar="[DEVICE]", help="Only this device's.")] = None,
    limit: LimitOption = DEFAULT_LIMIT,
    every: AllOption = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """List health checks, newest first.

    Example:
      benchfleet devices health shelf-1
    """
    from benchfleet.cli import columns, output
    from benchfleet_contract.devices import HealthCheck

    with _client() as client:
        output.print_listing(
            HealthCheck,
            lambda most: client.health_checks.stream(name, limit=most),
            None if every else limit,
            columns.HEALTH_CHECKS,
            output_format,
        )


@app.command()
def usage(
    selectors: Annotated[
        list[str] | None, typer.Argument(metavar="[SELECTOR]...", help="Only these devices.")
    ] = None,
    days: Annotated[int, typer.Option(min=1, max=366, metavar="N", help="Today is one of them.")] = 7,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """List each device's busy time, and its failed and suspect runs, day by day.

    Example:
      benchfleet devices usage shelf-1 --days 30
    """
    from benchfleet.cli import columns, output
    from benchfleet_contract.devices import DeviceDay

    with _client() as client:
        found = client.device_usage(*selectors or (), days=days)
    output.print_listing(DeviceDay, lambda _: found, None, columns.DEVICE_DAYS, output_format)


@app.command()
def reserve(
    name: DeviceName,
    person: Annotated[
        str | None, typer.Option("--for", metavar="PERSON", help="Their token's name. The default is you.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="WHEN", help="A span such as 2h, or an ISO date or time (UTC).")
    ] = None,
) -> None:
    """Keep a device for one person's jobs. Others' jobs wait.

    Example:
      benchfleet devices reserve shelf-1 --until 2h
    """
    with _client() as client:
        device = client.reserve_device(name, person=person, until=until)
    ends = f"{device.reserved_until:%Y-%m-%d %H:%M} UTC" if device.reserved_until else "it is released"
    say(f"{device.name} is reserved for {device.reserved_for} until {ends}.")
    if device.job:
        say(f"It first finishes job {device.job}.")


@app.command()
def release(name: DeviceName) -> None:
    """End a device's reservation.

    Example:
      benchfleet devices release shelf-1
    """
    with _client() as client:
        device = client.release_device(name)
    say(f"{device.name} is {device.state}.")
