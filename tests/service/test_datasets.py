import hashlib

from tests.deployments import TABLE, TARGET, problem, stuck


def test_a_dataset_is_kept_listed_downloaded_and_erased(client, store):
    answer = client.post("/datasets", files={"file": ("base.csv", TABLE)})
    dataset, url = answer.json(), answer.headers["location"]
    assert answer.status_code == 201
    assert (dataset["name"], dataset["size"]) == ("base.csv", len(TABLE))
    assert dataset["sha256"] == hashlib.sha256(TABLE).hexdigest()
    assert client.get(url).json() == dataset
    assert client.get("/datasets").json() == {"items": [dataset], "next_cursor": None}
    assert client.get(f"{url}/file").content == TABLE

    assert client.delete(url).status_code == 204
    assert problem(client.get(url)) == (404, "dataset_not_found")
    assert not any(dataset["id"] in name for name in store.files.sizes())


def test_a_dataset_in_use_cannot_be_deleted(client):
    dataset_id = client.upload()["id"]
    spec = {"dataset_id": dataset_id, "target": TARGET, "methods": ["anova_f"], "seed": stuck(1)}
    job_id = client.post("/rank", json=spec).json()["id"]
    assert problem(client.delete(f"/datasets/{dataset_id}")) == (409, "dataset_in_use")
    assert client.ended(job_id)["status"] == "succeeded"
    assert client.delete(f"/datasets/{dataset_id}").status_code == 204


def test_a_files_name_stays_text(client):
    dataset = client.upload(name="../größe; x=1.csv")
    header = client.get(f"/datasets/{dataset['id']}/file").headers["content-disposition"]
    assert header == "attachment; filename*=utf-8''..%2Fgr%C3%B6%C3%9Fe%3B%20x%3D1.csv"


def test_a_large_binary_upload_comes_back_whole(client):
    content = bytes(range(256)) * 40_000
    assert client.get(f"/datasets/{client.upload(content)['id']}/file").content == content
