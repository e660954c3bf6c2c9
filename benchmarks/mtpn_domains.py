"""MTPN trained on everyday goods alone, and scored on other domains (the paper's table 5).

It has the ablations' budget and no language modelling. Episodes are 2-way 5-shot, with the tasks' own class shares.
"""

import pandas as pd

from benchmarks.episode_models import arsc, percent, report, trained_mtpn
from benchmarks.mtpn_ablations import SHORT, TESTED
from hgcn_pipeline.tasks.episodic.scoring import score
from hgcn_pipeline.tasks.sentiment.evaluation import answers
from stages.episodes import EpisodeSampler, sample_rows

# The paper names four of its ten.
EVERYDAY = {
    *("apparel", "baby", "beauty", "sports_outdoors"),
    *("automotive", "gourmet_food", "grocery", "health_personal_care", "jewelry_watches", "office_products"),
}
UNSEEN = {
    "everyday goods": ("kitchen_housewares", "outdoor_living"),
    "literature and film": ("books", "dvd", "magazines"),
    "electronics": ("electronics", "camera_photo"),
}


def of_domains(rows, domains):
    return rows[rows["task"].str.partition(".")[0].isin(domains)]


def main():
    model = trained_mtpn(SHORT | {"language_model.steps": 0}, "quick", of_domains(arsc(), EVERYDAY))
    pool, rows = (
        pd.concat([sample_rows(arsc().query("split == 'target'"), TESTED), arsc().query("split == 'base'")]),
        [],
    )
    for kind, domains in UNSEEN.items():
        for domain in domains:
            tested = sample_rows(of_domains(pool, [domain]).sort_index(), 600)
            episodes = EpisodeSampler(tested).draw_seeded(200, 2, 5, 16, seed=1, balanced=False)
            result = score(episodes, answers(model, episodes, model.lookup(tested)))
            scores = {name: percent(result, name) for name in ("accuracy", "interval", "balanced_accuracy")}
            positive = (tested["label"] == "positive").groupby(tested["task"]).mean().mean()
            rows.append({"kind": kind, "domain": domain, **scores, "always positive": round(100 * positive, 2)})
    report("mtpn_domains", rows)


if __name__ == "__main__":
    main()
