"""The token rates that benchfleet reports, and a case's wall time, over those of the runtime used by hand.

Run `python -m benchmarks.language_models --genai FOLDER --gguf FILE` from the checkout, on an idle Linux
machine. It exits 1 on a miss. Each side warms up once and times five requests, in fresh processes.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchfleet_contract.metrics import DECODE_RATE, PREFILL_RATE
from benchfleet_worker.runtimes.registry import runtime_named
from benchmarks._rounds import report_ratio, take_turns
from tests.support import gguf_models
from tests.support.genai import genai_folder
from tests.support.shell import Shell

TOLERANCE, MOST_WALL_TIME = 0.03, 1.2


class Work(NamedTuple):
    prompt_tokens: int
    new_tokens: int
    threads: int


class Figures(NamedTuple):
    prefill: float
    decode: float
    wall_s: float


def by_benchfleet(shell: Shell, model: Path, work: Work) -> Figures:
    """A case's wall time is what it adds to a sweep: from the end of a short job before it to its own."""
    cases = [{"model": str(model), **each._asdict()} for each in (Work(1, 0, 1), work)]
    sweep = {"devices": "kind=cpu", "max_repeats": 0, "benchmarks": cases}
    (shell.folder / "sweep.yaml").write_text(json.dumps(sweep))
    results = shell.json(f"run {shell.folder / 'sweep.yaml'}")
    [result] = (each for each in results if DECODE_RATE in each["metrics"])
    jobs = sorted(shell.json(f"jobs --sweep {result['sweep']}"), key=lambda job: job["id"])
    began, ended = (datetime.fromisoformat(job["finished_at"]) for job in jobs)
    prefill, decode = (result["metrics"][name]["value"] for name in (PREFILL_RATE, DECODE_RATE))
    return Figures(prefill, decode, (ended - began).total_seconds())


def _printed(argv: Sequence[str | Path], variables: Mapping[str, str]) -> bytes:
    """In a session of its own, as an agent is: Linux shares a busy CPU between sessions, not processes."""
    env = {**os.environ, **variables}
    return subprocess.check_output(argv, env=env, stderr=subprocess.DEVNULL, start_new_session=True)


def by_genai_loop(shell: Shell, model: Path, work: Work) -> Figures:
    """In the same Python as benchfleet's agent."""
    python = next(shell.folder.glob("home/environments/genai-*/bin/python"), sys.executable)
    argv = [python, Path(__file__).with_name("_genai_bare_loop.py"), model, *map(str, work)]
    began = time.monotonic()
    printed = _printed(argv, runtime_named("genai").variables)
    prefill, decode = map(float, printed.split())
    return Figures(prefill, decode, time.monotonic() - began)


def by_llama_bench(shell: Shell, model: Path, work: Work) -> Figures:
    """The one on the PATH, as benchfleet's worker finds it."""
    prompt, new, threads = work
    began, rates = time.monotonic(), []
    for test in (f"-p {prompt} -n 0", f"-p 0 -n {new} -d {prompt}"):
        argv = ["llama-bench", "-m", model, *f"{test} -t {threads} -ngl 0 -dev none -o jsonl".split()]
        printed = _printed(argv, {})
        rates.append(median(json.loads(printed)["samples_ts"]))
    return Figures(*rates, time.monotonic() - began)


BY_HAND: dict[str, Callable[[Shell, Path, Work], Figures]] = {"genai": by_genai_loop, "gguf": by_llama_bench}
"""By the option that gives the model."""


def compare(name: str, shell: Shell, model: Path, work: Work, rounds: int) -> bool:
    by_benchfleet(shell, model, Work(1, 1, 1))  # The runtime's environment and the caches.
    sides = {
        "bare": partial(BY_HAND[name], shell, model, work),
        "ours": partial(by_benchfleet, shell, model, work),
    }
    taken = take_turns(sides, rounds)
    bare, ours = (list(zip(*taken[side], strict=True)) for side in sides)
    print("{}: by hand, {:.1f} and {:.1f} tokens/s in {:.1f} s".format(name, *map(median, bare)))
    met = [
        report_ratio(f"{part:8}", ours[n], bare[n], TOLERANCE) for n, part in enumerate(("prefill", "decode"))
    ]
    wall = median(a / b for a, b in zip(ours[2], bare[2], strict=True))
    print(f"  wall    {wall:.3f}x  {'within' if wall <= MOST_WALL_TIME else 'MISSES'} {MOST_WALL_TIME}x")
    return all(met) and wall <= MOST_WALL_TIME


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in BY_HAND:
        parser.add_argument(f"--{name}", type=Path, metavar="MODEL")
    parser.add_argument("--rounds", type=int, default=5, help="at least 2")
    for name, default in Work(64, 32, 1)._asdict().items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=default)
    options = vars(parser.parse_args())
    work = Work(*(options[name] for name in Work._fields))
    models = {name: options[name].absolute() for name in BY_HAND if options[name]}
    with TemporaryDirectory() as folder:
        if not shutil.which("llama-bench") and ("gguf" in models or not models):
            os.environ["PATH"] += f":{Path(gguf_models.llama_bench()).parent}"
        shell = Shell(Path(folder), PATH=os.environ["PATH"])
        if not models:
            print("No model was given, so these have random weights.")
            models["genai"] = genai_folder(Path(folder, "random"), layers=32, width=1024, context=4096)
            models["gguf"] = gguf_models.tiny(Path(folder, "random.gguf"), layers=4, width=768, context=4096)
        met = [compare(name, shell, model, work, options["rounds"]) for name, model in models.items()]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
