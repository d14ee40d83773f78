"""The one table of settings. Each is a key of a sweep file and an option of `run` and `submit`."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Literal

from benchfleet.notation import values
from benchfleet.notation.written import Word
from benchfleet_contract.runtimes import RUNTIMES

_OPTION = re.compile(r"""`[^`]*`|(?<![\w'"/=-])--[a-z][a-z-]*""")

Form = Literal[
    "value", "file", "flag", "named", "shapes", "labels", "selectors", "name", "arguments", "files"
]
"""A value, a file or a flag can be an axis, and so can each entry of `named` and `shapes`."""


@dataclass(frozen=True)
class Setting:
    key: str
    metavar: str
    help: str
    read: Callable[[Word], object] = values.text
    form: Form = "value"
    flag: str = ""
    """The option, where it is not the key with hyphens."""
    field: str = ""
    """The field of `Case` or `PlacedCase`, where it is not the key."""
    aliases: tuple[str, ...] = ()
    """Other spellings of the option, and so of the key."""
    stands_for: str = ""
    """The entry of `options` that it sets; for a mapping, how its entries' names begin there."""

    @property
    def option(self) -> str:
        return self.flag or f"--{self.key.replace('_', '-')}"

    @property
    def target(self) -> str:
        return self.field or self.key


MODEL = Setting("model", "MODEL", "The model: a path, https:// or hf://.", form="file", flag="MODEL")

# fmt: off
_BY_TOPIC: dict[str, tuple[Setting, ...]] = {
    "Where it runs": (
        Setting("devices", "SELECTOR", "A glob on the name, or pairs such as kind=android,model=Pixel*. "
                "Repeatable.", form="selectors", flag="--device"),
        Setting("any", "", "Run each case on one matching device, not on all.", values.switch, "flag"),
        Setting("priority", "N", "Higher runs first.", values.whole_number),
        Setting("queue_timeout", "SECONDS", "Fail a job that no device takes in this time; by default, a "
                "week.", values.seconds),
    ),
    "What runs": (
        Setting("op", "NAME", "In place of a model, one operator sized by --param, such as conv or matmul.",
                values.keyword),
        Setting("runtime", "NAME", "By default, picked by the file's type.", values.keyword),
        Setting("options", "KEY=VALUE", "One of the runtime's own, which `benchfleet runtimes` lists. "
                "Repeatable.", form="named", flag="--option"),
        Setting("runtime_version", "VERSION", "An official release: 1.30.0, b9222.", values.release),
        Setting("runtime_library", "FILE", "Your own build: a wheel, .so, program or archive.", form="file"),
        Setting("weights", "FILE", "Where they are a file of their own. By default, the .bin beside the "
                "model, or else zeros.", form="file"),
        Setting("op_library", "FILE", "A library of the runtime's custom operators.", form="file"),
        Setting("backend", "NAME", "By default, cuda or vulkan on a GPU, else cpu.", values.keyword),
        Setting("backend_libraries", "PATH", "For qnn, Qualcomm's libraries: a folder, .so, .aar or wheel. "
                "Repeatable.", form="files", flag="--backend-library"),
        Setting("threads", "N", "Threads for one inference.", values.whole_number),
        Setting("concurrency", "N", "Run this many streams at once, for their total rate.",
                values.whole_number),
        Setting("batch_size", "N", "The size of the inputs' first dimension.", values.whole_number),
        Setting("dims", "NAME=SIZE", "The size of a named dimension. Repeatable.", values.whole_number,
                "named", flag="--dim"),
        Setting("shape", "[INPUT=]SHAPE", "An input's shape, such as 1x3x224x224. Repeatable.", values.shape,
                "shapes", field="shapes"),
        Setting("inputs", "FILE.npz", "Your own inputs, in place of generated ones. Of a folder of them, the "
                "first is timed, and --reference scores all.", form="file"),
        Setting("input_values", "NAME=VALUE", "An input's value, such as sr=16000 or size=720,1280. "
                "Repeatable.", values.scalar, "named", flag="--input"),
        Setting("seed", "N", "Seeds the generated inputs.", values.whole_number),
        Setting("allow_software_gpu", "", "Run on an emulated GPU, in a series of its own.", values.switch,
                "flag"),
        Setting("cores", "WHICH", "A phone's cores: all, big or little.", values.keyword),
        Setting("agent", "KIND", "What does the timing: python or native.", values.keyword),
    ),
    "Outputs and operators": (
        Setting("reference", "MODEL", "Score the outputs against this model's on the CPU: cosine, snr_db "
                "and top1_agreement.", form="file"),
        Setting("expect", "FILE.npz", "Fail unless the outputs match these.", form="file"),
        Setting("check", "cpu", "Fail unless the outputs match the CPU backend's.", values.keyword),
        Setting("rtol", "X", "A check's relative tolerance. By default, by type.", values.tolerance),
        Setting("atol", "X", "A check's absolute tolerance.", values.tolerance),
        Setting("profile", "", "Time each operator, in a separate pass.", values.switch, "flag"),
    ),
    "Another tool (--runtime command)": (
        Setting("args", "ARG", "One argument; {threads} or any {param} is filled in. Repeatable.",
                form="arguments", flag="--arg"),
        Setting("files", "PATH", "A path, glob or URL beside a program, function or ONNX model. Repeatable.",
                form="files", flag="--file"),
        Setting("env", "K=V", "An environment variable. Repeatable.", form="named"),
        Setting("tool", "TOOL", "Whose output the program prints. By default, detected.", values.tool),
    ),
    "How it is measured": (
        Setting("iterations", "N", "Take exactly N samples.", values.whole_number, aliases=("--loops",)),
        Setting("min_time", "SECONDS", "Sample for at least this long.", values.seconds),
        Setting("sustained", "SECONDS", "Run this long; report the burst and the steady state.",
                values.seconds),
        Setting("warmup", "N", "Untimed runs first. By default, until steady.", values.whole_number),
        Setting("setup_each_call", "", "Call a function's set-up, untimed, before every call.", values.switch,
                "flag"),
        Setting("max_repeats", "N", "Repeat a suspect run at most this often; by default, 2.",
                values.whole_number),
        Setting("cooldown", "SECONDS", "Sleep before measuring; by default, 10 on phones. Or auto: wait "
                "until near the idle temperature.", values.cooldown),
        Setting("max_temperature", "CELSIUS", "Wait until the device is this cool.", values.celsius),
        Setting("max_wait", "SECONDS", "Wait at most this long for that; by default, 180.", values.seconds),
        Setting("lock_clocks", "", "Fix the device's clocks, if its worker allows.", values.switch, "flag"),
        Setting("energy", "", "Measure energy and power with the device's meter.", values.switch, "flag"),
        Setting("cold_starts", "N", "Also time N fresh processes, from loading to the first answer.",
                values.whole_number),
        Setting("timeout", "SECONDS", "Fail a job that takes longer.", values.seconds),
    ),
    "How it is recorded": (
        Setting("name", "NAME", "The benchmark's name; with a sweep file, the sweep's.", form="name"),
        Setting("labels", "K=V", "A label on the results. Repeatable.", form="labels", flag="--label"),
        Setting("params", "K=V", "For an operator or a function; else it names a series. Repeatable.",
                values.scalar, "named", flag="--param"),
        Setting("metrics", "NAME[:higher]", "A number that a function returns or a command prints; :UNIT may "
                "follow :lower or :higher. Repeatable.", form="named"),
        Setting("budgets", "'METRIC<=X'", "A limit on any metric, such as 'p90_ms<=20'. Exit 3 past it, 4 if "
                "unsure. Repeatable.", form="arguments", flag="--budget"),
    ),
}
# fmt: on


@cache
def settings_by_topic() -> dict[str, tuple[Setting, ...]]:
    """With the options to which runtimes give keys of their own. A key stays with the first that has it."""
    topics = dict(_BY_TOPIC)
    taken = {name for each in (MODEL, *chain(*topics.values())) for name in (each.key, each.option)}
    specs = sorted(RUNTIMES.working().values(), key=lambda spec: not spec.file_types)
    for spec in specs:
        for option in (each for each in spec.options if each.key):
            form: Form = "named" if option.is_family else "flag" if option.is_flag else "value"
            metavar = {"named": "K=V", "flag": ""}.get(form, option.values)
            own = Setting(
                str(option.key),
                metavar,
                option.help,
                form=form,
                flag=option.flag,
                field="options",
                stands_for=option.name,
            )
            if taken.isdisjoint([own.key, own.option]):
                taken |= {own.key, own.option}
                sharing = [each.name for each in specs if any(option is o for o in each.options)]
                topic = f"--runtime {' or '.join(sharing)}"
                topics[topic] = (*topics.get(topic, ()), own)
    return topics


@cache
def settings() -> dict[str, Setting]:
    return {setting.key: setting for setting in (MODEL, *chain(*settings_by_topic().values()))}


def reworded(message: str, called: Callable[[str], str], others: Iterable[str] = ()) -> str:
    """With `called(key)` for the option of each setting, and of each of `others`. Quoted commands stay."""
    keys = {f"--{key.replace('_', '-')}": key for key in others}
    keys |= {option: key for key, each in settings().items() for option in (each.option, *each.aliases)}
    return _OPTION.sub(lambda found: called(keys[found[0]]) if found[0] in keys else found[0], message)
