"""Base classes and field types shared by the contract's messages."""

from typing import Annotated, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, StringConstraints


class Request(BaseModel):
    """What users write. An unknown field is a mistake, so it is refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Message(BaseModel):
    """What programs send each other. Unknown fields are ignored, so a newer peer can add some."""

    model_config = ConfigDict(frozen=True, extra="ignore", allow_inf_nan=False)


_PRINTABLE = r"^[^\x00-\x1f\x7f]*$"

Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=_PRINTABLE)]
Text = Annotated[str, StringConstraints(max_length=2000, pattern=_PRINTABLE)]
Labels = Annotated[dict[Name, Annotated[Text, Field(max_length=500)]], Field(max_length=50)]
Scalar: TypeAlias = bool | int | float | Text
