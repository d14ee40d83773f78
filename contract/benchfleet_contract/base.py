"""Base classes and field types shared by the contract's messages."""

from typing import Annotated, Any, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, GetCoreSchemaHandler, StringConstraints
from pydantic_core import CoreSchema


def _fail_fast(schema: Any) -> None:
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "tuple", "dict"):
            schema["fail_fast"] = True
        schema = [part for key, part in schema.items() if key != "default"]
    if isinstance(schema, list):
        for part in schema:
            _fail_fast(part)


class _Model(BaseModel):
    """Its lists and dicts stop at their first mistake, or 6 MB of wrong items make gigabytes of errors."""

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        schema = handler(source)
        if not cls.__pydantic_complete__:
            _fail_fast(handler.resolve_ref_schema(schema))
        return schema


class Request(_Model):
    """What users write. An unknown field is a mistake, so it is refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Message(_Model):
    """What programs send each other. Unknown fields are ignored, so a newer peer can add some."""

    model_config = ConfigDict(frozen=True, extra="ignore", allow_inf_nan=False)


_PRINTABLE = r"^[^\x00-\x1f\x7f]*$"

Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=_PRINTABLE)]
Text = Annotated[str, StringConstraints(max_length=2000, pattern=_PRINTABLE)]
Labels = Annotated[dict[Name, Annotated[Text, Field(max_length=500)]], Field(max_length=50)]
Scalar: TypeAlias = bool | int | float | Text
