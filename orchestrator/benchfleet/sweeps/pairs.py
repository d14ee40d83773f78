"""Builds the request for a paired comparison from what `run` would make two cases of."""

from collections.abc import Mapping, Sequence

from pydantic import ValidationError

from benchfleet.sources.dimensions import fitted_to_models, local_files
from benchfleet.sweeps.request import build_request
from benchfleet_contract.cases import Case
from benchfleet_contract.errors import InputError
from benchfleet_contract.metrics import COLD_START, ENERGY_METRICS, leading
from benchfleet_contract.pairs import Pairing
from benchfleet_contract.runtimes.language import metrics_to_come
from benchfleet_contract.sweeps import SweepRequest

_USAGE = "Give two models, or one model and one option with two values, such as --threads 1,4."


def paired_request(
    targets: Sequence[str], options: Mapping[str, Sequence[str]], pairing: Pairing
) -> SweepRequest:
    if len(targets) > 2 or not (targets or "op" in options):
        raise InputError(_USAGE)
    request = build_request(targets, options)
    cases = request.cases
    if reason := next((each.skip_reason for each in cases if each.skip_reason), None):
        raise InputError(f"ab: {reason}")
    if len(cases) == 1 and len(targets) == 1 and cases[0].case.input_values:
        cases = fitted_to_models(request, local_files).cases  # Only the model tells an axis from one list.
    if len(cases) == 1 and len(targets) == 2:
        cases *= 2  # A model against itself, which shows the device's noise.
    elif len(cases) != 2:
        raise InputError(f"ab compares exactly two cases, and this makes {len(cases):,}. {_USAGE}")
    a, b = cases
    if a.model_copy(update={"case": b.case}) != b:
        raise InputError("Both sides run in one job, so they need the same devices, priority and labels.")
    rates = leading(metrics_to_come(a.case) & metrics_to_come(b.case))
    if rates and "metric" not in pairing.model_fields_set:
        pairing = pairing.model_copy(update={"metric": rates[0]})
    sides = [each.case for each in cases]
    if pairing.metric in ENERGY_METRICS:
        sides = [case.model_copy(update={"energy": pairing.metric not in case.metrics}) for case in sides]
    if pairing.metric == COLD_START:
        sides = [case.model_copy(update={"cold_starts": case.cold_starts or 1}) for case in sides]
    try:
        case = Case(**dict(sides[0]) | {"against": sides[1], "pairing": pairing})
    except ValidationError as error:
        raise InputError(f"ab: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None
    return SweepRequest(name=request.name, cases=(a.model_copy(update={"case": case, "any": True}),))
