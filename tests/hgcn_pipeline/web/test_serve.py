import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import requests
from fastapi.testclient import TestClient

from hgcn_pipeline import InputError, Project
from hgcn_pipeline.web.api import make_api
from hgcn_pipeline.web.batching import Batcher
from hgcn_pipeline.web.contract import MAX_BYTES, MAX_TEXTS, TextRequest
from hgcn_pipeline.web.served import open_served
from stages.progress import Occasional, log
from tests import tiny_bert

TEXTS = ["The striker scored twice", "", "Bake the bread for an hour", "<b>Telescope</b> finds water 🔭", "=1+1"]


def client_of(run, token=None, **defaults):
    return TestClient(make_api(open_served(run, defaults), token), "http://localhost")


def predicted(path):
    table = pd.read_csv(path, keep_default_na=False)
    rows = table[[name for name in table if name.startswith(("label", "confidence", "best_guess"))]].to_dict("records")
    notes = table.get("note", [""] * len(rows))
    return [row | ({"note": note} if note == "unfamiliar" else {}) for row, note in zip(rows, notes, strict=True)]


@pytest.mark.parametrize("run", ["default"], indirect=True)
def test_a_real_server_gives_the_answers_of_predict(run, hgcn, server):
    pd.DataFrame({"id": list("abcde"), "text": TEXTS}).to_csv("new.csv", index=False)
    assert hgcn("predict", run, "new.csv", "--top-k", 2, "--min-confidence", 0.4).code == 0
    _, url = server("serve", run, "--port", 0, "--top-k", 2)
    answer = requests.post(f"{url}/predict", json={"texts": TEXTS, "min_confidence": 0.4}, timeout=120)
    assert answer.json() == {"predictions": predicted("new.predictions.csv")}
    assert hgcn("predict", run, "new.csv", "--top-k", 2, "--fast", "--out", "fast.csv").code == 0
    answer = requests.post(f"{url}/predict", json={"texts": TEXTS, "fast": True}, timeout=120)
    assert answer.json() == {"predictions": predicted("fast.csv")}
    alone = requests.post(f"{url}/predict", json={"texts": TEXTS[:1], "top_k": 1}, timeout=120).json()["predictions"]
    assert [list(each) for each in alone] == [["label", "confidence"]]

    def answer_to(text):
        return requests.post(f"{url}/predict", json={"texts": [text], "min_confidence": 0.4}, timeout=120).json()

    with ThreadPoolExecutor(16) as clients:
        at_once = [each["predictions"][0] for each in clients.map(answer_to, TEXTS * 10)]
    assert at_once == [pytest.approx(row, abs=2e-4) for row in predicted("new.predictions.csv")] * 10
    assert requests.post(f"{url}/predict", json={"texts": []}, timeout=120).json() == {"predictions": []}
    assert requests.get(f"{url}/health", timeout=120).json() == {"status": "ok", "model": "hgcn-rn"}


@pytest.mark.parametrize("run", ["paper"], indirect=True)
def test_bad_requests_are_refused_with_their_cause(run):
    client, as_json = client_of(run), {"Content-Type": "application/json"}
    for request, status, cause in [
        ({"json": {}}, 422, "texts: Field required"),
        ({"json": ["a"]}, 422, "The body:"),
        ({"json": {"texts": "a"}}, 422, "texts: Input should be a valid list"),
        ({"json": {"texts": ["a", None]}}, 422, "texts[1]: Input should be a valid string"),
        ({"json": {"texts": ["a"], "topk": 2}}, 422, "topk"),
        ({"json": {"texts": ["a"], "top_k": 0}}, 422, "top_k"),
        ({"json": {"texts": ["a"], "precision": 0.9}}, 400, "drawn at random"),
        ({"json": {"texts": ["a"] * (MAX_TEXTS + 1)}}, 422, f"at most {MAX_TEXTS}"),
        ({"content": '{"texts": ["\\ud800"]}', "headers": as_json}, 422, "texts[0]"),
        ({"content": '{"texts": [', "headers": as_json}, 422, "not valid JSON"),
        ({"data": {"texts": "a"}}, 415, "Content-Type: application/json"),
        ({"content": b" " * (MAX_BYTES + 1), "headers": as_json}, 413, "16 MB"),
        ({"content": iter([b" " * MAX_BYTES, b" "]), "headers": as_json}, 413, "16 MB"),
        ({"json": {"texts": ["a"]}, "headers": {"Host": "shop.example"}}, 403, "Host"),
    ]:
        response = client.post("/predict", **request)
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.text
    described = client.get("/openapi.json").json()
    assert {"texts", "top_k", "precision"} < set(described["components"]["schemas"]["TextRequest"]["properties"])


@pytest.mark.parametrize("run", ["paper"], indirect=True)
def test_a_token_guards_all_but_the_health_route(run):
    client, body = client_of(run, "sesame"), {"texts": ["a"]}
    assert client.get("/health").status_code == 200
    assert client.post("/predict", json=body).status_code == 401
    assert client.post("/predict", json=body, headers={"Authorization": "Bearer wrong"}).status_code == 401
    headers = {"Authorization": "Bearer sesame", "Host": "models.example"}
    assert client.post("/predict", json=body, headers=headers).status_code == 200


@pytest.mark.parametrize("run", ["paper"], indirect=True)
def test_the_commands_refuse_before_they_listen(run, hgcn, monkeypatch):
    monkeypatch.delenv("HGCN_TOKEN", raising=False)
    assert "needs a token" in hgcn("serve", "no-run", "--host", "0.0.0.0").error
    assert "does not exist" in hgcn("serve", "no-run").error
    assert "does not exist" in hgcn("app", "no-file.csv", "--no-browser").error
    assert "drawn at random" in hgcn("serve", run, "--port", 0, "--precision", 0.9).error
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in hgcn("serve", run, "--port", taken.getsockname()[1]).error


