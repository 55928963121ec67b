"""Who may do what on the pages, with no browser."""

import re

import pytest
from sqlalchemy import select, update

from clinrank_service.pages import analysis, jobs, signing_in
from clinrank_store import keys, tables
from testbed.servers import until
from tests.deployments import TABLE, Client

NO_SUCH_ID = "00000000-0000-0000-0000-000000000000"
ROLES = ["reader", "analyst", "full"]
# The least role of each route. Signing in needs none.
LEAST_ROLE = {
    "GET /": None,
    "POST /ui/sign-in": None,
    "POST /ui/sign-out": "reader",
    "GET /ui/jobs/{job_id}": "reader",
    "GET /ui/compare": "reader",
    "POST /ui/jobs/{job_id}/cancel": "analyst",
    "POST /ui/tables": "analyst",
    "POST /ui/tables/{dataset_id}": "analyst",
    "POST /ui/jobs/{job_id}/delete": "full",
}
GUARDED = [route for route, role in LEAST_ROLE.items() if role]


class Visitor(Client):
    def __init__(self, url, key=None):
        super().__init__(url, None)
        self.headers["Accept"] = "text/html"
        if key:
            self.answer = self.post("/ui/sign-in", data={"token": self.token(), "key": key})

    def token(self):
        return re.search(r'name="token" value="(\w+)"', self.get("/").text)[1]

    def use(self, route, token=None, **options):
        method, path = re.sub(r"{\w+}", NO_SUCH_ID, route).split()
        if method == "POST":
            options["data"] = {"token": self.token() if token is None else token}
            options["files"] = {"file": ("t.csv", TABLE)} if path == "/ui/tables" else None
        return self.request(method, path, **options)


def test_every_route_has_a_role():
    routes = [*signing_in.router.routes, *jobs.router.routes, *analysis.router.routes]
    assert {f"{method} {r.path}" for r in routes for method in r.methods} == set(LEAST_ROLE)


@pytest.mark.parametrize("role", ROLES)
def test_each_role_gets_its_routes_and_no_more(deployment, new_key, role):
    key = new_key(role)
    for route in GUARDED:
        allowed = ROLES.index(role) >= ROLES.index(LEAST_ROLE[route])
        assert (Visitor(deployment.url, key).use(route).status_code != 403) == allowed, route


def test_a_stranger_is_sent_to_sign_in(deployment):
    stranger = Visitor(deployment.url)
    assert "Sign in" in stranger.get("/").text
    for route in GUARDED:
        answer = stranger.use(route)
        assert (answer.status_code, answer.headers["location"]) == (303, "/"), route
    assert "wrong, or has been revoked" in Visitor(deployment.url, "no key").answer.text


def test_the_cookie_holds_no_key_and_ends_with_it(deployment, store, tenant):
    key = keys.create(store, "laptop", tenant)
    visitor = Visitor(deployment.url, key)
    cookie = visitor.answer.headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and key[-20:] not in cookie
    assert "Sign out" in visitor.get("/").text
    keys.revoke(store, "laptop", tenant)
    assert "Sign out" not in visitor.get("/").text


def test_signing_out_ends_the_session_on_the_server(deployment, new_key):
    visitor = Visitor(deployment.url, new_key())
    cookies = dict(visitor.cookies)
    visitor.use("POST /ui/sign-out")
    visitor.cookies = cookies
    assert "Sign out" not in visitor.get("/").text


def test_no_other_site_can_change_anything(deployment, new_key, program):
    visitor, other = (Visitor(deployment.url, new_key()) for _ in range(2))
    for route in (route for route in LEAST_ROLE if route.startswith("POST")):
        for token in ("", other.token()):
            assert "cross_site_request" in visitor.use(route, token).text, route
        answer = visitor.use(route, headers={"Sec-Fetch-Site": "same-site"})
        assert "cross_site_request" in answer.text, route
    job_id = program.run()["id"]
    assert visitor.delete(f"/jobs/{job_id}").status_code == 401
    assert visitor.post(f"/jobs/{job_id}/cancel").status_code == 401
    assert visitor.get(f"/jobs/{job_id}/result.csv").status_code == 200


def test_reads_are_audited_and_other_tenants_see_nothing(deployment, store, new_key, program):
    job_id = program.run()["id"]
    entries = select(tables.audit.c.action).where(tables.audit.c.subject == job_id)
    before = len(store.db.read(entries))
    assert Visitor(deployment.url, new_key("reader")).get(f"/ui/jobs/{job_id}").is_success
    assert len(store.db.read(entries)) == before + 1
    outsider = Visitor(deployment.url, keys.create(store, job_id, "another-tenant"))
    assert outsider.get(f"/ui/jobs/{job_id}").status_code == 404
    assert job_id not in outsider.get("/").text


def test_a_table_that_is_walked_away_from_is_erased(deployment, store, tenant, new_key):
    visitor = Visitor(deployment.url, new_key("analyst"))
    address = visitor.use("POST /ui/tables").headers["location"]
    until(lambda: "The outcome" in visitor.get(address).text, 240)
    own = tables.datasets.c.tenant == tenant
    [draft] = store.db.read(select(tables.datasets).where(own))
    assert 0 < draft.expires_at - draft.created_at < 2000
    store.db.write(update(tables.datasets).where(own).values(expires_at=draft.created_at))
    until(lambda: draft.file not in [path.name for path in deployment.stored_files()], 90)
    answer = visitor.post(f"/ui/tables/{draft.id}", data={"token": visitor.token()})
    assert "Upload it again" in answer.text
