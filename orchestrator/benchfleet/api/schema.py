"""The OpenAPI schema, with what FastAPI can't learn from the routes: roles, errors, paging and examples."""

import ast
import inspect
import sys
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts
from pydantic import BaseModel

from benchfleet.api import examples
from benchfleet.api.dependencies import WithRole
from benchfleet_contract.base import PRINTABLE, Message, Request
from benchfleet_contract.http import API_PREFIX, MAX_PAGE_ROWS, NEXT_CURSOR_HEADER

Schema = dict[str, Any]

ROLE_HEADING = "**Role:**"
_INTRODUCTION = f"""\
[Back to the dashboard](/)

**Tokens.** Send `Authorization: Bearer TOKEN`; here, press Authorize. \
`benchfleet token create NAME --role submit` makes one. Each route names the roles that may call it.

**Paging.** A route that takes `limit` and `cursor` returns one page, as a JSON array. If there is more, the \
reply has the header `{NEXT_CURSOR_HEADER}`: send the same request again with that as `cursor`, until a \
reply comes without it. `limit` is 100 by default, and at most {MAX_PAGE_ROWS:,}.

**Errors** are `{{"detail": "the message"}}`. Times are in UTC. In an example, put an id of yours for a word \
in capitals.

**A first sweep.** Upload a model under its SHA-256, post the sweep, and read the result:

```sh
{examples.FIRST_SWEEP}```
"""
_PRIVATE = "workers (private)"
_TAGS = {
    "sweeps": "Run benchmarks, and follow their jobs.",
    "artifacts": "The files that a sweep needs, by their SHA-256.",
    "results": "Query and compare what was measured.",
    "devices": "The fleet, its use and its health.",
    "alerts": "Steps and drifts in the history, and their incidents.",
    "schedules": "Sweeps that run by the clock.",
    "corrections": "List series, and rename, move, exclude or delete history.",
    "transfer": "Import and export.",
    "tokens": "Who may call.",
    "health": "For monitoring.",
    _PRIVATE: "What workers call. These may change in any release.",
}
# FastAPI's name for the body of a 422. `api.app` gives every error this one shape.
_ERROR = "HTTPValidationError"
_ERRORS = {
    "400": "The request can't be carried out as it is written.",
    "401": "The token is missing, unknown, revoked, or off since a restore.",
    "403": "The token may not do this.",
    "404": "The request names something that doesn't exist.",
    "409": "The thing has moved on, or someone else holds it.",
    "413": "The body is over its limit.",
    "503": "The coordinator can't use its database, its disk or a source. Trying again may work.",
}
_NEXT_CURSOR = {"description": "The next page's `cursor`, if there is one.", "schema": {"type": "integer"}}
_PAGING = {"limit": "The most rows in this page.", "cursor": f"The last reply's `{NEXT_CURSOR_HEADER}`."}


def describe(api: FastAPI, schema: Schema) -> None:
    bearer = {"type": "http", "scheme": "bearer", "description": "From `benchfleet token create`."}
    schema["info"]["description"] = _INTRODUCTION
    schema["components"]["securitySchemes"] = {"token": bearer}
    schema["security"] = [{"token": []}]
    schema["tags"] = [{"name": name, "description": about} for name, about in _TAGS.items()]
    _describe_models(schema["components"]["schemas"])
    for route in iter_route_contexts(api.routes):
        for method in route.methods or ():
            if operation := schema["paths"].get(route.path_format, {}).get(method.lower()):
                title = f"{method} {str(route.path_format).removeprefix(API_PREFIX)}"
                _describe_access(operation, method, route.dependant)
                _describe_request(operation, title, route.dependant)
    ranks = {
        path: min(list(_TAGS).index(each["tags"][0]) for each in operations.values())
        for path, operations in schema["paths"].items()
    }
    schema["paths"] = {path: schema["paths"][path] for path in sorted(ranks, key=ranks.__getitem__)}


def _describe_access(operation: Schema, method: str, dependant: Any) -> None:
    roles = next((each.call.roles for each in dependant.dependencies if isinstance(each.call, WithRole)), ())
    needs = f"{ROLE_HEADING} {' or '.join(f'`{role}`' for role in roles) or 'none, and no token'}."
    operation["description"] = f"{operation.get('description', '')}\n\n{needs}".strip()
    operation["x-roles"] = list(roles)
    if not roles:
        operation["security"] = []
        return
    if roles[0] == "worker":
        operation["tags"] = [_PRIVATE]
    has_body = "requestBody" in operation
    applies = {"404": "parameters" in operation or has_body, "409": method != "GET", "413": has_body}
    content = {"application/json": {"schema": {"$ref": f"#/components/schemas/{_ERROR}"}}}
    for status, meaning in _ERRORS.items():
        if applies.get(status, True):
            operation["responses"][status] = {"description": meaning, "content": content}


def _describe_request(operation: Schema, title: str, dependant: Any) -> None:
    meanings = dict(_PAGING)
    for parameter in dependant.query_params:
        if isinstance(model := parameter.field_info.annotation, type):
            meanings |= _meanings(model)
    for parameter in operation.get("parameters", ()):
        name = parameter["name"]
        if name in meanings:
            parameter.setdefault("description", meanings[name])
        if name in examples.PARAMETERS.get(title, ()):
            parameter["example"] = examples.PARAMETERS[title][name]
        if name == "cursor":
            operation["responses"]["200"]["headers"] = {NEXT_CURSOR_HEADER: _NEXT_CURSOR}
            operation["description"] += f" **Paged:** pass the reply's `{NEXT_CURSOR_HEADER}` as `cursor`."
    if title in examples.BODIES:
        operation["requestBody"]["content"]["application/json"]["example"] = examples.BODIES[title]


def _describe_models(components: Schema) -> None:
    components.pop("ValidationError", None)
    components[_ERROR] = {
        "type": "object",
        "description": "The body of every error.",
        "properties": {"detail": {"type": "string"}},
        "required": ["detail"],
    }
    models = {model.__name__: model for base in (Request, Message) for model in _descendants(base)}
    for component in components.values():
        if model := models.get(component.get("title")):
            for name, meaning in _meanings(model).items():
                component["properties"].get(name, {}).setdefault("description", meaning)
    _give_plain_samples(components)


def _give_plain_samples(part: object) -> None:
    """For a pattern, Swagger UI would make up random text."""
    if isinstance(part, dict):
        if part.get("pattern") == PRINTABLE:
            part["examples"] = ["string"]
        part = list(part.values())
    for each in part if isinstance(part, list) else ():
        _give_plain_samples(each)


def _descendants(model: type[BaseModel]) -> Iterator[type[BaseModel]]:
    for child in model.__subclasses__():
        yield child
        yield from _descendants(child)


@cache
def _meanings(model: type) -> dict[str, str]:
    """The fields' docstrings. Pydantic can read them too, but then does so at every command's start."""
    if not model.__module__.startswith("benchfleet"):
        return {}
    inherited = {name: text for base in model.__bases__ for name, text in _meanings(base).items()}
    return inherited | {
        ast.unparse(field.target): str(after.value.value)
        for field, after in pairwise(_classes(model.__module__).get(model.__name__, ()))
        if isinstance(field, ast.AnnAssign)
        and isinstance(after, ast.Expr)
        and isinstance(after.value, ast.Constant)
    }


@cache
def _classes(module: str) -> dict[str, list[ast.stmt]]:
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {node.name: node.body for node in tree.body if isinstance(node, ast.ClassDef)}
