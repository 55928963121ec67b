"""The service under a path prefix, behind nginx, which also ends TLS."""

import re
import ssl
from html import unescape

import pytest

from testbed.servers import HOST, Nginx, until
from tests.deployments import KEY, TABLE, TARGET, Client, Deployment, problem

ROOT_PATH = "/tools/clinrank"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    settings = {"root_path": f"{ROOT_PATH}/", "concurrency": 1}
    with Deployment(tmp_path_factory.mktemp("proxy"), unruly=False, **settings) as site:
        api = site.api()
        with Nginx(ROOT_PATH, api.url) as proxy:
            trust = ssl.create_default_context(cafile=proxy.cert)
            made = Client(f"https://{HOST}:{proxy.port}{ROOT_PATH}", verify=trust)
            made.browser = Client(f"https://{HOST}:{proxy.port}", None, verify=trust)
            made.trust = trust
            yield made


def follow(client, link, **options):
    assert link.startswith(f"{ROOT_PATH}/")
    return client.browser.get(link, **options).raise_for_status()


def test_locations_and_links_carry_the_prefix(client):
    key = {"headers": {"Authorization": f"Bearer {KEY}"}}
    uploaded = client.post("/datasets", files={"file": ("table.csv", TABLE)})
    assert follow(client, uploaded.headers["location"], **key).json() == uploaded.json()
    submitted = client.submit()
    job = client.ended(submitted.json()["id"])
    assert follow(client, submitted.headers["location"], **key).json() == job
    assert "creatinine" in follow(client, job["links"]["result_csv"], **key).text
    assert "creatinine" in follow(client, job["links"]["report"], auth=("anyone", KEY)).text


def test_the_docs_load_and_call_through_the_proxy(client):
    page = follow(client, f"{ROOT_PATH}/docs").text
    links = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert links and all(follow(client, link) for link in links)
    described = follow(client, re.search(r"url: '(.*?)'", page)[1]).json()
    assert described["servers"] == [{"url": ROOT_PATH}]


def test_a_redirect_keeps_the_scheme_the_host_and_the_prefix(client):
    answer = client.get("/jobs/?limit=1", follow_redirects=True)
    assert answer.history and answer.is_success
    assert answer.url == f"{client.base_url}jobs?limit=1"


def test_only_the_probes_and_the_docs_are_public(client):
    assert follow(client, f"{ROOT_PATH}/healthz").json() == {"status": "ok"}
    assert problem(client.browser.get(f"{ROOT_PATH}/jobs")) == (401, "unauthorized")


def test_the_pages_keep_to_the_prefix_and_to_https(client):
    browser = Client(client.browser.base_url, None, verify=client.trust, follow_redirects=True)
    browser.headers["Accept"] = "text/html"

    def shown(answer):
        """Return a page, once it and all that it links to are found under the prefix."""
        assert str(answer.raise_for_status().url).startswith(str(client.base_url))
        for how, link in re.findall(r'(href|src|action)="([^"#][^"]*)"', answer.text):
            assert link.startswith((f"{ROOT_PATH}/", "data:")), link
            if how != "action" and not link.startswith("data:"):
                browser.get(unescape(link)).raise_for_status()
        return answer

    def send(path, files=None, **fields):
        token = re.search(r'name="token" value="(\w+)"', browser.get(f"{ROOT_PATH}/").text)[1]
        return browser.post(f"{ROOT_PATH}{path}", data={"token": token, **fields}, files=files)

    ranked = client.run()["id"]
    assert "Sign in" in shown(browser.get(f"{ROOT_PATH}/ui/jobs/{ranked}")).text
    assert "Sign out" in shown(send("/ui/sign-in", key=KEY)).text
    [cookie] = browser.cookies.jar
    assert cookie.secure and cookie.path.rstrip("/") == ROOT_PATH
    shown(browser.get(f"{ROOT_PATH}/ui/jobs/{ranked}"))
    uploaded = send("/ui/tables", {"file": ("table.csv", TABLE)}).url
    until(lambda: TARGET in browser.get(uploaded).text, 240)
    shown(browser.get(uploaded))
    assert "Sign in" in shown(send("/ui/sign-out")).text
