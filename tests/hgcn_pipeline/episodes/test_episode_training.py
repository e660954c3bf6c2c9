import logging
from contextlib import suppress
from functools import partial

import dgl
import networkx as nx
import pandas as pd
import pytest
from safetensors.torch import load_file

from hgcn_pipeline import InputError, load_graph
from hgcn_pipeline.episodes import caching
from hgcn_pipeline.episodes.acnet.settings import RelationSettings
from hgcn_pipeline.episodes.data import example_keys, hold_out, training_rows
from hgcn_pipeline.settings import resolve
from hgcn_pipeline.training.checkpoint import Checkpoint
from stages.files import read_json, sha256_of
from tests import tiny_bert


def flags(changes):
    return [part for name, value in changes.items() for part in ("--set", f"{name}={value}")]


def metrics(run):
    return read_json(run / "metrics.json")


def test_a_users_file_trains_and_scores_on_unseen_classes(runs, model):
    assert metrics(runs[model])["accuracy"] >= 0.8
    trained_on = read_json(runs[model] / "manifest.json")["classes"]
    assert len(trained_on) == {"acnet": 10, "mtpn": 8}[model]  # of 12 relations, and of 5 tasks with 2 labels


def test_a_run_reports_its_routing(runs, train):
    routing = metrics(runs["acnet"])["runs"][0]["routing"]
    for module in ("memory", "query_enhancement"):
        assert all(len(curve) == int(count) >= 2 for count, curve in routing[module]["mean_agreement"].items())
    assert all(
        row["mended"] + row["spoiled"] <= row["changed"] <= row["queries"] for row in routing["answers"].values()
    )
    fixed = metrics(train("acnet", {"routing.iterations": 3}))["runs"][0]["routing"]
    assert list(fixed["memory"]["iterations"]) == list(fixed["query_enhancement"]["iterations"]) == ["3"]
    plain = metrics(train("acnet", {"routing.memory": False, "routing.query_enhancement": False}))["runs"][0]["routing"]
    assert list(plain) == ["answers"]
    assert {row["changed"] for row in plain["answers"].values()} == {0}


def test_a_run_reports_its_controls(runs):
    scores = metrics(runs["mtpn"])
    controls = {name.partition(", ")[2]: score for name, score in scores["protocols"].items() if ", " in name}
    assert set(controls) == {"commonest label", "supports ignored", "plain prototypes", "random labels"}
    assert controls["commonest label"]["balanced_accuracy"] == 0.5
    assert controls["random labels"]["accuracy"] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("off", "idle", "busy"), [("auxiliary", "auxiliary", "metric"), ("metric", "metric", "auxiliary")]
)
def test_a_loss_that_is_off_trains_nothing(train, off, idle, busy):
    quick = {"episodes.tune_encoder": False, "prototypes.steps": 0, "reader.tokens": "static"}
    before, after = (
        load_file(train("mtpn", quick | {f"losses.{off}": 0, "episodes.steps": steps}) / "weights.safetensors")
        for steps in (0, 3)
    )
    changed = {name.split(".")[0] for name in before if not before[name].equal(after[name])}
    assert idle not in changed
    assert {busy, "reader"} <= changed


@pytest.mark.parametrize("preset", ["paper", "paper-small"])
def test_a_paper_preset_tunes_every_layer_and_its_loss_falls(train, model, preset, bert):
    stronger = {
        "acnet": {"base.learning_rate": 2e-3, "routing.capsules": 4},
        # On a random encoder, its loss stays level for up to 30 steps.
        "mtpn": {"episodes.steps": 80, "episodes.learning_rate": 3e-3, "prototypes.steps": 0, "encoder.dropout": False},
    }
    run = train(model, {"episodes.steps": 30} | stronger[model], preset=preset)
    [losses] = [phase["training_losses"] for phase in metrics(run)["runs"][0]["phases"] if phase["name"] == "episodes"]
    assert losses[-1] < 0.8 * losses[0]
    tuned = {name.partition("network.")[2]: weight for name, weight in load_file(run / "weights.safetensors").items()}
    for name, weight in load_file(f"{bert}/model.safetensors").items():
        assert ".layer." not in name or "key.bias" in name or not weight.equal(tuned[name.removeprefix("bert.")])


def test_a_switch_of_an_ablation_is_not_a_users_setting(hgcn):
    assert "routing.memory" not in hgcn("settings", "acnet").out
    assert "no setting 'routing.memory'" in hgcn("train", "acnet", "--set", "routing.memory=false").error
    assert resolve(RelationSettings, "default", {"routing": {"memory": True}}) == RelationSettings()


def test_an_interrupted_training_ends_like_an_unbroken_one(runs, train, model, empty_cache, monkeypatch, caplog):
    save = Checkpoint.save

    def save_and_stop(checkpoint, path):
        save(checkpoint, path)
        if not checkpoint.records[-1].finished:
            raise KeyboardInterrupt

    monkeypatch.setattr(caching, "Trainer", partial(caching.Trainer, checkpoint_seconds=0))
    monkeypatch.setattr(Checkpoint, "save", save_and_stop)
    caplog.set_level(logging.INFO, "hgcn")
    for _ in range(10):
        with suppress(KeyboardInterrupt):
            run = train(model)
            break
    assert caplog.text.count("Resuming") >= 4
    assert sha256_of(run / "weights.safetensors") == sha256_of(runs[model] / "weights.safetensors")
    assert not list(empty_cache.glob("checkpoints/*"))


