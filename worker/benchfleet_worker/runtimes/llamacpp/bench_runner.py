"""One llama.cpp case on one device."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import JsonValue

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.gguf_files import architecture_settings
from benchfleet_contract.results import Caveat
from benchfleet_contract.runtimes.language import DECODE, PREFILL, Tokens
from benchfleet_worker.attempts.agent import Agent, Exited, Loaded, Marks
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.devices.memory import require_memory
from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.base import Ready, backend_caveats
from benchfleet_worker.runtimes.llamacpp import PROGRAM, output
from benchfleet_worker.runtimes.llamacpp.builds import program_for
from benchfleet_worker.runtimes.llamacpp.cache_size import cache_bytes
from benchfleet_worker.runtimes.llamacpp.output import ListedGpu, Row
from benchfleet_worker.runtimes.upstream import Round, Timed, UpstreamRunner
from benchfleet_worker.transports.base import Bundle

_FLAGS = {
    "n_batch": "-b",
    "n_ubatch": "-ub",
    "flash_attn": "-fa",
    "type_k": "-ctk",
    "type_v": "-ctv",
    "mmap": "-mmp",
}
_ALL_LAYERS = 999
_NO_GPUS = {"CUDA_VISIBLE_DEVICES": "-1", "HIP_VISIBLE_DEVICES": "-1", "GGML_VK_VISIBLE_DEVICES": ""}
"""For a build from before `--device`."""
_MOST_REQUESTS = 2000
"""In one start of a sustained run. Each prints some 6 kB."""


class BenchRunner(UpstreamRunner):
    def __init__(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> None:
        settings = architecture_settings(bundles[case.model].folder / case.model.entry)
        require_memory(case, device, cache_bytes(case, settings))
        program = program_for(case, device.transport, bundles, home)
        super().__init__(case, device, bundles, home, program, PROGRAM)
        self._tokens, self._device = Tokens.of(case), device.report()
        self._gpu: ListedGpu | None = None
        self._env: dict[str, str] = {}
        self._chooses_device = True

    def prepare(self, agent: Agent, folders: Sequence[str]) -> Ready:
        if self.case.backend != "cpu" and self._gpu is None:
            self._gpu = self._find_gpu(agent, folders)
        loaded = Loaded(environment=self._about_gpu())
        return Ready(loaded, caveats=backend_caveats(self.case, loaded))

    def take(self, agent: Agent, folders: Sequence[str], round: Round) -> Timed:
        if round.sustained_s or round.marked:
            return self._whole_requests(agent, folders, round)
        prompt, new, depth = self._tokens
        tests = {PREFILL: (prompt, 0, depth), DECODE: (0, new, depth + prompt)}
        # Two starts, since in one it would run each test at both depths.
        found: dict[str, Timed] = {}
        for part, test in tests.items():
            if any(test[:2]):
                args = ["-p", test[0], "-n", test[1], "-d", test[2], *_repetitions(round)]
                exited, (row,) = self._bench(agent, folders, args, [test])
                found[part] = Timed(self._ready(exited, row), _last(row, round.runs), exited.peak_memory_mb)
        parts_ns = {part: timed.runs_ns for part, timed in found.items()}
        return replace(
            next(iter(found.values())),
            runs_ns=list(map(sum, zip(*parts_ns.values(), strict=True))),
            peak_memory_mb=max(timed.peak_memory_mb or 0 for timed in found.values()) or None,
            parts_ns=parts_ns,
        )

    def _whole_requests(self, agent: Agent, folders: Sequence[str], round: Round) -> Timed:
        """In one start, so that no load lets the device rest or counts on a meter.

        It times each request whole, and the prompt's share is that between two lines of its progress.
        """
        prompt, new, depth = self._tokens
        if round.sustained_s:
            # A test for each request, since it reports none until the test's last.
            warm_up = [(prompt, min(new, 1))] * min(round.warmup, _MOST_REQUESTS)
            tests, runs = [*warm_up, *[(prompt, new)] * _MOST_REQUESTS], 1
            args: list[object] = ["-r", 1, "--no-warmup"]
            began = f"benchmark {len(warm_up) + 1}/{len(tests)}: {'prompt' if prompt else 'generation'} run"
            marks = Marks(began, ": starting\n", round.marked, round.sustained_s)
        else:
            warm_up, tests, runs, args = [], [(prompt, new)], round.runs, _repetitions(round)
            began = f": {'prompt' if prompt else 'generation'} run {max(round.warmup, 1)}/"
            marks = Marks(began, '{"build_commit"', marked=True)
        args += ["-p", 0, "-n", 0, "-d", depth, *(word for p, n in tests for word in ("-pg", f"{p},{n}"))]
        exited, rows = self._bench(agent, folders, args, [(*test, depth) for test in tests], marks)
        runs_ns = [ns for row in rows[len(warm_up) :] for ns in _last(row, runs)]
        parts_ns = {PREFILL if prompt else DECODE: runs_ns}
        if prompt and new:
            count = sum(len(row.samples_ns) for row in rows)
            steps = (output.times_ns(exited, step)[:count] for step in ("prompt run", "generation run"))
            prefill_ns = [ended - began for began, ended in zip(*steps, strict=False)][count - len(runs_ns) :]
            decode_ns = [whole - part for whole, part in zip(runs_ns, prefill_ns, strict=False)]
            if len(prefill_ns) != len(runs_ns) or min(prefill_ns + decode_ns, default=0) <= 0:
                raise JobFault(f"{PROGRAM}'s progress doesn't tell where each prompt ended")
            parts_ns = {PREFILL: prefill_ns, DECODE: decode_ns}
        ready = self._ready(exited, rows[0])
        return Timed(ready, runs_ns, exited.peak_memory_mb, parts_ns)

    def _bench(
        self,
        agent: Agent,
        folders: Sequence[str],
        args: Sequence[object],
        tests: Sequence[tuple[int, int, int]],
        marks: Marks | None = None,
    ) -> tuple[Exited, list[Row]]:
        """`tests` are what the arguments ask for: the tokens of the prompt, to decode, and before both."""
        options = self.case.options
        # With no layer on it, a GPU would still be given the prompt's larger products.
        layers, device = (
            (options.get("gpu_layers", _ALL_LAYERS), self._gpu.name) if self._gpu else (0, "none")
        )
        words = ["-m", self.model_path(folders), "-o", "jsonl", "-v", "--progress", "-ngl", layers]
        words += ["-dev", device] if self._chooses_device else []
        words += ["-t", self.threads] if self.threads else []
        for name in sorted(_FLAGS.keys() & options.keys()):
            words += [_FLAGS[name], int(value) if isinstance(value := options[name], bool) else value]
        exited = self.execute(agent, folders, list(map(str, [*words, *args])), marks, self._env)
        if self._chooses_device and not self._gpu and output.rejects(exited, "-dev"):
            self._chooses_device, self._env = False, _NO_GPUS
            return self._bench(agent, folders, args, tests, marks)
        output.require_success(exited)
        if not self._chooses_device and (gpu := output.computing_gpu(exited)):
            raise JobFault(
                f"This {PROGRAM} gives work to {gpu}, so the time would not be the CPU's. "
                "Use a build without that backend, or one that has the option --device."
            )
        rows = output.rows_of(exited)
        if not rows or [(row.n_prompt, row.n_gen, row.n_depth) for row in rows] != tests[: len(rows)]:
            raise JobFault(f"{PROGRAM} did not report the tests that it was asked for")
        return exited, rows

    def _find_gpu(self, agent: Agent, folders: Sequence[str]) -> ListedGpu:
        backend, device = self.case.backend, self._device

        def listed() -> list[ListedGpu]:
            output.require_success(exited := self.execute(agent, folders, ["--list-devices"], env=self._env))
            return [gpu for gpu in output.listed_gpus(exited.text) if gpu.backend == backend]

        gpus = listed()
        if not gpus and backend == "vulkan" and self.case.allow_software_gpu:
            self._env = {"GGML_VK_VISIBLE_DEVICES": "0"}  # It passes over a software one unless told.
            gpus = listed()
        if not gpus:
            raise JobFault(
                f"{PROGRAM} finds no {backend} GPU, so the time would be the CPU's. Install its driver, "
                f"and use a build that has the {backend} backend."
            )
        if device.kind == "gpu" and backend != "cuda":  # CUDA is kept to it by a variable.
            gpus = [gpu for gpu in gpus if gpu.description == device.model or "Tegra" in gpu.description]
            if len(gpus) != 1:
                raise JobFault(
                    f"No {backend} GPU can be shown to be this device's {device.model}. "
                    f"Use the cuda backend, or run on the host's cpu device with backend {backend}."
                )
        return min(gpus, key=lambda gpu: gpu.is_software)

    def _about_gpu(self) -> dict[str, JsonValue]:
        return {"adapter": self._gpu.description, "software_gpu": self._gpu.is_software} if self._gpu else {}

    def _ready(self, exited: Exited, row: Row) -> Ready:
        case = self.case
        found: dict[str, JsonValue] = {
            "quantization": output.quantisation(exited, row),
            "parameters": row.model_n_params,
            "model_type": row.model_type,
            "build": row.build_commit,
            "threads": row.n_threads,
        }
        loaded = Loaded(
            load_ms=output.load_ms(exited),
            runtime_version=row.release or case.runtime_version or row.build_commit,
            environment=self._about_gpu() | {key: value for key, value in found.items() if value},
        )
        caveats = backend_caveats(case, loaded)
        if not self._gpu:
            return Ready(loaded, caveats=caveats)
        taken, layers = output.offloaded_layers(exited) or (0, 0)
        if not taken or row.gpu_info == "":
            raise JobFault(
                f"{PROGRAM} put no layer on the {case.backend} GPU, so the time would be the CPU's"
            )
        if taken < layers:
            message = f"{taken} of {layers} layers ran on {case.backend}, and the rest on the CPU."
            caveats.append(Caveat(code="cpu_fallback", message=message))
        return Ready(loaded, {"layers": layers, "gpu_layers": taken}, caveats)


def _repetitions(round: Round) -> list[object]:
    """Its own warm-up, which is the prompt and one token, stands for the first of ours."""
    return ["-r", round.runs + round.warmup - 1] if round.warmup else ["-r", round.runs, "--no-warmup"]


def _last(row: Row, runs: int) -> list[int]:
    if len(row.samples_ns) < runs:
        raise JobFault(f"{PROGRAM} reported {len(row.samples_ns)} of {runs} repetitions")
    return row.samples_ns[-runs:]
