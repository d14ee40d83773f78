"""Put the demo's models in examples/models. They ship inside the `onnx` package, so no network is needed.

They are real architectures with constant weights: good for timing, useless for predictions.
"""

import shutil
from importlib.resources import files
from pathlib import Path

folder = Path(__file__).with_name("models")
folder.mkdir(exist_ok=True)
for name in ("squeezenet", "shufflenet", "resnet50"):
    shutil.copyfile(
        str(files("onnx") / f"backend/test/data/light/light_{name}.onnx"), folder / f"{name}.onnx"
    )
