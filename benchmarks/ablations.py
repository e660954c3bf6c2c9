"""HGCN-RN without each of its parts, and with each reading of its paper."""

from benchmarks.trials import FEW_SEEDS, Results, corpus, figures, settings_for, trial

VARIANTS = {
    "default": {
        "whole": {},
        "no topics": {"model.reads": ["doc", "entity"]},
        "no entities": {"model.reads": ["doc", "topic"]},
        "no doc-doc messages": {"model.reads": ["topic", "entity"]},
        "no doc-doc edges at all": {"neighbours.count": 0},
        "no type attention": {"model.type_attention": False},
        "no node attention": {"model.node_attention": False},
        "no neighbour removal": {"model.removal_rate": 0},
        "no self-training": {"training.self_training": False},
    },
    "paper": {
        "whole": {},
        "released attention": {"model.attention": "released"},
        "unweighted topic edges": {"topics.weighted": False},
    },
}


def measure(data, preset, variant, seed):
    run, split = trial(corpus(data), settings_for(preset, VARIANTS[preset][variant]), seed)
    return figures(run, corpus(data), split)


if __name__ == "__main__":
    results = Results("ablations")
    for data, preset in [("snippets", "paper"), ("snippets", "default"), ("trec", "default")]:
        for variant in VARIANTS[preset]:
            for seed in FEW_SEEDS:
                results.add(measure, data=data, preset=preset, variant=variant, seed=seed)
    results.show(["data", "preset", "variant"], ["accuracy", "teacher"])
