"""The starter linker against recorded TagMe and against gold links. `--tuning` reads only the tuning part."""

import argparse
import re
import tempfile
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from stages.datasets.corpora import load_corpus
from stages.downloads import fetch
from stages.entities.arrays import index_in
from stages.entities.kb.build import build_kb
from stages.entities.kb.sources import find_kb
from stages.entities.kb.starter import sample_pages, starter_pages
from stages.entities.kb.store import KnowledgeBase
from stages.entities.linkers.interface import Annotation, pruned
from stages.entities.linkers.local import LocalLinker
from stages.entities.linkers.recorded import read_links, recorded_file
from stages.entities.phrases import phrase_key
from stages.entities.settings import EntitySettings
from stages.files import write_json

TUNING_TITLES = 3000
RECORDED_RHO = 0.2
RESAMPLES = 1000
THRESHOLDS = (0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3)
FOLDS = 3


def recorded_tagme(rows):
    corpus = load_corpus("agnews-tagme")[rows]
    ids, texts = corpus["id"].tolist(), corpus["text"].tolist()
    return texts, pruned(read_links(recorded_file("agnews-tagme"), ids, texts), RECORDED_RHO)


def gerdaq():
    texts, links = [], []
    for query in ElementTree.parse(fetch("gerdaq/gerdaq_devel.xml")).getroot():
        text, gold = query.text or "", []
        for mention in query:
            start = len(text)
            gold.append(Annotation(mention.text, start, start + len(mention.text), mention.get("rank_0_title"), 1))
            text += mention.text + (mention.tail or "")
        texts.append(text)
        links.append(gold)
    return texts, links


def interval(counts, statistic):
    """The 95% bootstrap interval of a statistic of column sums, resampling the texts."""
    draws = np.random.default_rng(0).integers(len(counts), size=(RESAMPLES, len(counts)))
    return np.percentile([statistic(*counts[rows].sum(axis=0)) for rows in draws], [2.5, 97.5]).round(3).tolist()


def agreement(ours, theirs):
    """Micro-averaged over each text's set of titles, which must be equal letter for letter."""
    sets = [({link.title for link in a}, {link.title for link in b}) for a, b in zip(ours, theirs, strict=True)]
    counts = np.array([(len(a & b), len(a), len(b)) for a, b in sets])

    def f1(shared, found, wanted):
        return 2 * shared / (found + wanted)

    shared, found, wanted = counts.sum(axis=0).tolist()
    scores = {"precision": shared / found, "recall": shared / wanted, "f1": f1(shared, found, wanted)}
    return {name: round(score, 3) for name, score in scores.items()} | {"95%": interval(counts, f1), "links": wanted}


def held_by(kb, links):
    titles = set(kb.titles(np.arange(kb.summary["entities"])))
    return [[link for link in annotations if link.title in titles] for annotations in links]


def senses_of(kb, spot):
    anchor = index_in(kb.anchor_keys, np.array([phrase_key(spot)], dtype=np.uint64))
    return kb.titles(kb.senses.values[kb.senses.positions(anchor[anchor >= 0])])


def ambiguous_spots(kb, texts, theirs):
    """For each text: right by voting, right by commonness, and spots with several senses, the right one among them."""
    answers = [LocalLinker(kb, voting).link(texts) for voting in (True, False)]
    counts = np.zeros((len(texts), 3), dtype=int)
    for row, (reference, voted, commonest) in enumerate(zip(theirs, *answers, strict=True)):
        wanted = {(link.start, link.end): link.title for link in reference}
        for a, b in zip(voted, commonest, strict=True):
            title = wanted.get((a.start, a.end))
            if title and len(senses := senses_of(kb, a.spot)) > 1 and title in senses:
                counts[row] += (a.title == title, b.title == title, 1)
    return counts


def voting_against_commonest(counts):
    voted, commonest, spots = counts.sum(axis=0).tolist()
    gain = interval(counts, lambda voted, commonest, spots: (voted - commonest) / spots)
    return {
        "spots": spots,
        "voting": round(voted / spots, 3),
        "commonest": round(commonest / spots, 3),
        "gain 95%": gain,
    }


def with_cross_validated_rho(ours, theirs):
    """Each half of the texts is pruned at the threshold that is best for the other half."""
    halves = [(ours[start::2], theirs[start::2]) for start in (0, 1)]
    best = [max(THRESHOLDS, key=lambda rho: agreement(pruned(a, rho), b)["f1"]) for a, b in halves]
    kept = pruned(halves[0][0], best[1]) + pruned(halves[1][0], best[0])
    return agreement(kept, halves[0][1] + halves[1][1]) | {"rho": best}


def editors_links(page):
    """The sentences of an article, each with the anchors that its editors linked somewhere on the page."""
    sentences = re.split(r"(?<=[a-z]{2}\.) |\n", page.text)
    links = [[] for _ in sentences]
    for anchor, target in dict(zip(page.anchors, page.targets, strict=True)).items():
        pattern = re.compile(rf"\b{re.escape(anchor)}\b")
        found = ((row, pattern.search(text)) for row, text in enumerate(sentences) if anchor in text)
        for row, match in islice(((row, match) for row, match in found if match), 1):
            links[row].append(Annotation(anchor, *match.span(), target, 1))
    return [(sentence, gold) for sentence, gold in zip(sentences, links, strict=True) if gold]


def held_out_articles(folds):
    """Voting on Wikipedia's own links, as in TagMe's paper. Each fold's articles are left out of its knowledge base."""
    sample, counts = sample_pages(), []
    for fold in folds:
        pages = starter_pages(page for number, page in enumerate(sample) if number % FOLDS != fold)
        texts, theirs = zip(*(pair for page in sample[fold::FOLDS] for pair in editors_links(page)), strict=True)
        with tempfile.TemporaryDirectory() as scratch:
            options = {"source": "starter", "language": "en", "epochs": 0, "keep_missing": True}
            build_kb(lambda skip, pages=pages: iter(pages[skip:]), Path(scratch), key=Path(scratch).name, **options)
            counts.append(ambiguous_spots(KnowledgeBase(Path(scratch)), texts, theirs))
    return voting_against_commonest(np.concatenate(counts))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true")
    kb = find_kb("starter").open()
    if parser.parse_args().tuning:
        texts, theirs = recorded_tagme(slice(TUNING_TITLES))
        ours = LocalLinker(kb).link(texts)
        print(pd.DataFrame({rho: agreement(pruned(ours, rho), theirs) for rho in THRESHOLDS}).T)
        print(voting_against_commonest(ambiguous_spots(kb, texts, theirs)))
        print(held_out_articles([0]))
        return
    results = {}
    for name, (texts, theirs) in {
        "agnews-tagme": recorded_tagme(slice(TUNING_TITLES, None)),
        "gerdaq": gerdaq(),
    }.items():
        unpruned = LocalLinker(kb).link(texts)
        ours = pruned(unpruned, EntitySettings().rho)
        results[name] = {
            "all entities": agreement(ours, theirs),
            "entities in the kb": agreement(ours, held_by(kb, theirs)),
            "cross-validated rho": with_cross_validated_rho(unpruned, theirs),
            "ambiguous anchors": voting_against_commonest(ambiguous_spots(kb, texts, theirs)),
        }
    results["held-out articles"] = {"ambiguous anchors": held_out_articles(range(1, FOLDS))}
    for name, parts in results.items():
        print(name, *(f"  {part}: {scores}" for part, scores in parts.items()), sep="\n")
    write_json(Path(__file__).parent / "results" / "entity_linking.json", results)


if __name__ == "__main__":
    main()
