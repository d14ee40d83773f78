"""The two sides of a paired comparison."""

from benchfleet_contract.cases import Case


def sides_of(case: Case) -> dict[str, Case]:
    assert case.against is not None
    return {"A": case.model_copy(update={"against": None}), "B": case.against}


def sides_that_run(case: Case) -> dict[str, Case]:
    return {side: each for side, each in sides_of(case).items() if side == "B" or not case.pairing.unmatched}


def side_titles(case: Case) -> dict[str, str]:
    """Each side's name, with the settings that the other doesn't share."""
    sides = sides_of(case)
    settings = {side: _settings(each) for side, each in sides.items()}
    shared = settings["A"].items() & settings["B"].items() | {("model", each.name) for each in sides.values()}
    return {
        side: " ".join([each.name, *(f"{k}={v}" for k, v in settings[side].items() if (k, v) not in shared)])
        for side, each in sides.items()
    }


def _settings(case: Case) -> dict[str, object]:
    named = ("runtime", "backend", "iterations", "min_time", "warmup", "cooldown")
    return {key: value for key in named if (value := getattr(case, key)) is not None} | case.series_params()
