import re

from tests.support.dashboard import visitor


def test_every_route_is_listed_and_every_type_leads_to_its_object(bench, web):
    html = web.get("/docs").text
    schema = web.get("/docs/openapi.json").json()
    assert schema == bench.get("/openapi.json")
    for path, methods in schema["paths"].items():
        for method in methods:
            assert f"<b>{method.upper()}</b> {path}<" in html
    linked = set(re.findall(r'href="#(object-[\w-]+)"', html))
    assert "object-Result" in linked and linked <= set(re.findall(r'id="([\w-]+)"', html))


def test_a_stranger_sees_neither_docs_nor_metrics(bench):
    for path in ("/docs", "/docs/openapi.json", "/metrics"):
        assert visitor(bench).get(path, follow_redirects=False).status_code in (303, 401)
