"""The service under a path prefix, behind nginx, which also ends TLS."""

import re
import ssl

import pytest

from testbed.servers import HOST, Nginx
from tests.deployments import KEY, TABLE, Client, Deployment, problem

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
