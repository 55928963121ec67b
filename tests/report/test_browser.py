"""The page in headless Chromium, as a file and from the service."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.deployments import KEY, Deployment, problem
from tests.report import pages
from tests.report.pages import Page, assert_fits, report

ACTIVE_TAGS = {"script", "img", "image", "a", "i", "u", "s", "em", "link", "iframe", "object"}


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a page as a file, offline. It may ask for nothing else, and log no complaint."""
    context, events = browser.new_context(offline=True), []

    def open_page(html):
        (file := tmp_path / "report.html").write_text(html, encoding="utf-8")
        page = context.new_page()
        page.on("request", lambda request: request.url == file.as_uri() or events.append(request))
        for event in ("console", "dialog", "pageerror"):
            page.on(event, lambda happened: events.append(happened))
        page.goto(file.as_uri())
        return page

    yield open_page
    context.close()
    assert events == []


def test_a_ranking_shows_its_charts_and_prints_on_a_few_sheets(opened):
    _, html = report("rank")
    page = opened(html)
    assert page.locator("#answer .findings dt").first.inner_text() == "creatinine"
    assert page.locator("#answer").bounding_box()["height"] < 720
    sizes = [chart.bounding_box() for chart in page.locator("svg").all()]
    assert len(sizes) > 2 and all(size["width"] > 300 and size["height"] > 120 for size in sizes)
    assert len(ids := Page(html).ids) == len(set(ids))
    assert 2 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 5
    assert_fits(page)


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("rank", {"methods": ["auto", "pca"], "cutoff": "all"}),
        ("evaluate", {"classifiers": ["logistic"], "cutoffs": ["all"]}),
        ("profile", {}),
        ("rank", {}),
    ],
)
def test_hostile_names_and_levels_stay_text(opened, kind, fields):
    _, html = report(kind, pages.hostile_table(), target=pages.HOSTILE_TARGET, **fields)
    assert not Page(html).tags & ACTIVE_TAGS
    page = opened(html)
    text = page.inner_text("body")
    shown = [*pages.HOSTILE_NAMES, *pages.HOSTILE_LEVELS, pages.HOSTILE_TARGET, "<em>constant</em>"]
    assert [name for name in [*shown, pages.CONTROLS_SPELLED] if name not in text] == []
    assert not re.search("[\x1b\x9b\u202e]", html)
    assert_fits(page)


def test_twenty_thousand_features_make_a_short_page(opened):
    rng = np.random.default_rng(0)
    outcome, values = np.arange(60) % 2, rng.normal(size=(60, 20_000))
    values[:, :500] += outcome[:, None]
    values[:, -3000:] = 1
    table = pd.DataFrame(values).add_prefix("gene_").assign(readmit_30d=outcome)
    result, html = report("rank", table, methods=["anova_f"], cutoff="40%", bootstraps=4)
    assert len(html) < 300_000
    page = opened(html)
    assert f"{len(result.selected):,} of 17,000 columns" in page.inner_text("h1")
    assert "2,975 more" in page.inner_text("#set-aside")
    assert page.evaluate("document.body.scrollHeight") < 8000
    assert_fits(page)


def test_the_service_shows_it_to_a_browser_with_the_key_as_password(browser, tmp_path):
    with Deployment(tmp_path, unruly=False) as deployment:
        api = deployment.api()
        path = f"/jobs/{(job := api.client.run())['id']}/report"
        page = browser.new_page(http_credentials={"username": "anyone", "password": KEY})
        answer = page.goto(api.url + path)

        assert answer.headers["content-type"] == "text/html; charset=utf-8"
        policy = answer.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert job["result"]["selected"][0] in page.inner_text("#answer")
        assert page.evaluate("getComputedStyle(document.body).maxWidth") != "none"
        assert answer.text() == api.client.get(path).text

        failed = api.client.ended(api.client.start(positive=["no such label"]))
        assert problem(api.client.get(f"/jobs/{failed['id']}/report"))[0] == 409
