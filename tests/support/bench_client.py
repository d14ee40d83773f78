"""The real `Client`, talking to a `Bench` without a socket."""

import httpx

from benchfleet.client import Client
from tests.support.bench import OWNER_SECRET


def client_of(bench, secret=OWNER_SECRET):
    def relay(request):
        reply = bench.http.request(
            request.method, str(request.url), headers=dict(request.headers), content=request.read()
        )
        return httpx.Response(reply.status_code, headers=dict(reply.headers), content=reply.content)

    client = Client("http://127.0.0.1", secret)
    client._connection._http._transport = httpx.MockTransport(relay)
    return client
