"""What a result's environment records of its accuracy."""

from collections.abc import Mapping

from pydantic import ValidationError

from benchfleet_contract.base import Message

ACCURACY = "accuracy"
ACCURACY_BASIS = "accuracy_basis"
"""Names the reference and the inputs by their content. Scores are comparable only where it agrees."""
EXAMPLE_TYPES = (".npz", ".npy")


class Accuracy(Message):
    reference: str
    reference_sha256: str
    reference_runtime: str
    inputs: str | None
    """The name of the user's file or folder."""
    inputs_sha256: str
    """Of the values that the reference was given, generated ones too."""
    examples: int
    generated: list[str]
    """The inputs whose values were not real."""
    outputs: dict[str, dict[str, float]]
    """Each output's scores."""

    @property
    def basis(self) -> str:
        noun = "example" if self.examples == 1 else "examples"
        kind = "generated " if self.generated and not self.inputs else ""
        origin = f" from {self.inputs}" if self.inputs else ""
        return f"{self.reference} on {self.examples:,} {kind}{noun}{origin}"


def accuracy_of(environment: Mapping[str, object]) -> Accuracy | None:
    """An imported result may have anything under that key."""
    try:
        return Accuracy.model_validate(environment[ACCURACY]) if ACCURACY in environment else None
    except ValidationError:
        return None


def is_example(name: str) -> bool:
    """Whether a file in a folder of inputs is one. macOS leaves a hidden namesake beside each."""
    return name.lower().endswith(EXAMPLE_TYPES) and "/." not in "/" + name.partition("/")[2]