def test_a_change_to_the_head_keeps_the_tuned_encoder(runs, train, model, caplog):
    caplog.set_level(logging.INFO, "hgcn")
    train(model, {"acnet": {"routing.iterations": 5}, "mtpn": {"prototypes.generator": "attention"}}[model])
    computed = [line for line in caplog.messages if "computing" in line]
    stages = {"acnet": ["relation head"], "mtpn": ["prototypes", "priors"]}[model]
    assert computed == [f"{stage}: computing" for stage in stages]


def test_several_runs_are_averaged(train):
    scores = metrics(train("mtpn", {"episodes.steps": 1}, runs=2))
    each = [run["protocols"]["resampled 2w5s"]["accuracy"] for run in scores["runs"]]
    assert [run["seed"] for run in scores["runs"]] == [0, 1]
    assert scores["accuracy"] == pytest.approx(sum(each) / 2)
    assert scores["protocols"]["resampled 2w5s"]["accuracy_sd"] == pytest.approx(pd.Series(each).std())


def test_the_graph_folder_opens_everywhere_and_trains(hgcn, files, short, runs, model, tmp_path):
    assert hgcn("graph", files[model], "--model", model, "--out", "graph", *flags(short[model])).code == 0
    graphs, _ = dgl.load_graphs(str(tmp_path / "graph/graph.bin"))
    assert f"{len(graphs)} episodes" in hgcn("inspect", "graph").out
    assert hgcn("export", "graph", "--out", "episodes.graphml").code == 0
    texts = set(pd.read_csv(files[model])["text"])
    for graph in (nx.read_graphml(tmp_path / "episodes.graphml"), load_graph(tmp_path / "graph").to_networkx()):
        assert all(node["text"] for node in graph.nodes.values())
        assert all(node["text"] in texts for node in graph.nodes.values() if node["type"] in ("support", "query"))
        for source, target, edge in graph.edges(data=True):
            shared = ["episode", "label"] if edge["relation"] == "support-prototype" else ["episode"]
            assert all(graph.nodes[source][name] == graph.nodes[target][name] for name in shared)
    assert hgcn("train", model, "--data", "graph", "--out", "run").code == 0
    assert metrics(tmp_path / "run") == metrics(runs[model])


@pytest.mark.parametrize("flag", [["--shots", 5], ["--estimate"], ["--labels", "more.csv"]])
def test_a_flag_of_another_model_is_refused(hgcn, model, flag):
    assert f"{flag[0]} does not apply to {model}" in hgcn("train", model, *flag).error


def test_a_tiny_file_trains_with_no_score(train, model, tmp_path, caplog):
    rows = tiny_bert.relations(["met", "left"], 2).assign(task="")
    rows.to_csv(tmp_path / "tiny.csv", index=False)
    assert metrics(train(model, {"episodes.steps": 2}, data=str(tmp_path / "tiny.csv")))["accuracy"] is None
    assert "too few rows" in caplog.text
    rows[1:].to_csv(tmp_path / "tiny.csv", index=False)
    with pytest.raises(InputError, match="two labels in one task"):
        train(model, data=str(tmp_path / "tiny.csv"))


def test_a_text_that_recurs_in_every_task_stays_on_one_side():
    reviews = tiny_bert.reviews(["tent"], each=30)
    rows = pd.concat([reviews.assign(task=task, id="") for task in "abcde"], ignore_index=True)
    rows = hold_out(training_rows(rows, "file", []), "target", 0.2, unit="task", seed=0)
    assert set(rows["split"]) == {"base", "target"}
    assert rows.groupby(example_keys(rows))["split"].nunique().max() == 1


def test_a_short_real_run_on_fewrel(hgcn, mirror, tmp_path):
    steps = {"base.steps": 5, "base.relations": 8, "episodes.steps": 3, "episodes.calibration_steps": 5}
    sizes = {"episodes.texts": 20, "evaluation.texts": 100, "evaluation.episodes": 30, "encoder.descriptions": False}
    outcome = hgcn("train", "acnet", "--preset", "quick", "--out", "run", *flags(steps | sizes))
    assert "Routing changed" in outcome.out
    scores = metrics(tmp_path / "run")["protocols"]
    assert scores["wiki 5w5s"]["accuracy"] > 0.7
    assert scores["pubmed 5w5s"]["accuracy"] > 0.7


def test_the_evaluation_seed_decides_what_is_held_out(hgcn):
    tiny_bert.relations().to_csv("rows.csv", index=False)
    held_out = []
    for seed in (0, 1):
        options = ["--model", "acnet", "--set", f"evaluation.seed={seed}", "--set", "evaluation.episodes=2"]
        assert hgcn("graph", "rows.csv", *options, "--out", f"graph{seed}").code == 0
        held_out.append(set(pd.read_parquet(f"graph{seed}/rows.parquet").query("split == 'held-out'")["label"]))
    assert held_out[0] != held_out[1]
    assert "another evaluation.seed" in hgcn("train", "acnet", "--data", "graph0", "--set", "evaluation.seed=1").error
