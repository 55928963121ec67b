"""Reports, CSV files and large results are made once, outside the API, and then streamed."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import psutil

from clinrank_store import jobs
from clinrank_store.settings import MIB
from tests.deployments import TARGET


def renderings(store):
    return {name for name in store.files.sizes() if name.startswith("rendering-")}


def renderers(api):
    return [child for child in api.computing() if "clinrank_service.rendering" in child.cmdline()]


def test_downloads_at_once_share_one_file_which_goes_with_its_job(client, store):
    job, before = client.run(), renderings(store)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(client.get, [job["links"]["result_csv"]] * 8))
    assert len({answer.raise_for_status().content for answer in answers}) == 1
    assert len(renderings(store) - before) == 1
    client.delete(job["links"]["job"])
    assert renderings(store) == before


def test_the_api_itself_loads_no_library_for_charts(api, client):
    page = client.get(client.run()["links"]["report"]).raise_for_status()
    assert page.headers["content-type"].startswith("text/html") and "creatinine" in page.text
    mapped = [region.path for region in psutil.Process(api.pid).memory_maps()]
    assert not [path for path in mapped if "matplotlib" in path]


def test_a_lost_file_or_rendering_process_is_made_again(api, client, store):
    url, before = client.run()["links"]["result_csv"], renderings(store)
    first = client.get(url).content
    store.erase(*renderings(store) - before)
    [renderer] = renderers(api)
    renderer.kill()
    psutil.wait_procs([renderer], timeout=0.5)
    assert client.get(url).raise_for_status().content == first


def test_a_large_result_is_streamed_whole_and_never_read_by_a_poll(client, store):
    values = np.random.default_rng(0).normal(size=(40, 4000)).round(3)
    frame = pd.DataFrame(values).add_prefix("expression_of_gene_").assign(**{TARGET: [0, 1] * 20})
    job = client.run(table=frame.to_csv(index=False).encode(), bootstraps=0)
    assert len(job["result"]["features"]) == 4000
    row = jobs.get(store, client.tenant, job["id"])
    assert row.result_size > MIB and row.small_result is None
    assert client.post(f"/jobs/{job['id']}/cancel").json() == job
    assert len(pd.read_csv(io.BytesIO(client.get(job["links"]["result_csv"]).content))) == 4000
