"""A two-stage pipeline on the stand-in phone, against the sum of its stages run alone.

python -m benchmarks.pipeline [--rounds N] [--seconds S]
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks._rounds import report_ratio, round_options
from tests.rig.phones import PhoneRig
from tests.support import models
from tests.support.shell import Shell

TOLERANCE, REPEAT = 0.03, 10
SUBJECTS = {
    "encoder": {"model": "encoder.onnx"},
    "decoder": {"model": "decoder.onnx"},
    "pipeline": {
        "stages": [
            {"model": "encoder.onnx"},
            {"model": "decoder.onnx", "repeat": REPEAT, "feeds": {"x": "encoder.y"}},
        ]
    },
}


def main() -> int:
    options, names = round_options(__doc__, rounds=21), list(SUBJECTS)
    benchmarks = [
        {"name": name, "params": {"round": number}, **SUBJECTS[name]}
        for number in range(options.rounds)
        for name in names[number % 3 :] + names[: number % 3]
    ]
    settings = {"devices": "kind=android", "threads": 1, "cooldown": 0, "max_repeats": 0}
    with TemporaryDirectory() as scratch, PhoneRig(Path(scratch, "rig")) as rig:
        rig.plug(model="Pixel 8", serial="A1")
        shell = Shell(Path(scratch, "user"), **rig.env)
        models.matmul_chain(shell.folder / "encoder.onnx", size=256, depth=12)
        models.matmul_chain(shell.folder / "decoder.onnx", size=256, depth=2)
        sweep = {**settings, "min_time": options.seconds, "benchmarks": benchmarks}
        (shell.folder / "sweep.json").write_text(json.dumps(sweep))
        results = sorted(shell.json("run sweep.json"), key=lambda result: result["params"]["round"])
    encoder, decoder, whole = ([each for each in results if each["name"] == name] for name in names)
    times = [each["median_ms"] for each in whole]
    parts = [sum(each["metrics"][f"stage.{name}_ms"]["value"] for name in names[:2]) for each in whole]
    alone = [a["median_ms"] + REPEAT * b["median_ms"] for a, b in zip(encoder, decoder, strict=True)]
    print("The pipeline's median over the sum of its stages: as its parts, and run alone")
    within = [report_ratio("parts", times, parts, TOLERANCE), report_ratio("alone", times, alone, TOLERANCE)]
    return int(not all(within))


if __name__ == "__main__":
    sys.exit(main())
