"""Replicas and workers that share only the database, the broker and a bucket."""

import io
import ssl
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from clinrank_store.bucket import Bucket
from clinrank_store.errors import NotFound, Unavailable
from clinrank_store.settings import MIB
from testbed.deployments import answering, consuming
from testbed.servers import HOST, certificate, free_ports, until
from tests.deployments import TABLE, TARGET, Deployment
from tests.operations.cluster import QUICK


@pytest.fixture
def bucket_at(s3, monkeypatch):
    def make(url, **changes):
        for name, value in (s3.environment | changes).items():
            monkeypatch.setenv(name, value)
        return Bucket(url)

    return make


def test_machines_started_together_migrate_once_and_share_the_work(tmp_path, postgres, broker, s3):
    shared = {"database_url": postgres.new_database(), "broker_url": broker.url}
    settings = QUICK | shared | {"storage_url": s3.url, "concurrency": 1}

    def stored():
        found = s3.client().list_objects_v2(Bucket="tables", Prefix="clinrank/")
        return [item["Key"].rpartition("/")[2] for item in found.get("Contents", [])]

    with Deployment(tmp_path, s3.environment, **settings) as site:
        apis = [site.spawn_api(data_dir=tmp_path / f"api-{n}") for n in range(2)]
        workers = [site.spawn("worker", data_dir=tmp_path / f"worker-{n}") for n in range(2)]
        first, second = (answering(api).client for api in apis)
        for worker in workers:
            consuming(worker)
        assert first.get("/readyz").json()["status"] == "ok"

        blocking = first.start_stuck(60)
        dataset_id = first.upload()["id"]
        spec = {"dataset_id": dataset_id, "target": TARGET, "methods": ["anova_f"], "cutoff": "2"}
        ranked = first.ended(second.post("/rank", json=spec).json()["id"])
        transform = second.run("transform", job_id=ranked["id"])["id"]
        header = first.get(f"/jobs/{transform}/output").text.splitlines()[0]
        assert header.split(",") == ranked["result"]["selected"]
        assert second.get(f"/datasets/{dataset_id}/file").content == TABLE

        assert second.post(f"/jobs/{blocking}/cancel").json()["status"] == "cancelled"
        until(lambda: stored() == [f"dataset-{dataset_id}", f"output-{transform}-1"], 10)
        first.delete(f"/jobs/{transform}")
        second.delete(f"/datasets/{dataset_id}")
        assert stored() == []
        until(lambda: not [path for path in tmp_path.glob("*/scratch/**/*") if path.is_file()], 10)


def test_a_file_of_several_parts_comes_back_whole(bucket_at, tmp_path):
    bucket, content = bucket_at("s3://tables/parts"), bytes(range(256)) * (20 * MIB // 256) + b"end"
    with closing((tmp_path / "spooled").open("w+b")) as spooled:
        spooled.write(content)
        spooled.seek(0)
        bucket.put("large", spooled)
    assert bucket.head("large", 5) == content[:5]
    assert bucket.local_path("large", tmp_path).read_bytes() == content
    bucket.erase("large")
    bucket.erase("large")
    with pytest.raises(NotFound):
        bucket.stream("large")


def test_a_listing_goes_past_the_first_thousand_files(bucket_at):
    bucket = bucket_at("s3://tables/many")
    for number in range(1005):
        bucket.put(f"file-{number}", io.BytesIO(b"x"))
    assert bucket.sizes() == {f"file-{number}": 1 for number in range(1005)}


@pytest.mark.parametrize("fault", ["no server", "wrong secret"])
def test_storage_that_cannot_be_used_is_unavailable(bucket_at, fault):
    changes = {
        "no server": {"AWS_ENDPOINT_URL": f"http://{HOST}:{free_ports(1)[0]}"},
        "wrong secret": {"AWS_SECRET_ACCESS_KEY": "wrong"},
    }
    bucket = bucket_at("s3://tables/broken", **changes[fault])
    for attempt in (bucket.check, lambda: bucket.put("file", io.BytesIO(b"x"))):
        with pytest.raises(Unavailable):
            attempt()


class SlowStorage(BaseHTTPRequestHandler):
    """Takes an upload steadily, at 1 MiB a second."""

    def do_PUT(self):
        for _ in range(int(self.headers["Content-Length"]) // (MIB // 8)):
            self.rfile.read(MIB // 8)
            time.sleep(1 / 8)
        self.send_response(200)
        self.send_header("ETag", '"1"')
        self.end_headers()


def test_a_slow_upload_to_storage_with_a_private_authority(bucket_at, tmp_path, monkeypatch):
    monkeypatch.setattr("clinrank_store.bucket.SILENCE_SECONDS", 1)
    cert, key = certificate(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(cert, key)
    with ThreadingHTTPServer((HOST, 0), SlowStorage) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        endpoint = {"AWS_ENDPOINT_URL": f"https://{HOST}:{server.server_port}"}
        monkeypatch.delenv("AWS_CA_BUNDLE", raising=False)
        with pytest.raises(Unavailable):
            bucket_at("s3://tables/slow", **endpoint).put("file", io.BytesIO(b""))
        trusting = bucket_at("s3://tables/slow", AWS_CA_BUNDLE=str(cert), **endpoint)
        trusting.put("file", io.BytesIO(bytes(2 * MIB)))
        server.shutdown()
