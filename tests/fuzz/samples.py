"""Requests that succeed, and ways to spoil one value in each. Random bodies seldom get past validation."""

from benchfleet_contract.attempts import PROTOCOL_VERSION
from tests.support.bench import ARTIFACT, MODEL_SHA256, case, device

_TEXT = ["a\0b", "\ud800", "", " ", "%", "[", "a=b", "a=\0", "é\u2028\U0001f600", "x.99999999999999999999"]
_LONG = "".join(chr(0x4E00 + number * 7919 % 20_000) for number in range(1999))
_NUMBERS = [0, -1, 2**31, 2**63, 10**400, 1e30, 1.7e308, -1.7e308, 5e-324, float("inf"), float("nan")]
_TIMES = [
    "0001-01-01T00:00:00+23:59",
    "9999-12-31T23:59:59-23:59",
    "0001-01-01",
    "9999-12-31",
    "2026-01-01T00:00",
]


def _awkward(value):
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return _NUMBERS
    if isinstance(value, str):
        return _TIMES if value[:3] == "202" else [*_TEXT, _LONG]
    return [type(value)()] if value else []


def spoilings(value, place=()):
    """Each place in it, with each awkward value for that place."""
    yield from ((place, each) for each in _awkward(value))
    if isinstance(value, list) and value and isinstance(value[0], float):
        yield from ((place, [each] * len(value)) for each in _NUMBERS)
    if isinstance(value, dict):
        if "k" in value:
            yield from ((place, {key: value["k"]}) for key in [*_TEXT, _LONG[:200]])
        for key, part in value.items():
            yield from spoilings(part, (*place, key))
    elif isinstance(value, list) and value:
        yield place, value * 2
        yield from spoilings(value[0], (*place, 0))


def spoilt(value, place, awkward):
    if not place:
        return awkward
    copy = value.copy()
    copy[place[0]] = spoilt(value[place[0]], place[1:], awkward)
    return copy


WHEN = "2026-01-01T00:00:00Z"
FREE = {"k": "v", "n": 1.5}
_READING = {
    "temperature_c": 40.0,
    "battery_pct": 50.0,
    "throttled": True,
    "throttle_reasons": ["heat"],
    "clocks_mhz": {"k": 1.0},
    "other_processes": 1,
}
_CONDITIONS = {
    "before": _READING,
    "limit_c": 45.0,
    "waited_s": 1.0,
    "gave_up": ["battery"],
    "competing_load": 1.0,
}
_RUN = {
    "cooldown_s": 1.0,
    "conditions": _CONDITIONS,
    "environment": FREE | {"os": "linux", "driver": "1"},
    "caveats": [{"code": "c", "message": "m"}],
}
_BARE = {"backend": "cpu", "runtime_version": "1", "samples_ms": [1.0, 2.0] * 6, "cooldown_s": 0.0}
MEASUREMENT = (
    _BARE
    | _RUN
    | {
        "warmup_ms": [1.0],
        "load_ms": 1.0,
        "peak_memory_mb": 1.0,
        "profile": [{"name": "n", "op_type": "Conv", "provider": "CPU", "ms": 1.0}],
    }
)
_FILTERS = {
    **{
        "name": "m",
        "device": ["pixel"],
        "label": ["a=b"],
        "param": ["a=1"],
        "runtime": "r",
        "backend": "cpu",
    },
    **{"runtime_version": "1", "since": WHEN, "until": WHEN, "latest": False},
}


def sweep(number):
    settings = {"params": FREE, "dims": {"k": 1}, "shapes": {"k": [1]}, "options": {"provider.k": "v"}}
    placed = case(devices=["pixel"], labels={"k": "v"}, timeout=9.0, min_time=1.0, **settings)
    return {"name": "s", "request_id": f"r{number}", "cases": [placed | {"queue_timeout": 9999.0}]}


def entry(number):
    named = {
        "name": "i",
        "device": "d",
        "device_key": "k",
        "runtime": "r",
        "runtime_version": "1",
        "source": "csv",
    }
    origin = {"model_source": "m", "sweep": "s", "job": "s.1", "import_id": "i", "purpose": "user"}
    figures = {"iterations": 3, "median_ms": 1.0, "items_per_s": 1.0, "params": FREE, "labels": {"k": "v"}}
    return MEASUREMENT | named | origin | figures | {"id": f"r{number}", "measured_at": WHEN}


def _batch(*results):
    return {"body": {"file": "f", "tool": "csv", "results": list(results)}}


def _disposable_result(lab):
    name = f"disposable{next(lab.numbers)}"
    entry = {"id": name, "name": name, "source": "imported", "mean_ms": 1.0}
    lab.bench.call("POST", "/imports", json=_batch(entry)["body"])
    return name


