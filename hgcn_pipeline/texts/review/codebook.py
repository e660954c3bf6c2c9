"""One editable row for each class: its theme, name, description, size and examples."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd

from graph_builders.sthin.stored import Sthin
from hgcn_pipeline.texts.labels.class_files import EXAMPLES_OF_A_GROUP, REPLACES
from hgcn_pipeline.texts.labels.tree import leaf_of, theme_of
from hgcn_pipeline.texts.review.discovery import terms_of_groups
from hgcn_pipeline.texts.review.keywords import names_of
from hgcn_pipeline.texts.review.vectors import placed_vectors
from stages.clustering import centres_of
from stages.corpus import UNLABELLED, excerpt

_FEWEST_GROUPS_FOR_THEMES = 6
_LONGEST_EXAMPLE = 300
_ROWS_PLACED = 200  # of each group


def codebook_of_groups(sthin: Sthin, groups: pd.DataFrame, within: str | None = None) -> pd.DataFrame:
    """From the table of `discover`. Groups `within` a class take its theme, or else it becomes their theme."""
    grouped = (
        groups.reset_index(drop=True).loc[lambda table: table["group"] != UNLABELLED].sort_values("rank", kind="stable")
    )
    sizes = grouped["group"].value_counts()
    rows, numbers = grouped.index.to_numpy(), sizes.index.get_indexer(grouped["group"])
    if not len(rows):
        return _table([], [], [], [], [])
    random = np.random.default_rng(0)
    if within is not None:
        themes = [theme_of(within) or within] * len(sizes)
    elif len(sizes) >= _FEWEST_GROUPS_FOR_THEMES:
        is_placed = (grouped["rank"] <= _ROWS_PLACED).to_numpy(bool)
        of_group = _themes(centres_of(placed_vectors(sthin, rows[is_placed]), numbers[is_placed]))
        names = names_of(terms_of_groups(sthin, rows, of_group[numbers], random), [])
        themes = [names[number][:1].upper() + names[number][1:] for number in of_group]
    else:
        themes = [""] * len(sizes)
    descriptions = [", ".join(term.text for term in terms) for terms in terms_of_groups(sthin, rows, numbers, random)]
    examples = [
        [excerpt(sthin.texts[row], _LONGEST_EXAMPLE) for row in rows[numbers == number][:EXAMPLES_OF_A_GROUP]]
        for number in range(len(sizes))
    ]
    table = _table(themes, sizes.index.tolist(), descriptions, sizes.tolist(), examples)
    return table if within is None else table.assign(**{REPLACES: within})


def codebook_of_classes(sizes: Mapping[str, int], described: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """A run's own classes, in the same form."""
    texts = [described.get(name, ()) for name in sizes]
    first = [each[0] if each else UNLABELLED for each in texts]
    return _table(
        list(map(theme_of, sizes)), list(map(leaf_of, sizes)), first, [*sizes.values()], [t[1:] for t in texts]
    )


def _themes(centres: np.ndarray) -> np.ndarray:
    """Ward's merging of the groups, down to the square root of their number."""
    from scipy.cluster.hierarchy import cut_tree, linkage

    return cut_tree(linkage(centres, "ward"), round(len(centres) ** 0.5)).ravel()


def _table(
    themes: list[str], names: list[str], descriptions: list[str], sizes: list[int], examples: Sequence[Sequence[str]]
) -> pd.DataFrame:
    """The largest theme first, and within it the largest class."""
    table = pd.DataFrame({"theme": themes, "name": names, "description": descriptions, "size": sizes})
    for number, texts in enumerate(zip_longest(*examples, fillvalue=""), 1):
        table[f"example {number}"] = list(texts)
    order = table.assign(total=table.groupby("theme")["size"].transform("sum"))
    order = order.sort_values(["total", "theme", "size"], ascending=[False, True, False], kind="stable")
    return table.loc[order.index].reset_index(drop=True)
