"""How far an answer's probability falls without the three words that `explain` ranks first, and three at random."""

import numpy as np

from benchmarks.corpora import rows_of
from benchmarks.harness import Suite, Table, grid
from benchmarks.text_runs import fit, scored_rows
from hgcn_pipeline.texts.review import explain
from hgcn_pipeline.texts.review.removals import without, words_in

TEXTS, WORDS, FEWEST_WORDS, RANDOM_TRIES = 50, 3, 6, 3


def measure(corpus, labels, variant, seed):
    (run, drawn), random, falls = fit(corpus, labels, seed, variant), np.random.default_rng(seed), []
    texts = rows_of(corpus)["text"][random.permutation(scored_rows(run.sthin, drawn))]
    for text in [text for text in texts if len(words_in(text)) >= FEWEST_WORDS][:TEXTS]:
        explanation, places = explain(run, drawn, text), list(words_in(text).values())
        deleted = [[word.spans for word in explanation.words[:WORDS]]]
        deleted += [[places[at] for at in random.permutation(len(places))[:WORDS]] for _ in range(RANDOM_TRIES)]
        lesser = [without(text, [span for spans in words for span in spans]) for words in deleted]
        label, probability = explanation.answers[0]
        falls.append(probability - run.answer(run.sthin.attach(lesser))[:, run.classes.index(label)])
    return {"first": np.mean(falls, 0)[0], "random": np.mean(falls, 0)[1:].mean()}


SUITE = Suite(
    measure,
    trials=grid(["snippets:4000", "banking77:5000", "trec"], "even 10", "committee", range(3)),
    tables={"deletion": Table("corpus", {"The first three": "first", "Three at random": "random"})},
)
