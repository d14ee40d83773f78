"""Base classes and field types shared by the contract's messages."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, TypeAlias

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    StringConstraints,
    ValidationInfo,
    WithJsonSchema,
)
from pydantic_core import CoreSchema

from benchfleet_contract.redaction import redact_label
from benchfleet_contract.times import MOMENT, read_moment


def _tune(schema: Any) -> None:
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "tuple", "dict"):
            schema["fail_fast"] = True
        elif schema.get("type") == "default" and schema.get("default") in ({}, []):
            # pydantic would deep-copy it for every instance.
            schema.setdefault("metadata", {})["pydantic_js_updates"] = {"default": schema["default"]}
            schema["default_factory"] = type(schema.pop("default"))
        schema = [part for key, part in schema.items() if key != "default"]
    if isinstance(schema, list):
        for part in schema:
            _tune(part)


class _Model(BaseModel):
    """Its lists and dicts stop at their first mistake, or 6 MB of wrong items make gigabytes of errors."""

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        schema = handler(source)
        if not cls.__pydantic_complete__:
            _tune(handler.resolve_ref_schema(schema))
        return schema


class Request(_Model):
    """What users write. An unknown field is a mistake, so it is refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Message(_Model):
    """What programs send each other. Unknown fields are ignored, so a newer peer can add some."""

    model_config = ConfigDict(frozen=True, extra="ignore", allow_inf_nan=False)


PRINTABLE = r"^[^\x00-\x1f\x7f]*$"

Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=PRINTABLE)]
Text = Annotated[str, StringConstraints(max_length=2000, pattern=PRINTABLE)]
LabelValue = Annotated[Text, AfterValidator(redact_label)]
Labels = Annotated[
    dict[Name, Annotated[Text, Field(max_length=500), AfterValidator(redact_label)]], Field(max_length=50)
]
Scalar: TypeAlias = bool | int | float | Text


def _in_utc(moment: datetime) -> datetime:
    if not 1900 < moment.year < 9000:
        raise ValueError(f"the year {moment.year} is out of range")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _clear_of_the_ends(moment: datetime) -> datetime:
    """In the calendar's first or last year, a change of zone can overflow."""
    if moment.year == 1:
        return datetime(2, 1, 1, tzinfo=UTC)
    return datetime(9999, 1, 1, tzinfo=UTC) if moment.year == 9999 else moment


def _as_written(given: object, info: ValidationInfo) -> object:
    # Unix time and the calendar's ends are left to pydantic.
    if not isinstance(given, str) or re.match(r"\d{9}|0001-|9999-", given):
        return given
    return read_moment(given, datetime.now(UTC), is_end=info.field_name == "until")


Moment = Annotated[datetime, AfterValidator(_in_utc)]
"""A time to be stored."""
TimeBound = Annotated[
    datetime,
    BeforeValidator(_as_written),
    AfterValidator(_clear_of_the_ends),
    WithJsonSchema({"type": "string", "description": f"A time, {MOMENT}."}),
]
"""One end of a period to search."""
