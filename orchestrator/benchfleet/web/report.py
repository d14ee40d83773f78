"""A sweep as one HTML file, with its styles and scripts inside."""

import re
from importlib.resources import files

from markupsafe import Markup

from benchfleet.analysis.levels import rates_of
from benchfleet.client import Client
from benchfleet.web.charts import case_title, plotly_script, scaling_curves
from benchfleet.web.choices import choices
from benchfleet.web.rendering import environment
from benchfleet.web.result_charts import charts_of
from benchfleet.web.speed_table import speed_tables
from benchfleet_contract.sweeps import Sweep

MOST_CHARTED = 24
_MOST_JOBS = 200


def render_report(client: Client, sweep: Sweep, metric: str | None = None) -> str:
    every_result = client.results(sweep=sweep.id, excluded=True)
    results = [result for result in every_result if not result.excluded]
    curves = scaling_curves(results, metric)
    sampled = [
        (result, charts_of(result))
        for result in client.results(sweep=sweep.id, samples=True, limit=MOST_CHARTED)
        if result.samples_ms
    ]
    picked = choices(results, metric)
    is_charted = curves or sampled or picked[0]
    scripts = [plotly_script().read_text(encoding="utf-8"), _static("charts.js")] if is_charted else []
    return environment.get_template("report.html").render(
        sweep=sweep,
        results=results,
        tables=speed_tables(every_result, chosen=metric),
        choices=picked,
        curves=curves,
        sampled=sampled,
        rates_of=rates_of,
        title_of=case_title,
        jobs={
            state: client.jobs(sweep=sweep.id, state=state, limit=_MOST_JOBS)
            for state in ("failed", "skipped", "cancelled")
            if sweep.counts[state]
        },
        styles=Markup(_static("style.css") + _static("charts.css")),
        # These can stand only in a script's strings and patterns, and HTML would read them as markup.
        scripts=[Markup(re.sub(r"(?i)<(?=/script|!--)", r"\\x3c", script)) for script in scripts],
    )


def _static(name: str) -> str:
    return (files("benchfleet.web") / "static" / name).read_text(encoding="utf-8")
