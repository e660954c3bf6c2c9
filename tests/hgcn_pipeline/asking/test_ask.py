import json
from threading import Event

import pandas as pd
import pytest

from hgcn_pipeline import InputError, Project


def model_labels(project):
    labels = project.labels
    return {labels.ids[row]: names for row, names in labels.model_labelled.items()}


def test_the_command_says_what_goes_where_and_one_undo_takes_it_back(hgcn, folder, oracle, table, monkeypatch):
    monkeypatch.setenv("HGCN_API_KEY", "sk-secret")
    before = table(folder / "predictions.csv")
    ask = "ask", folder, "--url", oracle.url, "--model", "oracle", "--budget", 40
    assert f"Up to 40 texts will go to oracle at {oracle.url}" in hgcn(*ask, "--dry-run").out
    assert not oracle.requests

    outcome = hgcn(*ask)
    assert "Up to 40 texts will go to oracle" in outcome.err
    assert "oracle labelled 40 of 40 texts. It agrees with 4 of the 4 labels" in outcome.out
    assert "Tokens used: 4,200" in outcome.out
    assert len(oracle.texts) == len(set(oracle.texts)) == 40
    assert oracle.headers[0]["authorization"] == "Bearer sk-secret"
    stored = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert b"sk-secret" not in stored
    assert oracle.url.encode() not in stored
    assert table(folder / "predictions.csv")["given"].equals(before["given"])
    history = hgcn("history", folder, "--out", "labels.csv").out
    assert history.count("oracle") == 1
    assert "40 model-labelled" in history
    assert "A fit with the labels from oracle now makes up" in outcome.out
    assert table("labels.csv").query("annotator == 'oracle'")["use"].tolist() == ["model-labelled"] * 40

    assert "Undid: Asked oracle" in hgcn("undo", folder).out
    pd.testing.assert_frame_equal(table(folder / "predictions.csv"), before)


def test_an_interrupted_ask_continues_and_asks_nothing_twice(folder, serve, oracle):
    def fails_after_twelve(request):
        return (
            (401, "No") if len(flaky.requests) > 12 else "none" if len(flaky.requests) == 5 else oracle.reply(request)
        )

    flaky = serve(fails_after_twelve)
    with pytest.raises(InputError, match=r"error 401.*labelled 11 of 12 texts.*are kept"):
        Project.open(folder).ask("m", url=flaky.url, budget=30)
    project, stop, seen = Project.open(folder), Event(), []

    def stop_at_five(done, total):
        seen.append((done, total))
        if done == 5:
            stop.set()

    assert project.ask("m", url=oracle.url, budget=30, on_progress=stop_at_five, stop=stop, train=False).stopped
    assert seen == [(done, 18) for done in range(1, 6)]
    assert Project.open(folder).ask("m", url=oracle.url, budget=30, train=False).texts == 13
    assert len({*flaky.texts[:12], *oracle.texts}) == 30

    project = Project.open(folder)
    assert project.ask("m", url=oracle.url, budget=30).texts == 0, "only the fit was missing"
    assert project.is_current
    assert project.plan_to_ask("m", url=oracle.url, budget=30).texts == 30
    project.undo()
    assert not project.labels.asked


def test_a_person_is_never_overruled_or_disputed_and_the_audit_stays_apart(folder, serve, truth):
    project = Project.open(folder)
    audit = project.suggest(30, audit=True)
    project.label(dict(zip(audit["id"][:20], audit["text"][:20].map(truth), strict=True)))
    first = project.classes[0]
    project.add_classes({first: ["A description", *audit["text"][-2:]]})
    given, server = project.answers["given"], serve(lambda _: first)

    asked = project.ask("stubborn", url=server.url, budget=500)
    assert asked.texts <= asked.plan.texts < 200 - 30
    sent = "\n".join(message["content"] for request in server.requests for message in request["messages"])
    assert "A description" in sent
    assert not [text for text in audit["text"] if text in sent]
    assert 0 < asked.agreed < asked.checked
    answers = project.answers
    assert answers["given"].equals(given)
    assert answers["label"][given != ""].equals(given[given != ""].rename("label"))
    assert project.disagreements().empty
    assert not project.agreement().texts
    assert project.metrics["audit"]["rows"] == 20

    late = project.suggest(10, audit=True)
    assert set(late["id"]) & model_labels(project).keys()
    assert len(project.unanswered_audit()) == 20


def test_its_labels_follow_renames_merges_splits_and_erasures(folder, oracle, empty_cache):
    project = Project.open(folder)
    project.ask("m", url=oracle.url, budget=25, train=False)
    before, (a, b, c, *_) = model_labels(project), project.classes
    project.rename_class(a, "Theme > new")
    project.rename_class(b, "Theme > new")
    project.split_class(c, ["left", "right"])
    expected = {key: ("Theme > new",) if name in (a, b) else (name,) for key, (name,) in before.items() if name != c}
    assert model_labels(project) == expected != before
    project.remove([erased := next(iter(expected))])
    assert model_labels(Project.open(folder)) == {key: names for key, names in expected.items() if key != erased}


def test_a_model_that_only_chats_does_not_use_up_the_budget(folder, serve):
    server = serve(lambda _: "Sure! I'd love to help.")
    with pytest.raises(InputError, match=r"no usable reply.*Sure!"):
        Project.open(folder).ask("m", url=server.url, budget=100)
    assert len(server.requests) == 10


def test_a_failed_first_request_leaves_no_trace(hgcn, folder, serve):
    history = hgcn("history", folder).out
    assert "error 404" in hgcn("ask", folder, "--model", "m", "--url", serve(None).url + "/wrong").error
    assert hgcn("history", folder).out == history


def test_several_labels_a_text(demo, serve, truth):
    settings = {"entities.linker": "none", "encoder.count": 1, "topics.sweeps": 5}
    project = Project.from_texts(demo["text"][:200], multi_label=True, settings=settings)
    project.add_classes([*demo["label"].unique(), "question"])

    def labels_of(text):
        return sorted([truth[text], *["question"] * ("?" in text)])

    server = serve(lambda request: json.dumps({"labels": labels_of(request["messages"][-1]["content"])}))
    project.refit().ask("m", url=server.url, budget=30)
    assert sorted(model_labels(project).values()) == sorted(tuple(labels_of(text)) for text in server.texts)
    assert project.is_current


def test_it_names_discovered_groups(hgcn, folder, demo, serve, table):
    replies = iter(
        ['{"name": "Lost cards", "description": "A card is gone."}', '{"name": "lost cards"}', "a > b", "Fees"]
    )
    server = serve(lambda _: next(replies))
    outcome = hgcn("discover", folder, "--within", demo["label"][0], "--groups", 4, "--url", server.url, "--model", "m")
    assert f"texts of 4 groups will go to m at {server.url}" in outcome.err
    assert "m named 2 of 4 groups" in outcome.out
    codebook = table("groups.codebook.csv").set_index("name")
    assert set(codebook.index[codebook["named by"] == "m"]) == {"Lost cards", "Fees"}
    assert codebook.at["Lost cards", "description"] == "A card is gone."
    assert set(table("groups.csv")["group"]) - {""} == set(codebook.index)
