"""The chart library, from its Python package."""

import json
import re
from functools import cache

from fastapi import APIRouter, Response

from benchfleet.web.charts import plotly_script

router = APIRouter()


@router.get("/vendor/plotly.min.js")
def chart_library() -> Response:
    return Response(
        _script(), media_type="text/javascript", headers={"Cache-Control": "public, max-age=86400"}
    )


@cache
def _script() -> str:
    # Plotly adds an inline style for maps, which the policy forbids, unless an element has its id already.
    library = plotly_script().read_text(encoding="utf-8")
    ids = json.dumps(re.findall(r'getElementById\("([0-9a-f]{64})"\)', library))
    taken = (
        f'{ids}.forEach(id => document.head.append(Object.assign(document.createElement("meta"), {{id}})));'
    )
    return f"{taken}\n{library}"
