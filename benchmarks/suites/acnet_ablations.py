"""The parts of ACNet's `quick` preset, each as a head that is trained on one encoder's cached outputs."""

from collections import Counter

from benchmarks.episode_runs import (
    TESTED_SENTENCES,
    fewrel,
    new_acnet,
    protocol_figures,
    routing_gain,
    tested_sentences,
)
from benchmarks.harness import EPISODE_CODE, Suite, Table, grid, show
from hgcn_pipeline.episodes.acnet.data import draw_protocols
from hgcn_pipeline.episodes.acnet.evaluation import evaluate
from hgcn_pipeline.episodes.acnet.training import fit
from hgcn_pipeline.episodes.settings import EvaluationSettings
from stages.episodes import EpisodeSampler

PROTOCOLS = {
    f"{title}, {shots}-shot": f"{title.lower()} 5w{shots}s" for title in ("Wiki", "PubMed") for shots in (1, 5)
}
SHOTS, OVER_SHOTS = (1, 2, 3, 5, 10, 20), "ACNet over the shots"
SMALL = {"base.steps": 200, "episodes.batch": 1}
PLAIN = {"routing.memory": False, "routing.query_enhancement": False}
PARTS = {
    "ACNet": {},
    "Without query enhancement": {"routing.query_enhancement": False},
    "Without the memory": {"routing.memory": False},
    "Plain prototypes": PLAIN,
    "Plain prototypes, plain space": PLAIN | {"space.whitening": 0, "space.contrast": False, "space.centring": False},
    "3 iterations": {"routing.iterations": 3},
    "5 iterations": {"routing.iterations": 5},
    "Softmax over the capsules": {"routing.softmax_over": "capsules"},
    "That softmax, and no residual": {"routing.softmax_over": "capsules", "routing.residual": False},
}


def protocols_of(variant):
    if variant == OVER_SHOTS:
        draw = EpisodeSampler(tested_sentences("wiki")).draw_seeded
        return {f"{ways}w{shots}s": draw(300, ways, shots, 1, seed=1) for ways in (5, 10) for shots in SHOTS}
    settings = EvaluationSettings(episodes=600, texts=TESTED_SENTENCES)
    drawn = draw_protocols(fewrel(), settings)
    return {name: drawn[name] for name in PROTOCOLS.values()}


def settled(routing):
    """The shares of the instances of both routing modules that stop within so many iterations."""
    counts = sum((Counter(report["iterations"]) for name, report in routing.items() if name != "answers"), Counter())
    return {
        f"settled in {most}": sum(count for steps, count in counts.items() if int(steps) <= most) / counts.total()
        for most in ((2, 3, 5) if counts else ())
    }


def measure(corpus, labels, variant, seed):
    model = new_acnet(SMALL | ({} if variant == OVER_SHOTS else PARTS[variant]))
    record = fit(model, fewrel(), seed=seed)[1]
    results, losses = evaluate(model, fewrel(), protocols := protocols_of(variant)), record.training_losses
    found = protocol_figures(results["protocols"]) | settled(results["routing"])
    for name in protocols:
        found |= routing_gain(name, results["routing"]["answers"][name])
    last_tenth = losses[-max(1, len(losses) // 10) :]
    return found | {"loss": sum(last_tenth) / len(last_tenth)}


SUITE = Suite(
    measure,
    trials=grid("fewrel", variant=[*PARTS, OVER_SHOTS]),
    tables={
        "parts": Table(
            "variant",
            PROTOCOLS | {"Loss": show("loss", ".2f"), "Settled in 3": show("settled in 3", ".0%")},
            variant=PARTS,
        ),
        "shots": Table(
            {f"{ways}-way": f"{ways}w{{}}s gain" for ways in (5, 10)},
            {f"{shots}-shot": str(shots) for shots in SHOTS},
            form="+.1%",
        ),
    },
    code=EPISODE_CODE,
)
