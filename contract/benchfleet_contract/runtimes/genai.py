"""ONNX Runtime GenAI's spec, and what a model's genai_config.json says."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from benchfleet_contract.artifacts import is_relative_name
from benchfleet_contract.cases import Case
from benchfleet_contract.runtimes import BUILDS
from benchfleet_contract.runtimes.language import LanguageSpec, Tokens
from benchfleet_contract.runtimes.onnxruntime import reaches_into_worker

CONFIG_FILE = "genai_config.json"
_MAX_CONFIG_BYTES = 2**20
_RUNTIME_SETTINGS = {"session_options", "run_options"}


@dataclass(frozen=True)
class ModelConfig:
    context_length: int
    vocabulary_size: int
    special_tokens: frozenset[int]
    decoders: tuple[str, ...]
    """The graphs that a token passes through."""
    files: tuple[str, ...]
    """All that it names."""
    sessions: Mapping[str, frozenset[str]]
    """The sections that have session options, with the providers that each asks for."""

    @classmethod
    def read(cls, path: Path) -> Self:
        """Raises ValueError, also for one that would reach outside its folder."""
        if path.stat().st_size > _MAX_CONFIG_BYTES:
            raise ValueError(f"it is larger than {_MAX_CONFIG_BYTES:,} bytes")
        try:
            model = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)["model"]
            leaves = list(_leaves(model))
            sessions = {
                name: frozenset(key.lower() for each in options.get("provider_options", ()) for key in each)
                for name, section in model.items()
                if isinstance(section, dict) and (options := section.get("session_options")) is not None
            }
            sizes = int(model["context_length"]), int(model["vocab_size"])
            special = {int(value) for keys, value in leaves if keys[-1].endswith(("_token_id", "_token_ids"))}
        except KeyError as error:
            raise ValueError(f"it has no {error}, so it describes no language model") from None
        except (TypeError, AttributeError, OverflowError, RecursionError, ValueError) as error:
            raise ValueError(f"it is not valid: {error}") from None
        for keys, value in leaves:
            _check_setting(keys, value)
        named = [(keys, value) for keys, value in leaves if _names_file(keys) and value]
        decoders = tuple(name for keys, name in named if (keys[0], keys[-1]) == ("decoder", "filename"))
        if not decoders:
            raise ValueError("it has no model.decoder.filename, so it describes no language model")
        if not len(special) < sizes[1] < 2**31:
            raise ValueError(f"its vocab_size can't be {sizes[1]}")
        files = tuple(dict.fromkeys(name for _, name in named))
        return cls(*sizes, frozenset(special), decoders, files, {"decoder": frozenset()} | sessions)

    @property
    def is_for_cuda(self) -> bool:
        return "cuda" in self.sessions["decoder"]

    def check(self, case: Case) -> None:
        if reason := Tokens.of(case).past(self.context_length):
            raise ValueError(reason)
        for section, providers in self.sessions.items():
            # GenAI lets only the decoder's providers be replaced.
            if section != "decoder" and (others := sorted(providers - {case.backend})):
                raise ValueError(f"its {section} would run on {others[0]}, not on {case.backend}")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """GenAI would merge both, where Python keeps the last."""
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return found


def _leaves(value: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _leaves(each, (*keys, key))
    elif isinstance(value, list):
        for each in value:
            yield from _leaves(each, keys)
    elif value is not None:
        yield keys, value


def _names_file(keys: tuple[str, ...]) -> bool:
    return keys[-1].endswith(("filename", "_file"))


def _check_setting(keys: tuple[str, ...], value: Any) -> None:
    """A model is only data, so that anyone may submit one."""
    setting = f"model.{'.'.join(keys)}"[:200]
    if _RUNTIME_SETTINGS.intersection(keys):
        if "pipeline" in keys:
            raise ValueError(f"{setting} would keep a stage from taking the case's backend and threads")
        if value and (keys[-1] == "enable_profiling" or reaches_into_worker(keys[-1], str(value))):
            raise ValueError(f"{setting} names a file on the worker, which a model may not. Remove it")
    elif _names_file(keys) and value:
        if not (isinstance(value, str) and value.isprintable() and is_relative_name(value)):
            raise ValueError(f"{setting} must name a file inside the model's folder")
        # Only these are searched for external data that lies elsewhere.
        if keys[-1] == "filename" and not value.lower().endswith(".onnx"):
            raise ValueError(f"{setting} must name an .onnx file")


class GenAiSpec(LanguageSpec):
    def check(self, case: Case) -> None:
        super().check(case)
        if case.model.entry != CONFIG_FILE:
            raise ValueError(f"genai runs a folder with {CONFIG_FILE}, not {case.model.entry}")

    def external_data(self, entry: str, file: Path) -> list[str]:
        try:
            return list(ModelConfig.read(file).files)
        except ValueError:  # `read_model` says why.
            return []

    def read_model(self, entry: str, files: Mapping[str, Path]) -> Callable[[Case], Case]:
        config = ModelConfig.read(files[entry])

        def settled(case: Case) -> Case:
            # A folder is built for one provider, and on another some of its nodes fall back to the CPU.
            built_for = "cuda" if config.is_for_cuda else "cpu"
            case = case.model_copy(update={"backend": case.backend or built_for})
            config.check(case)
            return case

        return settled

    def brings_code(self, case: Case) -> bool:
        return False


SPEC = GenAiSpec(
    name="genai",
    worker="benchfleet_worker.runtimes.genai:GenAi",
    backends=("cpu", "cuda"),
    file_types=(CONFIG_FILE,),
    folder_file=CONFIG_FILE,
    optional_files=("tokenizer.json", "tokenizer_config.json"),
    settings=BUILDS | {"threads", "cores", "seed"},
    releases=r"0\.\d+.*",
)
