"""How near a model's outputs are to a reference's, summed example by example."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from benchfleet_contract.metrics import COSINE, MOST_DB, SNR, TOP1
from benchfleet_worker.answers.comparison import MASKED
from benchfleet_worker.faults import JobFault, WrongAnswer
from benchfleet_worker.inputs.given import Array

_MASKED_IN_FP16 = 1e4
_SCORES = re.compile(r"logit|prob|softmax|class(?!_?token)|scores", re.IGNORECASE)
_NO_SCORES = re.compile(
    r"embed|hidden|feat|pool|state|latent|vector|repr|token|box|coord|landmark|keypoint|regress|audio|wav",
    re.IGNORECASE,
)
_FEATURES_STEP, _FEWEST_FEATURES = 64, 128


def holds_class_scores(name: str, values: Array) -> bool:
    """Along its last axis that has several values. Nothing in a model says so, so this goes by signs."""
    if values.dtype.kind != "f" or values.size < 2:
        return False
    rows = _rows(values).astype(np.float64)
    is_flat = sum(size > 1 for size in values.shape[1:]) <= 1
    if values.ndim > 1 and math.prod(values.shape[1:]) == 1:  # One number for each item of a batch.
        return False
    with np.errstate(all="ignore"):
        if (rows >= 0).all() and np.allclose(rows.sum(1), 1, atol=0.02):
            return True
        if _SCORES.search(name):
            return is_flat or values.ndim == 3
        is_normalised = np.allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-3)
    is_a_width = rows.shape[1] >= _FEWEST_FEATURES and rows.shape[1] % _FEATURES_STEP == 0
    return is_flat and not (_NO_SCORES.search(name) or is_normalised or is_a_width)


def _rows(values: Array) -> Array:
    return values.reshape(-1, next((size for size in reversed(values.shape) if size > 1), 1))


@dataclass
class Tally:
    """Of one output. Its figures are those of all examples' values laid end to end."""

    name: str
    has_classes: bool = False
    signal: float = 0
    own: float = 0
    product: float = 0
    noise: float = 0
    rows: int = 0
    agreeing: int = 0

    def add(self, actual: Array, expected: Array) -> None:
        """Both have one shape."""
        actual, expected = actual.astype(np.float64), expected.astype(np.float64)
        # Where both say "never", each in its type's lowest number, that would drown all the rest.
        is_masked = (np.abs(expected) >= MASKED) & (np.abs(actual) >= _MASKED_IN_FP16)
        is_kept = ~(is_masked & (np.sign(actual) == np.sign(expected)))
        ours, theirs = actual[is_kept], expected[is_kept]
        if np.isnan(theirs).any() or np.isinf(theirs).any():
            kind = "NaN" if np.isnan(theirs).any() else "infinite values that the model doesn't give"
            raise JobFault(f"The reference's output {self.name!r} has {kind}, so nothing can be scored")
        for kind, wrong in (("NaN", np.isnan(ours)), ("infinite", np.isinf(ours))):
            if wrong.any():
                count = f"{np.count_nonzero(wrong):,} of {actual.size:,}"
                raise WrongAnswer(f"Wrong answer: {count} values of the output {self.name!r} are {kind}")
        with np.errstate(over="ignore", invalid="ignore"):
            self.signal += float(np.sum(theirs * theirs))
            self.own += float(np.sum(ours * ours))
            self.product += float(np.sum(ours * theirs))
            self.noise += float(np.sum((ours - theirs) ** 2))
        if not math.isfinite(self.signal + self.own + self.noise):
            raise WrongAnswer(f"Wrong answer: the output {self.name!r} has values too large to be squared")
        if self.has_classes and expected.size:
            same = _rows(actual).argmax(1) == _rows(expected).argmax(1)
            self.rows, self.agreeing = self.rows + len(same), self.agreeing + int(same.sum())

    @property
    def is_blank(self) -> bool:
        return not (self.signal or self.own)

    def figures(self) -> dict[str, float]:
        if not self.noise:
            cosine, snr_db = 1.0, MOST_DB
        elif not self.signal:
            cosine, snr_db = 0.0, -MOST_DB
        else:
            cosine = self.product / math.sqrt(self.signal) / math.sqrt(self.own) if self.own else 0.0
            snr_db = 10 * (math.log10(self.signal) - math.log10(self.noise))
        figures = {COSINE: max(-1.0, min(1.0, cosine)), SNR: max(-MOST_DB, min(MOST_DB, snr_db))}
        return figures | ({TOP1: self.agreeing / self.rows} if self.rows else {})


def worst(outputs: Iterable[Mapping[str, float]]) -> dict[str, float]:
    found: dict[str, float] = {}
    for figures in outputs:
        found |= {name: min(value, found.get(name, value)) for name, value in figures.items()}
    return found
