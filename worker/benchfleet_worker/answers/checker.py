"""The output checks that a case asks for."""

from collections.abc import Callable, Mapping, Sequence

from pydantic import JsonValue

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_worker.answers.comparison import by_output_name, compare, to_array
from benchfleet_worker.attempts.agent import Agent, Output
from benchfleet_worker.inputs.given import Array, is_positional, read_arrays
from benchfleet_worker.transports.base import Bundle

MAX_OUTPUT_BYTES = 64 * 2**20


class Checker:
    def __init__(
        self,
        case: Case,
        bundles: Mapping[Artifact, Bundle],
        from_program: Callable[[Agent], list[Output]] | None = None,
    ) -> None:
        """`from_program` gives the outputs where the agent only starts an upstream program."""
        self._case, self._from_program = case, from_program
        self._expected = read_arrays(bundles[case.expect].folder / case.expect.entry) if case.expect else {}
        self._from_cpu: dict[str, Array] | None = None

    def fetch(self, agent: Agent) -> list[Output]:
        if self._from_program:
            return self._from_program(agent)
        everything = self._case.check or is_positional(self._expected)
        outputs = agent.outputs(None if everything else list(self._expected), MAX_OUTPUT_BYTES)
        if everything or any(output.name in self._expected for output in outputs):
            return outputs
        return agent.outputs(None, MAX_OUTPUT_BYTES)  # The file has another format's names.

    def check(self, outputs: Sequence[Output], run_on_cpu: Callable[[], list[Output]]) -> list[JsonValue]:
        """A record of each check, or a JobFault. However many runs are checked, the CPU's is made once."""
        case = self._case
        records: list[JsonValue] = []
        if case.expect:
            expected = by_output_name(self._expected, outputs, case.expect.entry)
            records.append(compare(outputs, expected, case.expect.entry, case.rtol, case.atol))
        if case.check:
            if self._from_cpu is None:
                self._from_cpu = {output.name: to_array(output) for output in run_on_cpu() if output.dtype}
            records.append(compare(outputs, self._from_cpu, "the CPU backend", case.rtol, case.atol))
        return records
