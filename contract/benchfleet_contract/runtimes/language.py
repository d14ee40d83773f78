"""What the runtimes of language models share (docs/reference/language-models.md).

A run is one request. After `context_depth` untimed tokens it has two parts: PREFILL processes the prompt,
up to the first token, and DECODE takes `new_tokens` steps after both. A part of 0 tokens is left out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from pydantic import Field

from benchfleet_contract.cases import Case
from benchfleet_contract.metrics import DECODE_RATE, PREFILL_RATE, TTFT
from benchfleet_contract.runtimes import Option, RuntimeSpec, installed

PREFILL, DECODE = "prefill", "decode"


def _count(name: str, default: int, about: str) -> Option:
    kind = Annotated[int, Field(ge=0, lt=2**24)]
    return Option(name, kind, f"{about}; by default, {default}.", key=name, default=default)


TOKEN_OPTIONS = (
    _count("prompt_tokens", 512, "The length of a language model's prompt"),
    _count("new_tokens", 128, "The tokens to decode after the prompt"),
    _count("context_depth", 0, "The tokens already in the context, which are not timed"),
)


class Tokens(NamedTuple):
    prompt: int
    new: int
    depth: int

    @classmethod
    def of(cls, case: Case) -> "Tokens":
        return cls(*(int(case.options.get(each.name, each.default or 0)) for each in TOKEN_OPTIONS))

    def past(self, context_length: int) -> str | None:
        """Why they don't fit in a model's context, if they don't."""
        if sum(self) <= context_length:
            return None
        return (
            f"The case needs a context of {sum(self)} tokens (context_depth {self.depth} + prompt_tokens "
            f"{self.prompt} + new_tokens {self.new}), but the model's is {context_length}."
        )


@dataclass(frozen=True, kw_only=True)
class LanguageSpec(RuntimeSpec):
    """Its `options` include TOKEN_OPTIONS. A request lasts seconds, so it takes as few as llama-bench."""

    options: tuple[Option, ...] = TOKEN_OPTIONS
    warmup_runs: Mapping[str, int] | int = 1
    sample_runs: int | None = 5

    def check(self, case: Case) -> None:
        tokens = Tokens.of(case)
        if not (tokens.prompt or tokens.new):
            raise ValueError("prompt_tokens and new_tokens are both 0, which leaves nothing to time")
        if case.cold_starts and not tokens.prompt:
            raise ValueError("a cold start ends with the first token, so cold_starts needs prompt_tokens")

    def metric_samples(self, case: Case, parts_ms: Mapping[str, Sequence[float]]) -> dict[str, list[float]]:
        tokens, found = Tokens.of(case), {}
        if tokens.prompt and PREFILL in parts_ms:
            found[TTFT] = list(parts_ms[PREFILL])
        for name, part, count in ((PREFILL_RATE, PREFILL, tokens.prompt), (DECODE_RATE, DECODE, tokens.new)):
            if count and part in parts_ms:
                found[name] = [count * 1000 / ms for ms in parts_ms[part]]
        return found


def metrics_to_come(case: Case) -> set[str]:
    """Those that it declares, and those that its tokens will give."""
    spec = installed(case.runtime)
    of_parts = spec.metric_samples(case, {PREFILL: [], DECODE: []}) if isinstance(spec, LanguageSpec) else {}
    return {*case.metrics, *of_parts}
