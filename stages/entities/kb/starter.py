"""The pages of the starter knowledge base: a dump sample, Vital Articles summaries and the Wikispeedia links.

Only the dump sample has real anchors. A summary has no links, so they are inferred from its words.
"""

from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

import numpy as np

from stages.downloads import fetch
from stages.entities.kb.dump import Dump
from stages.entities.kb.links import bare_name
from stages.entities.kb.pages import Page
from stages.entities.kb.wikitext import page_title
from stages.entities.phrases import WORD, find_phrases, phrase_key
from stages.files import read_json

DUMP_SAMPLE = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
_DUMPS = (DUMP_SAMPLE, "enwiki-table-markup.xml.bz2")


def starter_pages() -> list[Page]:
    summaries = {title: entry["extract"] for title, entry in read_json(fetch("wikipedia/summaries_en-us.json")).items()}
    graph = _wikispeedia()
    pages = {page.title: page for name in _DUMPS for page in Dump(fetch(f"wikipedia/{name}")).pages()}
    named: dict[int, list[str]] = defaultdict(list)
    for title in sorted({*summaries, *graph, *(t for page in pages.values() for t in page.targets)}):
        named[phrase_key(bare_name(title))].append(title)
    named.pop(0, None)
    keys = np.array(sorted(named), dtype=np.uint64)
    for title in sorted({*summaries, *graph}):
        if title in pages and not pages[title].redirect:
            continue
        summary, known = summaries.get(title, ""), graph.get(title, [])
        links = [*_inferred_links(summary, keys, named, set(known)), *(("", target) for target in known)]
        anchors, targets = [anchor for anchor, _ in links], [target for _, target in links]
        pages[title] = Page(title, lead=summary, text=summary, anchors=anchors, targets=targets)
    return list(pages.values())


def _wikispeedia() -> dict[str, list[str]]:
    graph = defaultdict(list)
    for line in fetch("wikipedia/links.tsv").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            source, target = (page_title(unquote(name)) for name in line.split("\t"))
            graph[source].append(target)
    return graph


def _inferred_links(text, keys, named, known) -> Iterator[tuple[str, str]]:
    words = list(WORD.finditer(text))
    found = find_phrases([[word[0] for word in words]], keys)
    end = 0
    for first in np.flatnonzero((found >= 0).any(axis=0)):
        extra = np.flatnonzero(found[:, first] >= 0)[-1]
        if first < end:
            continue
        end = first + extra + 1
        spot = text[words[first].start() : words[end - 1].end()]
        titles = named[int(keys[found[extra, first]])]
        starts_sentence = not first or "." in text[words[first - 1].end() : words[first].start()]
        linked = [t for t in titles if t in known]
        if linked:
            yield spot, linked[0]
        elif (extra or (spot[0].isupper() and not starts_sentence)) and bare_name(titles[0])[1:] == spot[1:]:
            yield spot, titles[0]