@pytest.mark.parametrize("model", ["acnet", "mtpn"])
def test_few_shot_runs_take_their_supports_in_the_request(model, hgcn, tmp_path):
    examples = tiny_bert.relations if model == "acnet" else tiny_bert.reviews
    examples().to_csv("rows.csv", index=False)
    brief = ["episodes.steps=2", "evaluation.episodes=4", "encoder.precision=fp32", "encoder.max_tokens=32"]
    brief += {
        "acnet": ["base.steps=2", "episodes.batch=2", "episodes.calibration_steps=2", "open_set.episodes=40"],
        "mtpn": ["language_model.steps=2", "prototypes.steps=2", "priors.steps=2", "reader.width=16"],
    }[model]
    options = ["--encoder", tiny_bert.save(tmp_path / "bert"), *(f"--set={change}" for change in brief)]
    assert hgcn("train", model, "--data", "rows.csv", "--out", "run", *options).code == 0
    support = examples(each=2, seed=1)[:8].drop(columns="task", errors="ignore")
    queries = examples(each=1, seed=2)[:4].drop(columns=["label", "task"], errors="ignore")
    support.to_csv("support.csv", index=False)
    queries.to_csv("new.csv", index=False)
    assert hgcn("predict", "run", "new.csv", "--support", "support.csv", "--top-k", 2).code == 0

    client = client_of(tmp_path / "run")
    texts = queries.to_dict("records") if model == "acnet" else queries["text"].tolist()
    body = {"texts": texts, "support": support.to_dict("records"), "top_k": 2}
    assert client.post("/predict", json=body).json() == {"predictions": predicted("new.predictions.csv")}
    assert client.post("/predict", json=body | {"texts": []}).json() == {"predictions": []}
    assert client.post("/predict", json={"texts": texts}).json()["detail"] == "support: Field required."
    assert "no labelled example" in client.post("/predict", json=body | {"support": []}).json()["detail"]
    if model == "acnet":
        astray = client.post("/predict", json=body | {"texts": [texts[0] | {"head": "nobody"}]})
        assert astray.status_code == 400 and "texts, item 0" in astray.json()["detail"]
        flags = ["--support", "support.csv", "--top-k", 2, "--together", "--none-of-these", "--out", "both.csv"]
        assert hgcn("predict", "run", "new.csv", *flags).code == 0
        both = client.post("/predict", json=body | {"together": True, "none_of_these": True}).json()["predictions"]
        assert both == predicted("both.csv") != predicted("new.predictions.csv")


def test_a_caller_gets_back_its_id_and_the_runs_own_columns(hgcn, demo):
    words = demo["text"][:60].str.partition(" ")
    rows = pd.DataFrame({"Ticket": range(60), "Subject": words[0], "Body": words[2], "label": demo["label"][:60]})
    rows.to_csv("rows.csv", index=False)
    columns = ["--id-column", "Ticket", "--text-column", "Subject", "--text-column", "Body"]
    assert hgcn("train", "committee", "--data", "rows.csv", "--out", "run", "--linker", "none", *columns).code == 0
    client, ticket = client_of(Path("run")), {"Ticket": 7, "Subject": "Dinner", "Body": "Fry the onions in butter"}
    texts = [ticket | {"Channel": "mail"}, {"id": "x", "text": "A probe orbits Mars"}]
    first, second = client.post("/predict", json={"texts": texts}).json()["predictions"]
    assert first.items() >= (ticket | {"label": "food"}).items() and (second["id"], second["label"]) == ("x", "space")
    in_python = Project.open("run").predict(pd.DataFrame([ticket]))
    assert in_python[["id", "label"]].to_numpy().tolist() == [["7", "food"]]
    assert "needs 'Subject' and 'Body'" in client.post("/predict", json={"texts": [{"Body": "a"}]}).json()["detail"]


def test_a_warning_is_repeated_only_after_a_while(caplog, monkeypatch):
    monkeypatch.setattr(log, "filters", [Occasional(60)])
    for now, message in [(0, "drift %d"), (59, "drift %d"), (59, "column %d"), (61, "drift %d")]:
        monkeypatch.setattr("stages.progress.time", SimpleNamespace(monotonic=lambda now=now: now))
        log.warning(message, now)
    assert caplog.messages == ["drift 0", "column 59", "drift 61"]


def test_waiting_requests_share_a_batch_and_only_a_bad_one_is_refused():
    class Echo:
        batches_at_once = 1

        def __init__(self):
            self.batches, self.may_go_on = [], threading.Event()

        def may_share_a_batch(self, first, second):
            return first.top_k == second.top_k

        def predictions(self, request):
            self.may_go_on.wait(10)
            self.batches.append(request.texts)
            if "bad" in request.texts:
                raise InputError("bad")
            return [{"label": text} for text in request.texts]

    async def ask():
        asked = [(["a"], 3), (["b", "c"], 1), (["d"], 1), (["e"], 2), (["bad"], 2)]
        waiting = [asyncio.ensure_future(batcher.predictions(TextRequest(texts=t, top_k=k))) for t, k in asked]
        await asyncio.sleep(0)
        served.may_go_on.set()
        return await asyncio.gather(*waiting, return_exceptions=True)

    batcher = Batcher(served := Echo())
    *answers, refused = asyncio.run(ask())
    assert [[each["label"] for each in found] for found in answers] == [["a"], ["b", "c"], ["d"], ["e"]]
    assert isinstance(refused, InputError) and served.batches[:3] == [["a"], ["b", "c", "d"], ["e", "bad"]]
