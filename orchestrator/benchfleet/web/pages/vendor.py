"""The chart library, from its Python package."""

from fastapi import APIRouter
from fastapi.responses import FileResponse

from benchfleet.web.charts import plotly_script

router = APIRouter()


@router.get("/vendor/plotly.min.js")
def chart_library() -> FileResponse:
    return FileResponse(
        plotly_script(), media_type="text/javascript", headers={"Cache-Control": "public, max-age=86400"}
    )