def _disposable_series(lab):
    (series,) = lab.bench.get("/series", name=_disposable_result(lab))
    return series


def _renaming(lab, _):
    series = _disposable_series(lab)
    where = {"series": [series["id"]], "name": "d*"}
    return {"body": {"old": series["name"], "new": "renamed", "where": where, "reason": "r"}}


def _series_form(lab, _):
    series = _disposable_series(lab)
    return {"body": {"series": series["id"], "old": series["name"], "to": "other", "reason": "r"}}


def _step(lab, kind=None, **step):
    return {
        "secret": lab.bench.secret("w2", "worker"),
        "body": {"steps": [{"attempt": lab.attempt(**kind or {}), **step}]},
    }


def _heartbeat(lab, number):
    facts = {
        "model": "m",
        "remedy": "r",
        "facts": {"k": "v"},
        "labels": {"k": "v"},
        "claims": {"k": "shared"},
    }
    report = device(f"d{number}", temperature_c=1.0, **facts)
    report["offers"][0]["unavailable"] = "why"
    return {
        "path": {"name": "w3"},
        "body": {"protocol": PROTOCOL_VERSION, "version": "1", "devices": [report], "attempts": ["a"]},
    }


def _surroundings(lab, number):
    carried = {"key": f"c{number}", "name": f"c{number}", "kind": "cpu", "model": "m", "facts": {"k": "v"}}
    record = {
        "id": f"i{number}",
        "file": "f",
        "tool": "t",
        "imported_by": "a",
        "imported_at": WHEN,
        "added": 1,
    }
    return {
        "body": {
            "devices": [carried],
            "imports": [record],
            "thresholds": [{"name": "t", "min_change_pct": 1.0}],
        }
    }


def _alert(lab, number):
    ids = [f"{side}{number}" for side in ("before", "after")]
    results = [{"id": each, "name": f"a{number}", "source": "csv", "median_ms": 1.0} for each in ids]
    lab.bench.call("POST", "/imports", json=_batch(*results)["body"])
    fresh = {"id": f"a{number}", "before_result": ids[0], "after_result": ids[1], "state": "acknowledged"}
    return {"body": {"alerts": [lab.alert | fresh]}}


def _schedule(number):
    return {
        "sweep": {"name": "s", "cases": [case(devices=["pixel"])]},
        "cron": "0 * * * *",
        "timezone": "UTC",
        "file": "f",
    }


def _new_schedule(lab, number):
    lab.bench.call("POST", "/schedules", json=_schedule(number) | {"name": f"gone{number}"})
    return {"path": {"name": f"gone{number}"}}


def _spares(lab, n, body):
    lab.bench.beat(device(f"old{n}"), device(f"new{n}"), worker="spares")
    return {"path": {"name": f"old{n}"}, "body": body}


def _revocable(lab, number):
    lab.bench.secret(f"gone{number}", "read")
    return {"path": {"name": f"gone{number}"}}


def _of_paired_sweep(lab, _):
    return {"path": {"sweep": lab.paired_job.partition(".")[0]}}


def _of_alert(lab, _):
    return {"path": {"alert_id": lab.alert["id"]}}


def _of_incident(lab, _):
    return {"path": {"incident_id": lab.alert["incident"]}}


def _of_sweep(lab, _):
    return {"path": {"sweep": lab.result["sweep"]}}


def _query(**query):
    return lambda *_: {"query": query}


def _named(name, **more):
    return lambda *_: {"path": {"name": name}, **more}


_PAGE = {"limit": 2, "cursor": 5}
_PRINTED = {
    "stdout": "name,mean_ms\nx,1\n",
    "stderr": "e",
    "program_sha256": "a",
    "device_kind": "cpu",
    "age_s": 1.0,
}
_PAIRS = [_BARE | {"side": side} for side in "AB" * 6]

