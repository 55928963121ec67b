"""An analyst's work from start to end, in Chromium. CLINRANK_SCREENSHOTS keeps its pictures."""

import os
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from clinrank_store import tables
from testbed.servers import until
from tests.report import pages
from tests.report.pages import READMISSIONS, assert_fits

SLOW = 90_000


@pytest.fixture
def page(browser, deployment, new_key):
    """A signed-in page. It may load nothing from elsewhere, and run no foreign script."""
    context, complaints = browser.new_context(base_url=deployment.url), []
    context.set_default_timeout(SLOW)
    expect.set_options(timeout=SLOW)
    opened = context.new_page()
    opened.on("request", lambda r: r.url.startswith(deployment.url) or complaints.append(r.url))
    opened.on("console", lambda m: "Policy" not in m.text or complaints.append(m.text))
    for event in ("dialog", "pageerror"):
        opened.on(event, lambda happened: complaints.append(happened))
    opened.goto("/")
    look(opened, "sign-in")
    opened.keyboard.type(new_key())
    opened.keyboard.press("Enter")
    expect(opened.get_by_role("button", name="Sign out")).to_be_visible()
    yield opened
    context.close()
    assert complaints == []


def look(page, name):
    assert_fits(page)
    for width in (390, 1280) if (folder := os.environ.get("CLINRANK_SCREENSHOTS")) else ():
        page.set_viewport_size({"width": width, "height": 800})
        page.screenshot(path=Path(folder, f"{name}-{width}.png"), full_page=True)


def tab_to(page, control):
    expect(control).to_be_visible()
    for _ in range(100):
        page.keyboard.press("Tab")
        if control.evaluate("element => element == document.activeElement"):
            return
    pytest.fail("The keyboard cannot reach the control.")


def press(page, name, role="button"):
    tab_to(page, page.get_by_role(role, name=name, exact=True).first)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def choose(page, control, text):
    tab_to(page, control)
    page.keyboard.type(text)


def upload(page, file):
    page.get_by_label("Your table").set_input_files(file)
    press(page, "Upload and check")


@pytest.mark.parametrize("width", [1280, 390])
def test_from_a_file_to_its_report_by_keyboard(page, width, program, store, tenant):
    page.set_viewport_size({"width": width, "height": 800})
    upload(page, READMISSIONS)
    expect(page.locator("li.set_aside")).to_contain_text("mrn")
    choose(page, page.locator("#target"), "readmit")
    press(page, "Continue")
    expect(page.get_by_role("checkbox", name="Yes")).to_be_checked()
    look(page, "table")
    page.set_viewport_size({"width": width, "height": 800})
    choose(page, page.get_by_label("Use of sodium"), "Leave")
    choose(page, page.get_by_label("Type of prior_admissions"), "Categories")
    press(page, "Rank the columns")
    expect(page.get_by_role("link", name="Open the report")).to_be_visible()
    look(page, "job")
    press(page, "Open the report", "link")
    assert "readmissions.csv" in page.inner_text("#answer")
    look(page, "report")

    [job] = program.get("/jobs", params={"kind": "rank"}).json()["items"]
    assert job["id"] in page.inner_text("#answer")
    chosen = {name: job["spec"][name] for name in ("exclude", "categorical", "positive")}
    assert chosen == {"exclude": ["sodium"], "categorical": ["prior_admissions"], "positive": []}
    own = select(tables.datasets).where(tables.datasets.c.tenant == tenant)
    until(lambda: not store.db.read(own), 90)


def test_hostile_names_stay_text_and_the_event_can_be_chosen(page, program, tmp_path):
    pages.hostile_table().to_csv(file := tmp_path / "<b>.csv", index=False)
    upload(page, file)
    page.locator("#target").select_option(label=pages.HOSTILE_TARGET)
    press(page, "Continue")
    page.get_by_role("checkbox", name=pages.HOSTILE_LEVELS[0]).check()
    assert [name for name in pages.HOSTILE_NAMES if name not in page.inner_text("main")] == []
    assert_fits(page)
    press(page, "Evaluate models")
    expect(page.get_by_role("link", name="Open the report")).to_be_visible()
    [job] = program.get("/jobs", params={"kind": "evaluate"}).json()["items"]
    assert job["spec"]["positive"] == pages.HOSTILE_LEVELS[:1]
    page.goto("/")
    assert pages.HOSTILE_TARGET in page.inner_text(".jobs")


def test_a_file_that_cannot_be_read_can_be_read_another_way(page, tmp_path):
    pd.read_csv(READMISSIONS).select_dtypes("number").to_csv(
        file := tmp_path / "bare.csv", index=False, header=False
    )
    upload(page, file)
    expect(page.get_by_role("alert")).to_contain_text("header")
    page.locator("select[name=header]").select_option(label="There is none")
    press(page, "Check with these changes")
    expect(page.locator(".columns")).to_contain_text("column_1")


def test_a_reports_address_shows_progress_and_then_why_the_job_ended(page, program):
    job_id = program.start_stuck(120)
    page.goto(f"/jobs/{job_id}/report")
    expect(page.get_by_role("status")).to_contain_text("Stuck")
    look(page, "progress")
    press(page, "Cancel the job")
    expect(page.locator("main")).to_contain_text("was cancelled")

    failed = program.ended(program.start(positive=["no such label"]))
    page.goto(f"/jobs/{failed['id']}/report")
    assert failed["error"]["detail"].replace("`", "") in page.get_by_role("alert").inner_text()


def test_jobs_are_filtered_downloaded_and_compared(page, program):
    program.run(labels={"month": "2027-01"}, cutoff="2")
    program.run(labels={"month": "2027-02"}, cutoff="3")
    page.reload()
    look(page, "jobs")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").first.click()
    assert "creatinine" in download.value.path().read_text()
    for tick in page.get_by_label("Compare").all():
        tick.check()
    press(page, "Compare the two ticked jobs")
    expect(page.locator("h1")).to_contain_text("1 column entered")
    look(page, "comparison")

    page.goto("/")
    page.get_by_text("Filter", exact=True).click()
    page.get_by_label("Label").fill("month:2027-01")
    press(page, "Apply the filter")
    expect(page.locator(".jobs li")).to_have_count(1)
    expect(page.locator(".jobs")).to_contain_text("month:2027-01")
