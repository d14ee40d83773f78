"""Prometheus's scrape."""

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse, Response

from benchfleet.api.dependencies import Lab, Reader

router = APIRouter(tags=["health"])


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request, lab: Lab, _: Reader) -> Response:
    """Queue depth, waiting time, device states and failures, in Prometheus's text format."""
    # Imported here, so that a lab that nobody scrapes starts no slower.
    from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

    from benchfleet.api.metrics import LabCollector

    state = request.app.state
    if not hasattr(state, "collector"):
        state.collector = LabCollector(lab)
    return Response(generate_latest(state.collector), media_type=CONTENT_TYPE_PLAIN_0_0_4)
