"""Builds the request for a paired comparison from what `run` would make two cases of."""

from collections.abc import Sequence

from pydantic import ValidationError

from benchfleet.notation.values import parse_percent, seconds
from benchfleet.notation.written import Word
from benchfleet.sources.dimensions import fitted_to_models, local_files
from benchfleet.sweeps.request import Options, Target, build_request
from benchfleet_contract.analysis.paired import fewest_pairs
from benchfleet_contract.cases import Case
from benchfleet_contract.commands import COMMAND
from benchfleet_contract.errors import InputError
from benchfleet_contract.metrics import ACCURACY_METRICS, COLD_START, ENERGY_METRICS, leading
from benchfleet_contract.pairs import Pairing
from benchfleet_contract.runtimes.language import metrics_to_come
from benchfleet_contract.sweeps import SweepRequest

_USAGE = (
    "Give two models, two sweep files, or one model and one option with two values, such as --threads 1,4."
)
_EXTRA_PAIRS = 180


def paired_request(targets: Sequence[Target], options: Options, pairing: Pairing) -> SweepRequest:
    if len(targets) > 2 or not (targets or "op" in options):
        raise InputError(_USAGE)
    request = build_request(targets, options)
    cases = request.cases
    if reason := next((each.skip_reason for each in cases if each.skip_reason), None):
        raise InputError(f"ab: {reason}")
    if len(cases) == 1 and len(targets) == 1 and cases[0].case.input_values:
        cases = fitted_to_models(request, local_files).cases  # Only the model tells an axis from one list.
    if len(cases) == 1 and len(targets) == 2:
        cases = [cases[0]] * 2  # A model against itself, which shows the device's noise.
    elif len(cases) != 2:
        raise InputError(f"ab compares exactly two cases, and this makes {len(cases):,}. {_USAGE}")
    a, b = cases
    if a.model_copy(update={"case": b.case}) != b:
        raise InputError("Both sides run in one job, so they need the same devices, priority and labels.")
    case = paired_case(a.case, b.case, pairing)
    return SweepRequest(name=request.name, cases=(a.model_copy(update={"case": case, "any": True}),))


def paired_case(a: Case, b: Case, pairing: Pairing) -> Case:
    update: dict[str, object] = {}
    if "metric" not in pairing.model_fields_set:
        rates = leading(metrics_to_come(a) & metrics_to_come(b))
        update = {"metric": rates[0]} if rates else {"metric_is_open": a.runtime == COMMAND}
    if "max_pairs" not in pairing.model_fields_set and (pairing.cases or a.runtime == COMMAND):
        update["extra_pairs"] = _EXTRA_PAIRS
    if pairing.metric in ACCURACY_METRICS:
        if not all(case.reference or pairing.metric in case.metrics for case in (a, b)):
            raise InputError(f"{pairing.metric} is measured against a model. Give one with --reference.")
        if "margin_pct" not in pairing.model_fields_set:  # From 0.9999 to 0.98 is within the usual one.
            update["margin_pct"] = 0.01
    if pairing.metric in ENERGY_METRICS:
        a, b = (case.model_copy(update={"energy": pairing.metric not in case.metrics}) for case in (a, b))
    if pairing.metric == COLD_START and a.runtime != COMMAND:
        a, b = (case.model_copy(update={"cold_starts": case.cold_starts or 1}) for case in (a, b))
    try:
        return Case(**dict(a) | {"against": b, "pairing": pairing.model_copy(update=update)})
    except ValidationError as error:
        raise InputError(f"ab: {a.name}: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None


def read_pairing(
    margin: str | float | None,
    max_pairs: int | None,
    max_time: str | float | None,
    fail_above: str | float | None,
    metric: str | None = None,
    *,
    allow_missing: bool = False,
) -> Pairing:
    """None leaves the default."""
    gate_pct = None if fail_above is None else parse_percent(fail_above)
    margin_pct = None if margin is None else parse_percent(margin, "--margin")
    try:
        max_time = None if max_time is None else seconds(Word(str(max_time), "--max-time"))
    except ValueError as error:
        raise InputError(f"--max-time: {error}, not {max_time!r}") from None
    if gate_pct is not None and gate_pct < (Pairing().margin_pct if margin_pct is None else margin_pct):
        if margin_pct is not None:
            raise InputError("--margin is above --fail-above, so a change that should fail could be `same`.")
        margin_pct = max(gate_pct, 0)
    given = {"metric": metric, "margin_pct": margin_pct, "gate_pct": gate_pct, "allow_missing": allow_missing}
    given |= {"max_pairs": max_pairs, "max_time": max_time}
    try:
        pairing = Pairing.model_validate({key: value for key, value in given.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        option = str(problem["loc"][0]).replace("gate", "fail_above").removesuffix("_pct").replace("_", "-")
        raise InputError(f"--{option}: {problem['msg']}") from None
    require_enough_pairs(pairing)
    return pairing


def require_enough_pairs(pairing: Pairing) -> None:
    if pairing.gate_pct is not None and pairing.max_pairs < (fewest := fewest_pairs(pairing)):
        among = f" among {pairing.cases:,} cases" if pairing.cases else ""
        raise InputError(
            f"A verdict{among} takes --max-pairs {fewest} or more, so --fail-above could never trip."
        )
