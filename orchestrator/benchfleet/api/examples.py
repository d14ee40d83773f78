"""The examples in the OpenAPI schema. A test sends each of them."""

import base64
import hashlib
import json
from typing import Any

# An ONNX model of one Relu, small enough to paste.
_MODEL_BASE64 = "CAg6OwoMCgF4EgF5IgRSZWx1EgFnWhMKAXgSDgoMCAESCAoCCAEKAghAYhMKAXkSDgoMCAESCAoCCAEKAghAQgIQDQ=="
MODEL = base64.b64decode(_MODEL_BASE64)
_SHA256 = hashlib.sha256(MODEL).hexdigest()
_FILE = {"name": "relu.onnx", "sha256": _SHA256, "size": len(MODEL)}
_CASE = {"name": "relu", "model": {"source": "/models/relu.onnx", "entry": "relu.onnx", "files": [_FILE]}}
_SWEEP = {
    "name": "relu",
    "cases": [{"case": _CASE | {"threads": 1, "iterations": 100}, "labels": {"branch": "main"}}],
}
_RESULT = {"id": "old-1", "name": "resnet50", "source": "csv", "device": "Pixel 6", "median_ms": 41.5}

BODIES: dict[str, Any] = {
    "POST /artifacts/missing": [_SHA256],
    "POST /sweeps/plan": _SWEEP,
    "POST /sweeps": _SWEEP,
    "POST /schedules": {"name": "nightly", "sweep": _SWEEP, "cron": "0 2 * * *", "timezone": "Europe/Paris"},
    "PATCH /schedules/{name}": {"cron": "30 3 * * 1-5"},
    "PATCH /alerts": {"ids": ["ALERT_ID"], "state": "acknowledged"},
    "POST /alerts/confirm": {"ids": []},
    "PUT /alerts/thresholds": {"name": "resnet*", "min_change_pct": 5},
    "PATCH /incidents": {"ids": ["INCIDENT_ID"], "state": "dismissed"},
    "POST /imports": {
        "file": "old.csv",
        "tool": "csv",
        "results": [_RESULT | {"measured_at": "2026-01-31T02:00:00Z"}],
    },
    "POST /imports/surroundings": {"thresholds": [{"name": "bert*", "min_change_pct": 3}]},
    "POST /imports/schedule": {
        "name": "weekly",
        "cron": "0 2 * * 0",
        "timezone": "UTC",
        "submitter": "ann",
        "sweep": _SWEEP,
    },
    "POST /series/rename": {"old": "resnet50", "new": "resnet-50", "where": {"device": ["Pixel 6"]}},
    "POST /series/move": {"to": "archive", "where": {"name": "resnet-50"}},
    "POST /exclusions": {"results": ["old-1"], "reason": "the phone was in the sun"},
    "POST /deletions": {"results": ["old-1"], "dry_run": True},
    "PATCH /devices/{name}": {"set_labels": {"rack": "a"}},
    "PUT /devices/{name}/reservation": {"reserved_for": "ann"},
    "POST /devices/{name}/replace": {"new": "shelf-2", "reason": "cracked screen"},
    "POST /devices/{name}/retire": {"reason": "swollen battery"},
    "POST /tokens": {"name": "ci", "role": "submit"},
    "POST /tokens/enable": {"names": ["ci"]},
}
"""In an order in which they work, in a lab that has the devices shelf-1 and shelf-2."""

PARAMETERS: dict[str, dict[str, Any]] = {
    "PUT /artifacts/{sha256}": {"sha256": _SHA256},
    "POST /artifacts/room": {"size": len(MODEL)},
    "GET /compare": {"base": "branch=main", "head": "branch=pr"},
    "GET /rank": {"of": "branch=main", "by": ["device"]},
    "DELETE /alerts/thresholds": {"name": "resnet*"},
}
"""Only required ones, since Swagger UI fills an example in."""

FIRST_SWEEP = f"""\
api() {{ curl -sS --fail-with-body -H "Authorization: Bearer $BENCHFLEET_TOKEN" \\
  "$BENCHFLEET_URL/api/v1$@"; }}
echo {_MODEL_BASE64} | base64 -d > relu.onnx
api /artifacts/{_SHA256} -T relu.onnx
api /sweeps -H 'Content-Type: application/json' -d '{json.dumps(_SWEEP)}'
api '/results?name=relu'  # once its job has ended
"""
