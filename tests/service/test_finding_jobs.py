"""Labels, filters, file names, links and comparisons."""

import pytest

from tests.deployments import TABLE, TARGET, problem


def found(client, **filters):
    answer = client.get("/jobs", params=filters).raise_for_status()
    return [job["id"] for job in answer.json()["items"]]


def test_each_filter_finds_its_jobs(client, new_client):
    january = client.run(labels={"month": "2027-01", "site": "St. Anne's: 100%"})
    dataset_id = client.upload()["id"]
    spec = {"dataset_id": dataset_id, "target": "ward", "labels": {"month": "2027-02"}}
    february = client.ended(client.post("/profile", json=spec).json()["id"])
    first, second = january["id"], february["id"]

    assert january["labels"] == january["spec"]["labels"] != {}
    assert found(client, label="month:2027-01") == [first]
    assert found(client, label=["month:2027-01", "site:St. Anne's: 100%"]) == [first]
    assert found(client, label=["month:2027-02", "site:St. Anne's: 100%"]) == []
    assert found(new_client(), label="month:2027-01") == []
    assert (found(client, target=TARGET), found(client, target="ward")) == ([first], [second])
    assert found(client, target="") == []
    assert found(client, dataset_id=dataset_id) == [second]
    assert found(client, created_after=january["finished_at"]) == [second]
    assert found(client, created_before=january["finished_at"]) == [first]
    assert found(client, created_after="2020-01-01", kind="rank") == [first]


def test_labels_do_not_change_the_result(client):
    assert client.run(labels={"a": "b"})["result"] == client.run()["result"]


@pytest.mark.parametrize(
    ("query", "mentions"),
    [
        ("jobs?labels=month:2027-01", "'label'"),
        ("jobs?month=2027-01", "'month'"),
        ("jobs?label=month", "'label'"),
        ("jobs?status=failed&status=queued", "twice"),
        ("jobs?created_after=2027", "2027-01-31"),
        ("jobs?dataset_id=%00", "'dataset_id'"),
        ("datasets?name=a.csv", "'name'"),
    ],
)
def test_a_filter_that_would_be_ignored_is_refused(client, query, mentions):
    answer = client.get(f"/{query}")
    assert problem(answer) == (422, "invalid_parameter") and mentions in answer.json()["detail"]


def test_a_job_keeps_its_tables_file_name(client):
    sent = client.post("/profile", files={"file": ("März.csv", TABLE)}).json()
    dataset_id = client.upload(name="april.csv")["id"]
    stored = client.post("/profile", json={"dataset_id": dataset_id}).json()
    client.ended(stored["id"])
    client.delete(f"/datasets/{dataset_id}")
    assert client.ended(sent["id"])["file_name"] == "März.csv"
    assert client.job(stored["id"])["file_name"] == "april.csv"


def test_a_job_links_to_what_it_has(client):
    queued = client.submit().json()
    assert [name for name, link in queued["links"].items() if link] == ["job"]
    assert client.ended(queued["id"])["links"]["output"] is None
    links = client.run("transform", job_id=queued["id"])["links"]
    assert len(links) == 4 and all(client.get(link).is_success for link in links.values())


def test_two_jobs_are_compared(client):
    def ranked(table):
        return client.run(table=table, cutoff="1")["id"]

    earlier, later = ranked(TABLE), ranked(TABLE.replace(b"creatinine", b"serum_creatinine"))
    url = f"/jobs/{later}/compare/{earlier}"
    found = client.get(url).raise_for_status().json()
    assert (found["entered"], found["left"]) == (["serum_creatinine"], ["creatinine"])
    assert "serum_creatinine" in client.get(f"{url}/report").raise_for_status().text
    assert client.get(f"/jobs/{later}/compare/{later}").json()["changes"] == []
    profiled = client.run("profile")["id"]
    assert problem(client.get(f"/jobs/{later}/compare/{profiled}")) == (422, "not_comparable")
