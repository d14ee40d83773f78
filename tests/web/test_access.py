import pytest

from tests.support.bench import device
from tests.support.dashboard import sign_in, visitor

COOKIE = "benchfleet_session"


def is_signed_in(client):
    return client.get("/devices", follow_redirects=False).status_code == 200


def test_a_stranger_is_sent_to_sign_in_and_gets_a_new_guarded_cookie(bench):
    client, token = visitor(bench), bench.secret("ann", "read")
    assert 'name="next" value="/devices?format=csv"' in client.get("/devices?format=csv").text
    before = client.cookies[COOKIE]
    reply = client.act("/login", token=f" {token}\n", next="/devices?format=csv", follow_redirects=False)
    assert reply.headers["location"] == "/devices?format=csv"
    cookie = reply.headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=lax" in cookie
    assert token not in cookie
    assert before not in cookie


def test_next_never_leaves_the_site(bench):
    client, token = visitor(bench), bench.secret("ann", "read")
    for target in ["//a.invalid", "https://a.invalid", "/\\a.invalid", "/\t/a.invalid", "javascript:1"]:
        assert (
            client.act("/login", token=token, next=target, follow_redirects=False).headers["location"] == "/"
        )


def test_unknown_and_workers_tokens_open_nothing(bench):
    client = visitor(bench)
    for token in ["", "bf_wrong", bench.secret("w", "worker")]:
        assert client.act("/login", token=token).status_code == 401
        assert client.get("/devices", headers={"Authorization": f"Bearer {token}"}).status_code == 401
    assert not is_signed_in(client)


@pytest.mark.parametrize("ending", ["sign out", "revoke", "expire"])
def test_a_session_ends_even_for_a_copy_of_its_cookie(bench, web, ending):
    copy = visitor(bench)
    copy.cookies.set(COOKIE, web.cookies[COOKIE])
    assert is_signed_in(copy)
    if ending == "sign out":
        web.act("/logout")
    elif ending == "revoke":
        bench.call("DELETE", "/tokens/root")
    else:
        bench.wait(14 * 86400)
    assert not is_signed_in(copy)


def test_posts_need_their_own_sessions_csrf_token(bench, web):
    other = sign_in(visitor(bench), bench.secret("ann", "admin"))
    for path in ["/login", "/logout", "/devices", "/submit"]:
        for data in [{}, {"csrf": other.csrf}, {"csrf": "é"}]:
            assert web.post(path, data=data).status_code == 403
    assert (
        web.post("/logout", data={"csrf": web.csrf}, headers={"Sec-Fetch-Site": "same-site"}).status_code
        == 403
    )
    assert is_signed_in(web)


def test_the_cookie_never_opens_the_api_but_a_bearer_reads_pages(bench, web):
    assert web.get("/api/v1/devices").status_code == 401
    bearer = {"Authorization": f"Bearer {bench.secret('ann', 'read')}"}
    assert visitor(bench).get("/devices", headers=bearer, follow_redirects=False).status_code == 200


def test_anonymous_readers_and_lesser_roles_only_read(bench):
    bench.beat(device("phone"))
    anonymous = visitor(bench, anonymous_read=True)
    assert anonymous.get("/api/v1/devices").status_code == 401
    for client in [anonymous, sign_in(visitor(bench), bench.secret("ann", "read"))]:
        text = client.get("/devices").text
        assert "phone" in text
        assert "Drain" not in text
        assert client.act("/devices", name="phone", drained="true").status_code == 403
        assert client.act("/submit", files={"file": ("m.onnx", b"")}).status_code == 403
    assert bench.get("/devices")[0]["state"] == "idle"


def test_errors_are_pages_under_the_same_policy(web):
    too_large = web.act("/login", token="x" * 2**20)
    for reply, status in [(web.get("/nowhere"), 404), (web.act("/devices"), 400), (too_large, 413)]:
        assert (reply.status_code, reply.headers["x-content-type-options"]) == (status, "nosniff")
        assert "<h1>" in reply.text
        assert reply.headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
        assert "unsafe" not in reply.headers["content-security-policy"]
