"""Write the reference pages that come from the code: `python docs/generate.py`."""

import inspect
import re
from collections import defaultdict
from pathlib import Path

from typer.main import get_command

from benchfleet.api.app import create_app
from benchfleet.api.schema import ROLE_HEADING
from benchfleet.cli.main import app
from benchfleet.cli.options import SettingsCommand
from benchfleet.sweeps.settings import settings_by_topic
from benchfleet_contract.http import API_PREFIX
from benchfleet_contract.runtimes import RUNTIMES

REFERENCE = Path(__file__).with_name("reference")
NOTICE = "<!-- Written by docs/generate.py from the code. Change the help text there, and run it again. -->"

# Where the rules of some sweep keys are.
RULES = {
    "sweeps.md#devices": "devices any",
    "sweeps.md#names": "name",
    "lab.md#scheduling": "priority queue_timeout",
    "operators.md": "op",
    "runtimes.md": "runtime options backend",
    "runtime-builds.md": "runtime_version runtime_library",
    "ncnn.md#weights": "weights",
    "onnxruntime.md#custom-operators": "op_library",
    "onnxruntime.md#qnn": "backend_libraries",
    "onnxruntime.md#settings": "threads cores agent iterations min_time timeout",
    "onnxruntime.md#shapes": "batch_size dims shape",
    "onnxruntime.md#input-values": "inputs input_values seed",
    "onnxruntime.md#software-gpus": "allow_software_gpu",
    "accuracy.md": "reference",
    "output-checks.md": "expect check rtol atol profile",
    "other-tools.md#settings": "args files env tool",
    "verdicts.md#sustained-runs": "sustained",
    "verdicts.md#warm-up": "warmup",
    "verdicts.md#repeats": "max_repeats",
    "functions.md#a-call-that-uses-up-its-input": "setup_each_call",
    "cooling.md": "cooldown max_temperature max_wait lock_clocks",
    "energy.md": "energy",
    "metrics.md#cold-start": "cold_starts",
    "metrics.md#your-own": "metrics",
}


def code(*words):
    return ", ".join(f"`{word}`" for word in words if word)


def prose(text):
    """Help text, on one line and with nothing that Markdown would take for emphasis."""
    return re.sub(r"(`[^`]*`)|([*<])", lambda m: m[1] or f"\\{m[2]}", " ".join((text or "").split()))


def table(header, rows):
    lines = [[cell.replace("|", r"\|") for cell in row] for row in (header, *rows)]
    lines.insert(1, ["---"] * len(header))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else ""


def walk(command, path):
    yield path, command
    for name, child in getattr(command, "commands", {}).items():
        yield from walk(child, f"{path} {name}")


def is_filter(param):
    return param.rich_help_panel == "Filters"


def param_row(command, param):
    if param.param_type_name == "argument":
        return code(param.metavar), prose(param.help)
    shown = param.metavar or param.display_type_rich(command.context_class(command)).strip("<>")
    value = "" if param.is_flag else shown if param.metavar or "|" in shown else param.name.upper()
    default = f" The default is `{param.default}`." if param.default and not param.is_flag else ""
    return code(f"{', '.join(param.opts)} {value}".strip()), prose(param.help) + default


def command_section(path, command, filters):
    about, *examples = re.split(r"^Examples?:", inspect.cleandoc(command.help), flags=re.M)
    yield f"{'#' * min(path.count(' ') + 2, 4)} {path}"
    yield from map(prose, about.strip().split("\n\n"))
    yield from (f"```sh\n{inspect.cleandoc(each)}\n```" for each in examples)
    rows = [param_row(command, param) for param in command.params]
    if len(filters & set(rows)) > len(filters) / 2:
        lacks = sorted({name.strip("`").split()[0] for name, _ in filters - set(rows)})
        rows = [row for row in rows if row not in filters]
        rows.append(("[the filters](#filters)", f"All but {code(*lacks)}." if lacks else ""))
    if isinstance(command, SettingsCommand):
        rows.append(("[the sweep options](options.md)", ""))
    yield table(("takes", "meaning"), rows)


