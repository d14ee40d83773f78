import io
import json

import onnx

from benchfleet.api import examples
from benchfleet_contract.http import API_PREFIX, NEXT_CURSOR_HEADER
from tests.limits.test_roles import API, by_route
from tests.support.bench import device
from tests.support.bench_client import client_of
from tests.support.dashboard import visitor


def test_a_browser_gets_the_schema_of_the_api(bench, web):
    assert web.get("/docs/openapi.json").json() == bench.get("/openapi.json")


def test_a_stranger_sees_neither_docs_nor_metrics(bench):
    for path in ("/docs", "/docs/openapi.json", "/metrics"):
        assert visitor(bench).get(path, follow_redirects=False).status_code in (303, 401)


def operations(schema):
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            yield f"{method.upper()} {path.removeprefix(API_PREFIX)}", operation


def test_every_route_has_its_role_and_its_schemas_and_the_private_ones_come_last(bench):
    schema = bench.get("/openapi.json")
    described = dict(operations(schema))
    assert next(iter(described)) == "POST /sweeps"
    assert schema["tags"][-1]["name"] == described["POST /attempts/steps"]["tags"][0]
    for title, operation in described.items():
        roles = by_route(API).get(tuple(title.replace("/tokens/{name}", "/tokens/{name:path}").split()), [])
        assert operation["x-roles"] == roles and all(role in operation["description"] for role in roles), (
            title
        )
        assert operation["tags"][0] in [tag["name"] for tag in schema["tags"]], title
        for part in (operation.get("requestBody", {}), operation["responses"].get("200", {})):
            for content in part.get("content", {}).values():
                assert {"$ref", "items", "additionalProperties", "anyOf"} & {*content["schema"]} or (
                    content["schema"].get("type") == "string"
                ), title
    models = schema["components"]["schemas"]
    assert "submitter" in models["SweepRequest"]["properties"]["project"]["description"]
    assert NEXT_CURSOR_HEADER in described["GET /results"]["description"]
    assert (
        "glob"
        in next(p for p in described["GET /results"]["parameters"] if p["name"] == "name")["description"]
    )


def test_every_example_works(bench):
    described = dict(operations(bench.get("/openapi.json")))
    bench.beat(device("shelf-1"), device("shelf-2"), device("host", "cpu"))
    nights = [f"net,host,2026-01-{day:02},{10 + day // 20 * 4 + day % 3 / 50},main" for day in range(1, 31)]
    history = [
        "name,device,measured_at,median_ms,branch",
        *nights,
        "net,host,2026-02-01,9,pr",
        "net,shelf-2,2026-02-01,9,main",
    ]
    client = client_of(bench)
    client.import_file(io.BytesIO("\n".join(history).encode()))
    client.finish_importing()
    (alert,) = client.alerts()
    bench.call(
        "PUT",
        f"/artifacts/{examples.PARAMETERS['PUT /artifacts/{sha256}']['sha256']}",
        content=examples.MODEL,
    )
    onnx.checker.check_model(examples.MODEL)
    for title in dict.fromkeys([*examples.BODIES, *examples.PARAMETERS]):
        (method, path), operation = title.split(), described.pop(title)
        if title == "PUT /artifacts/{sha256}":
            continue
        body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("example")
        text = json.dumps(body).replace("ALERT_ID", alert.id).replace("INCIDENT_ID", alert.incident)
        query = {
            each["name"]: each["example"] for each in operation.get("parameters", ()) if "example" in each
        }
        path = path.format(name="nightly" if path.startswith("/schedules") else "shelf-1")
        bench.call(method, path, params=query, json=json.loads(text))
    assert [
        title
        for title, each in described.items()
        if "requestBody" in each and "worker" not in each["x-roles"]
    ] == []
