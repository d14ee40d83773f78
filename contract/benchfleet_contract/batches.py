"""An import's requests."""

from functools import cached_property
from itertools import chain
from typing import Annotated, Any, Self

from pydantic import Field, create_model, model_validator

from benchfleet_contract.base import Message, Name, Text
from benchfleet_contract.entries import Entries
from benchfleet_contract.results import LONGEST_MS, SINGLE_FIGURES
from benchfleet_contract.transfer import MAX_BATCH_ROWS, Entry, Origin


class ImportedEntry(Entry):
    rank: int = Field(0, ge=0, lt=2**31)
    """Without a date or an `ordered_at`: how far down its import it is listed."""


def _column_of(name: str) -> Any:
    field = ImportedEntry.model_fields[name]
    value = Annotated[field.annotation, *field.metadata] if field.metadata else field.annotation
    return list[value], Field(default_factory=list, max_length=MAX_BATCH_ROWS)  # type: ignore[valid-type]


EntryColumns: Any = create_model(
    "EntryColumns",
    __base__=Message,
    __doc__="For each field, a list of every result's value. A field that is left out has its default.",
    **{name: _column_of(name) for name in ImportedEntry.model_fields},
)
REQUIRED = [name for name, field in ImportedEntry.model_fields.items() if field.is_required()]


class Batch(Message):
    import_id: Name | None = None
    """From the receipt of the file's last batch."""
    file: Text
    tool: Name
    project: Name | None = None
    """By default the one that a result had in another database, or else the submitter's name."""
    restoring: bool = False
    """The results come from another database, and keep the `import_id` that they had there."""
    origin: Origin | None = None
    """Without it, results keep their ids."""
    more: bool = False
    """Another batch follows. Until one says otherwise the import is open, and a rerun continues it."""
    projects: list[Text] = []
    """From the receipt of the file's last batch."""
    results: list[ImportedEntry] | None = Field(None, max_length=MAX_BATCH_ROWS)
    columns: EntryColumns | None = None
    """In place of `results`, and quicker."""

    @cached_property
    def entries(self) -> Entries:
        if self.columns is None:
            return Entries.of(self.results or [])
        columns = vars(self.columns)
        return Entries(len(columns["id"]), columns)

    @model_validator(mode="after")
    def _is_whole_and_bounded(self) -> Self:
        if (self.results is None) == (self.columns is None):
            raise ValueError("it needs either results or columns")
        for name, values in self.columns or ():
            if (values or name in REQUIRED) and len(values) != len(self.entries):
                raise ValueError(f"columns.{name} needs a value for each id")
        times = {name: self.entries.columns.get(name, ()) for name in SINGLE_FIGURES if name.endswith("_ms")}
        times["samples_ms"] = [*chain(*filter(None, self.entries["samples_ms"]))]
        for name, values in times.items():
            if max(filter(None, values), default=0) > LONGEST_MS:
                raise ValueError(f"{name} may be at most {LONGEST_MS:g} ms")
        return self
