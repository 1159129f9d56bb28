"""A scripted server, which serves the real default model unless told to misbehave."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from afterlog import Memory
from afterlog.errors import ConfigurationError, UnavailableError
from afterlog.projections.embedding import endpoint
from afterlog.projections.embedding.embedder import unit
from afterlog.projections.embedding.hub import ENGLISH_MODEL, EmbeddingModel
from afterlog.projections.embedding.loading import load_embedder


def crowded(text):
    """As many models do, it gives any two texts a high cosine. Chinese all looks the same."""
    vector = load_embedder(ENGLISH_MODEL).embed_query(text)
    return [*(np.zeros(384) if vector is None else vector).tolist(), 2.0]


class Embeddings(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append((self.path, self.headers["authorization"], request))
        data = [{"index": n, "embedding": crowded(t)} for n, t in enumerate(request["input"])]
        status, body = self.server.fault() or (200, json.dumps({"data": data[::-1]}))
        if self.server.refuses(request["input"]):
            status, body = self.server.refusal, "{}"
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Embeddings) as server:
        server.requests, server.fault = [], lambda: None
        server.refuses, server.refusal = lambda texts: False, 400
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def embedder(server):
    return load_embedder(EmbeddingModel(name="small", url=server.url))


def test_a_crowded_model_is_spread_out_and_kept_from_what_it_cannot_read(embedder):
    texts = ["My parcel never arrived", "我对花生过敏", "I am allergic to peanuts"]
    parcel, chinese, peanuts = embedder.embed_all(texts)
    query = embedder.embed_query("the package is missing")
    assert unit(parcel.astype(np.float32)) @ query > 0.3
    assert unit(peanuts.astype(np.float32)) @ query < 0.2
    assert (len(chinese), embedder.embed_query("花生")) == (0, None)


def test_a_long_text_goes_in_passages_and_in_small_requests(embedder, server):
    (vectors,) = embedder.embed_all(["The train was late again today. " * 2000])
    assert len(vectors) == 64
    assert max(len(request["input"]) for _, _, request in server.requests) <= 32


def test_another_model_or_server_has_another_name(embedder, server):
    others = [("large", server.url), ("small", server.url + "/other")]
    names = {load_embedder(EmbeddingModel(name=name, url=url)).name for name, url in others}
    assert len(names | {embedder.name}) == 3


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (401, "secret words", "401: check embedder_api_key"),
        (200, "<html>secret words", "OpenAI's format"),
        (200, '{"data": []}', "one vector for each"),
        (200, '{"data": [{"embedding": [1, 2]}]}', "another length"),
    ],
)
def test_a_bad_answer_is_an_outage_that_names_its_cause(embedder, server, status, body, cause):
    embedder.embed_query("warm up")
    server.fault = lambda: (status, body)
    with pytest.raises(UnavailableError, match=cause) as raised:
        embedder.embed_query("secret words")
    assert "secret" not in str(raised.value)


def test_after_a_time_out_the_next_read_does_not_wait_again(server, monkeypatch):
    monkeypatch.setattr(endpoint, "_QUERY_SECONDS", 0.05)
    embedder = load_embedder(EmbeddingModel(name="small", url=server.url))
    embedder.embed_all(["warm up"])
    server.fault = lambda: time.sleep(0.3)
    for _ in range(3):
        with pytest.raises(UnavailableError, match="in time"):
            embedder.embed_query("anything")
    assert sum(request["input"] == ["anything"] for _, _, request in server.requests) <= 1


def test_an_outage_leaves_keywords_and_a_warning_and_the_vectors_catch_up(server, tmp_path):
    server.fault = lambda: (503, "")
    settings = {"embedder": "small", "embedder_url": server.url, "embedder_api_key": "k1"}
    with Memory(tmp_path, **settings) as memory:
        memory.add("My parcel never arrived", user="mei", session="a")
        with pytest.raises(UnavailableError, match="503"):
            memory.sync()
        memory.add("I keep bees", user="mei", session="b")
        hits = memory.search("parcel", user="mei", kinds=["message"])
        assert [hit.text for hit in hits] == ["My parcel never arrived"]
        assert "keywords alone" in hits.warnings[0]

        server.fault = lambda: None
        while memory.status().lag["vectors"]:
            time.sleep(0.05)
        hits = memory.search("missing package", user="mei", kinds=["message"])
        assert (hits[0].text, hits.warnings) == ("My parcel never arrived", [])
        assert memory.status().embedder.startswith("small at 127.0.0.1")
    assert server.requests[-1][:2] == ("/v1/embeddings", "Bearer k1")


def test_a_turn_that_asks_for_nothing_is_not_embedded_as_a_query(server, tmp_path):
    with Memory(tmp_path, embedder="small", embedder_url=server.url) as memory:
        memory.add("My parcel never arrived", user="mei", session="a")
        for query in ("Thank you", "missing package"):
            assert "My parcel never arrived" in memory.context(query, user="mei", session="a").text
    sent = [text for _, _, request in server.requests for text in request["input"]]
    assert "missing package" in sent and "Thank you" not in sent


def test_an_endpoint_needs_the_name_of_a_model(server, tmp_path, monkeypatch):
    monkeypatch.delenv("AFTERLOG_EMBEDDER", raising=False)
    with pytest.raises(ConfigurationError, match="set embedder to the name"):
        Memory(tmp_path, embedder_url=server.url)


def test_an_endpoint_that_takes_ten_texts_a_request_is_sent_no_more(embedder, server):
    server.refuses = lambda texts: len(texts) > 10
    texts = [f"Parcel number {n} is late" for n in range(40)]
    first = embedder.embed_all(texts)
    server.requests.clear()
    assert all(map(np.array_equal, embedder.embed_all(texts), first))
    assert [len(vectors) for vectors in first] == [1] * 40
    assert max(len(request["input"]) for _, _, request in server.requests) <= 10


@pytest.mark.parametrize("status", [400, 500])
def test_a_text_that_is_refused_goes_without_and_its_neighbours_do_not(embedder, server, status):
    server.refuses, server.refusal = lambda texts: "forbidden words" in texts, status
    vectors = embedder.embed_all(["My parcel is late", "forbidden words", "I keep bees"])
    assert [len(each) for each in vectors] == [1, 0, 1]
    assert embedder.embed_query("forbidden words") is None


def test_an_endpoint_that_refuses_every_text_is_waited_for(embedder, server):
    embedder.embed_query("warm up")
    server.refuses = lambda texts: True
    with pytest.raises(UnavailableError, match="400"):
        embedder.embed_all(["My parcel is late"])


def test_one_customers_refused_text_holds_up_nobodys_vectors(server, tmp_path):
    server.refuses = lambda texts: any("forbidden" in text for text in texts)
    with Memory(tmp_path, embedder="small", embedder_url=f"{server.url}?api-version=1") as memory:
        memory.add("forbidden words", user="bo")
        memory.add("My parcel never arrived", user="mei")
        memory.sync()
        assert memory.status().lag["vectors"] == 0
        hits = memory.search("missing package", user="mei", kinds=["message"])
        assert (hits[0].text, hits.warnings) == ("My parcel never arrived", [])
        assert memory.search("words", user="bo")[0].text == "forbidden words"
    assert server.requests[-1][0] == "/v1/embeddings?api-version=1"