API = [
    *((f"GET {path}", _query(**_FILTERS, **_PAGE)) for path in ("/results", "/history", "/export/results")),
    ("GET /results", lambda lab, _: {"query": {"sweep": lab.result["sweep"]}}),
    ("GET /compare", _query(base="device=pixel", head="backend=cpu", name="m", since=WHEN)),
    ("GET /rank", _query(of="runtime=onnxruntime", by=["name"], since=WHEN)),
    ("GET /alerts", _query(name="m", device=["pixel"], since=WHEN, **_PAGE)),
    ("GET /incidents", _query(name="m", device=["pixel"], since=WHEN, **_PAGE)),
    ("GET /incidents/{incident_id}", _of_incident),
    ("GET /alerts/{alert_id}", _of_alert),
    ("GET /devices", _query(selector=["pixel"], usage_days=3)),
    ("GET /devices/usage", _query(selector=["pixel"], days=3)),
    ("GET /devices/checks", _query(device="pixel", **_PAGE)),
    *((f"GET {path}", _query(**_PAGE)) for path in ("/sweeps", "/imports", "/export/alerts")),
    ("GET /jobs", lambda lab, _: {"query": {"sweep": lab.result["sweep"], **_PAGE}}),
    ("GET /jobs/{job}/log", lambda lab, _: {"path": {"job": lab.result["job"]}}),
    ("GET /jobs/{job}/ab", lambda lab, _: {"path": {"job": lab.paired_job}}),
    ("GET /sweeps/{sweep}/ab", _of_paired_sweep),
    ("GET /sweeps/{sweep}", _of_sweep),
    ("GET /sweeps/{sweep}/progress", lambda lab, n: _of_sweep(lab, n) | {"query": {"after": 1}}),
    ("GET /artifacts/{sha256}", lambda *_: {"path": {"sha256": MODEL_SHA256}}),
    ("GET /schedules/{name}", _named("nightly")),
    ("GET /schedules/{name}/firings", _named("nightly", query=_PAGE)),
    (
        "POST /attempts/steps",
        lambda lab, _: _step(lab, phases=[{"phase": "loading", "detail": "d"}]),
    ),
    *(
        (
            "POST /attempts/steps",
            lambda lab, _, kind=kind, outcome=outcome: _step(
                lab, kind, outcome={"status": "succeeded", **outcome}
            ),
        )
        for kind, outcome in [
            ({}, {"measurements": [MEASUREMENT | {"age_s": 1.0, "inputs_per_run": 1, "items_per_run": 1.0}]}),
            ({}, {"status": "job_fault", "error": "e", "log": "l"}),
            ({"runtime": "command"}, {"output": _PRINTED | _RUN}),
            ({"against": {"name": "b", "model": ARTIFACT}}, {"measurements": _PAIRS}),
            ({"health": True}, {"measurements": [_BARE], "error": "e"}),
        ]
    ),
    (
        "POST /attempts/output",
        lambda lab, _: {
            "secret": lab.bench.secret("w2", "worker"),
            "query": {"attempt": lab.attempt(runtime="command", metrics={"wer": {}})},
            "body": _PRINTED | _RUN | {"stdout": '{"wer": 1}', "side": "B"},
        },
    ),
    ("POST /attempts/steps", lambda lab, _: _step(lab, claim="c")),
    ("POST /workers/{name}/heartbeat", _heartbeat),
    ("POST /sweeps/{sweep}/retry", _of_sweep),
    ("POST /sweeps/{sweep}/cancel", _of_sweep),
    *((f"POST {path}", lambda _, n: {"body": sweep(n)}) for path in ("/sweeps", "/sweeps/plan")),
    ("POST /schedules", lambda _, n: {"body": _schedule(n) | {"name": f"s{n}"}}),
    (
        "PATCH /schedules/{name}",
        _named("nightly", body={"cron": "0 * * * *", "timezone": "UTC", "paused": False}),
    ),
    ("POST /schedules/{name}/run", _new_schedule),
    ("DELETE /schedules/{name}", _new_schedule),
    ("POST /imports", lambda _, n: _batch(entry(n))),
    (
        "POST /imports",
        lambda _, n: _batch({"id": f"r{n}", "name": "u", "source": "csv", "mean_ms": 1.0, "rank": 1}),
    ),
    ("POST /imports/surroundings", _surroundings),
    ("POST /imports/surroundings", _alert),
    (
        "POST /exclusions",
        lambda lab, _: {"body": {"results": [lab.result["id"]], "sweeps": [lab.result["sweep"]]}},
    ),
    ("POST /series/rename", _renaming),
    (
        "POST /series/move",
        lambda lab, _: {"body": {"to": "other", "where": {"name": _disposable_result(lab)}}},
    ),
    ("POST /deletions", lambda lab, _: {"body": {"results": [_disposable_result(lab)], "reason": "r"}}),
    ("PATCH /alerts", lambda lab, _: {"body": {"ids": [lab.alert["id"]], "state": "acknowledged"}}),
    ("PATCH /incidents", lambda lab, _: {"body": {"ids": [lab.alert["incident"]], "state": "acknowledged"}}),
    ("POST /alerts/confirm", lambda lab, _: {"body": {"ids": [lab.alert["id"]], "again": False}}),
    ("PUT /alerts/thresholds", lambda *_: {"body": {"name": "t*", "min_change_pct": 5.0}}),
    ("POST /artifacts/missing", lambda *_: {"body": [MODEL_SHA256]}),
    ("POST /tokens", lambda _, n: {"body": {"name": f"t{n}", "role": "read"}}),
    ("DELETE /tokens/{name}", _revocable),
    ("PATCH /devices/{name}", _named("gpu0", body={"set_labels": {"k": "v"}, "remove_labels": ["a"]})),
    ("POST /devices/{name}/checks", _named("gpu0")),
    ("POST /devices/{name}/retire", lambda lab, n: _spares(lab, n, {"reason": "worn"})),
    ("POST /devices/{name}/replace", lambda lab, n: _spares(lab, n, {"new": f"new{n}", "reason": "worn"})),
    (
        "PUT /devices/{name}/reservation",
        _named("gpu0", body={"reserved_for": "ann", "reserved_until": "2027" + WHEN[4:]}),
    ),
    ("DELETE /devices/{name}/reservation", _named("gpu0")),
]