def commands():
    root = get_command(app)
    results = root.commands["results"]
    filters = [param_row(results, param) for param in results.params if is_filter(param)]
    panels = defaultdict(list)
    for name, command in root.commands.items():
        panels[command.rich_help_panel].append(name)
    yield "# Commands"
    yield "What `--help` says of each. [The command line](cli.md) has output formats and exit statuses."
    links = {panel: [f"[{name}](#benchfleet-{name})" for name in names] for panel, names in panels.items()}
    yield table(("to", "commands"), [(panel, ", ".join(each)) for panel, each in links.items()])
    yield "## Filters"
    yield "The commands that read results share these. [Queries](queries.md#filters) has their rules."
    yield table(("option", "meaning"), filters)
    yield from command_section("benchfleet", root, set(filters))
    for name in (name for names in panels.values() for name in names):
        for path, command in walk(root.commands[name], f"benchfleet {name}"):
            yield from command_section(path, command, set(filters))


def spellings(setting):
    if setting.form == "flag":
        return code(setting.option, f"--no-{setting.option[2:]}")
    return code(f"{setting.option} {setting.metavar}", *setting.aliases)


def options():
    rules = {key: f" [Rules]({page})" for page, keys in RULES.items() for key in keys.split()}
    yield "# Sweep keys and options"
    yield (
        "Each is a key of a [sweep file](sweeps.md), and an option of `run`, `submit` and `ab`.\n"
        "[`model`, `callable` and `command`](sweeps.md#settings) are those commands' argument."
    )
    for topic, settings in settings_by_topic().items():
        rows = [
            (code(each.key), spellings(each), prose(each.help) + rules.get(each.key, ""))
            for each in settings
            if not each.stands_for
        ]
        if rows:
            yield f"## {topic}"
            yield table(("key", "option", "meaning"), rows)
    own = {each.key: each for topic in settings_by_topic().values() for each in topic if each.stands_for}
    specs = [spec for spec in RUNTIMES.working().values() if spec.worker.startswith("benchfleet_worker.")]
    specs.sort(key=lambda spec: spec.name)
    yield "## Runtimes"
    yield "A runtime's own options are [given with `--option` or `options`](runtimes.md#giving-options)."
    yield table(
        ("runtime", "is the default for", "also runs", "backends"),
        [(code(s.name), code(*s.file_types), code(*s.also_runs), code(*s.backends)) for s in specs],
    )
    for spec in (spec for spec in specs if spec.options):
        yield f"### {spec.name}"
        keys = {key: f"{code(key)}, {spellings(each)}" for key, each in own.items()}
        yield table(
            ("option", "values", "own key and option", "meaning"),
            [(code(o.title), code(o.values), keys.get(o.key, ""), prose(o.help)) for o in spec.options],
        )


def routes():
    api = create_app(None, None, "", 0)
    schema = api.openapi()

    def query(operation):
        return [each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"]

    def body(operation):
        given = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
        shape = given.get("schema", {})
        name = shape.get("$ref", "").rpartition("/")[2]
        return schema["components"]["schemas"].get(name, shape).get("properties", ())

    filters = [
        n for n in query(schema["paths"][f"{API_PREFIX}/results"]["get"]) if n not in ("limit", "cursor")
    ]
    groups = defaultdict(list)
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            role = next(iter(operation["x-roles"]), "none")
            if role == "worker":
                continue
            names = query(operation)
            takes = code(*names)
            if set(filters) <= set(names):
                takes = f"the filters, {code(*(n for n in names if n not in filters))}"
            if fields := body(operation):
                takes = f"{takes} body: {code(*fields)}".strip()
            does = operation["description"].partition(ROLE_HEADING)[0].strip()
            about = f"{operation['summary'].capitalize()}. {prose(does)}".strip()
            groups[operation["tags"][0]].append((code(f"{method.upper()} {path}"), role, takes, about))
    yield "# HTTP routes"
    yield (
        "[API](api.md#http) has tokens, paging and errors. `role` is the least [role](security.md#roles)\n"
        f"that may call a route. `{API_PREFIX}/openapi.json` has the type of every field and reply."
    )
    yield f"The [filters](queries.md#filters) are {code(*filters)}."
    for tag, rows in groups.items():
        yield f"## {tag.capitalize()}"
        yield table(("route", "role", "takes", "does"), rows)


def pages():
    return {
        REFERENCE / f"{parts.__name__}.md": "\n\n".join([NOTICE, *filter(None, parts())]) + "\n"
        for parts in (commands, options, routes)
    }


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text)
