"""OpenVINO."""

import sys

# Importing openvino imports its converters, which write a client id and report the import to Google
# Analytics. It does without them where they can't be imported.
sys.modules.update(dict.fromkeys(("openvino.tools.ovc", "openvino.tools.mo", "openvino_telemetry")))  # type: ignore[arg-type]

from benchfleet_agents.runtimes.ov.model import load  # noqa: E402

__all__ = ["load"]