_DAY = "2026-01-01"
_OPTIONS = {"name": "n", "devices": "pixel", "backend": "cpu", "threads": 1, "batch_size": 1, "iterations": 1}
_UPLOAD = {"file": ("m.onnx", b"not a model")}

PAGES = [
    ("GET /series", lambda *_: {"query": {"name": "m*", "project": "ann", "device": "kind=android"}}),
    ("POST /series/rename", _series_form),
    ("POST /series/move", _series_form),
    (
        "POST /edits",
        lambda lab, _: {"body": {"kind": "results", "subject": _disposable_result(lab), "change": "delete"}},
    ),
    (
        "GET /history",
        _query(name="m", device=["pixel"], param=["a=1"], label=["a=b"], since=_DAY, until=_DAY, cursor=1),
    ),
    ("GET /compare", _query(base="device=pixel", head="backend=cpu", name="m", device="pixel")),
    ("GET /alerts", _query(name="m", device="pixel", since=_DAY, **_PAGE)),
    ("GET /incidents", _query(name="m", device="pixel", since=_DAY, **_PAGE)),
    ("GET /incidents/{incident_id}", _of_incident),
    ("GET /alerts/{alert_id}", _of_alert),
    ("POST /incidents/{incident_id}", lambda lab, n: _of_incident(lab, n) | {"body": {"state": "open"}}),
    ("GET /devices", _query(checks_of="pixel", device="PIX", sort="failed", **_PAGE)),
    ("GET /devices/{name}", _named("pixel", query={"days": 3})),
    ("GET /jobs", _query(name="flak", device="gpu", project="night", submitter="ANN", state="succeeded")),
    ("GET /suggestions", _query(field="label", typed="no")),
    ("GET /sweeps", _query(**_PAGE)),
    ("GET /submit", _query(name="n")),
    ("GET /login", _query(next="/")),
    ("GET /static/{name}", _named("style.css")),
    ("GET /sweeps/{sweep}", _of_sweep),
    ("GET /sweeps/{sweep}/ab", _of_paired_sweep),
    ("GET /jobs/{id}/ab", lambda lab, _: {"path": {"id": lab.paired_job}}),
    ("GET /results/{id}", lambda lab, _: {"path": {"id": lab.result["id"]}}),
    ("GET /jobs/{id}", lambda lab, _: {"path": {"id": lab.result["job"]}, "query": {"format": "csv"}}),
    (
        "POST /devices/retire",
        lambda lab, n: {"body": _spares(lab, n, {})["path"] | {"new": f"new{n}", "reason": "worn"}},
    ),
    ("POST /devices", lambda *_: {"body": {"name": "pixel", "drained": False}}),
    (
        "POST /alerts/{id}",
        lambda lab, _: {"path": {"id": lab.alert["id"]}, "query": {"name": "m"}, "body": {"state": "open"}},
    ),
    (
        "POST /alerts",
        lambda lab, _: {"query": {"back": "/"}, "body": {"alert": lab.alert["id"], "state": "open"}},
    ),
    ("POST /login", lambda lab, _: {"body": {"token": lab.bench.secret("root", "admin"), "next": "/"}}),
    ("POST /submit", lambda *_: {"body": _OPTIONS, "files": _UPLOAD}),
    *((f"POST /sweeps/{{sweep}}/{verb}", _of_sweep) for verb in ("retry", "cancel")),
    *((f"POST /schedules/{{name}}/{verb}", _named("nightly")) for verb in ("pause", "resume")),
    *((f"POST /schedules/{{name}}/{verb}", _new_schedule) for verb in ("run", "remove")),
]
