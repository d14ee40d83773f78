"""The OpenAPI schema. The gate checks tokens ahead of routing, so FastAPI can't learn of them from routes."""

from typing import Any

from fastapi import FastAPI

from benchfleet.api.gate import HEALTH_PATH


class DescribedApi(FastAPI):
    def openapi(self) -> dict[str, Any]:
        schema = super().openapi()
        bearer = {"type": "http", "scheme": "bearer", "description": "From `benchfleet token create`."}
        schema["components"]["securitySchemes"] = {"token": bearer}
        schema["security"] = [{"token": []}]
        schema["paths"][HEALTH_PATH]["get"]["security"] = []
        # `api.app` words a validation error as one message, like every other error.
        schema["components"]["schemas"].pop("ValidationError", None)
        schema["components"]["schemas"]["HTTPValidationError"] = {
            "type": "object",
            "properties": {"detail": {"type": "string"}},
            "required": ["detail"],
        }
        return schema
