import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from stages.episodes import EpisodeSampler, sample_rows

SIZES = {
    ("a", "x"): 900,
    ("a", "y"): 100,
    ("b", "x"): 3,
    ("b", "y"): 2,
    ("b", "z"): 30,
    ("b", "lone"): 1,
    ("c", "x"): 9,
}
ROWS = pd.DataFrame([key for key, size in SIZES.items() for _ in range(size)], columns=["task", "label"])
ROWS.index += 50
SAMPLER = EpisodeSampler(ROWS)


@given(st.integers(2, 5), st.integers(1, 6), st.integers(1, 4), st.integers(0, 99), st.booleans())
def test_an_episode_is_well_formed(ways, shots, queries, seed, balanced):
    [episode] = SAMPLER.draw_seeded(1, ways, shots, queries, seed, balanced)
    labels, rows = np.array(episode.labels), [*episode.supports, *episode.queries]
    assert len(set(rows)) == len(rows) > len(episode.supports)
    assert set(ROWS["task"][rows]) == {episode.task} != {"c"}
    assert ROWS["label"][rows].tolist() == [*labels[episode.classes], *labels[episode.answers]]
    assert np.bincount(episode.classes).tolist() == [min(shots, SIZES[episode.task, label] - 1) for label in labels]
    assert "lone" not in labels


def test_unbalanced_queries_follow_the_class_sizes():
    sampler = EpisodeSampler(ROWS[ROWS["task"] == "a"])
    for balanced, share in ((True, 0.5), (False, 0.9)):
        queries = np.concatenate([episode.queries for episode in sampler.draw_seeded(100, 2, 5, 10, 0, balanced)])
        assert abs((ROWS["label"][queries] == "x").mean() - share) < 0.03


def test_a_sample_keeps_the_proportions_and_the_small_classes():
    sizes = sample_rows(ROWS, 209).value_counts().to_dict()
    assert sizes == SIZES | {("a", "x"): 180, ("a", "y"): 20, ("b", "z"): 12}
