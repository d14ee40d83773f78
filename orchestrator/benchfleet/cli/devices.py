"""`benchfleet devices` and its subcommands."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from benchfleet.cli.options import AllOption, DeviceFilter, Format, FormatOption, label_pairs
from benchfleet.cli.session import lab_session
from benchfleet.cli.terminal import say
from benchfleet_contract.errors import InputError

if TYPE_CHECKING:
    from benchfleet.client import Client

app = typer.Typer()
DeviceName = Annotated[str, typer.Argument(metavar="DEVICE", help="A device's name.")]


@contextmanager
def _client() -> Iterator["Client"]:
    with lab_session() as lab:
        lab.start_worker()
        yield lab.client


@app.callback(invoke_without_command=True)
def devices(
    context: typer.Context,
    selectors: DeviceFilter = None,
    every: AllOption = False,  # every listing takes it, though this one has no limit
    output_format: FormatOption = Format.TABLE,
) -> None:
    """List devices, or change one.

    Example:
      benchfleet devices --device kind=android
    """
    if context.invoked_subcommand:
        return
    from benchfleet.cli import columns, output
    from benchfleet_contract.devices import Device

    with _client() as client:
        found = client.devices(*selectors or ())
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
    """Give a drained device jobs again.

    Example:
      benchfleet devices resume shelf-1
    """
    with _client() as client:
        device = client.resume_device(name)
    say(f"{device.name} is {device.state}.")
